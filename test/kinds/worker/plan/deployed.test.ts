import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../../../src/core/duration.js';
import { current, decide, drained, NOW, pods, routing } from './state.js';

const external = { buildId: 'v2', routing: routing() };
const managed = { ...external, pods: pods() };
const draining = (more = {}) => drained(DAY, { status: 'Draining', drainedAt: undefined, ...more });
const v2 = current(HOUR, { replicas: 1 });
const V1 = { buildId: 'v1', source: 'orders' };
const failed = { state: 'failed', error: 'unavailable' };

const editsOf = (state) => decide({ worker: managed, ...state }).subjects[0].edits;
const deployedOf = (buildId: string, [edit]) => (edit.entry?.deployed ?? []).filter((one) => one.buildId === buildId);
/** A pass has seen v1 draining, with its Deployment. */
const SEEN = editsOf({ versions: { v1: draining({ replicas: 1 }), v2 } });

test.for([
  ['drains', { versions: { v1: draining(), v2 } }, [V1]],
  ['has drained', { versions: { v1: drained(MINUTE), v2 } }, []],
  ['has work that was pinned to it later', { versions: { v1: drained(MINUTE, { pinned: 1 }), v2 } }, [V1]],
  ['is left out of one list', { versions: { v2 } }, [V1]],
  ['is of a deployment that is not found once', { facts: { deployment: { state: 'absent' } } }, [V1]],
  ['is of a removed worker', { versions: { v1: draining(), v2 }, removed: true }, [V1]],
  ['is of a worker that is now external', { versions: { v1: draining(), v2 }, worker: external }, [V1]],
  ['is seen with no cluster', { versions: { v1: drained(MINUTE), v2 }, options: { cluster: false } }, [V1]],
])('someone has deleted the Deployment of a version that %s', ([, state, expected]) => {
  expect(deployedOf('v1', editsOf({ ...state, edits: SEEN }))).toEqual(expected);
});

test('it is forgotten once Temporal has long had no such version', () => {
  const first = editsOf({ versions: { v2 }, edits: SEEN });
  expect(deployedOf('v1', editsOf({ versions: { v2 }, edits: first, now: NOW + HOUR }))).toEqual([]);
});

test('it is forgotten when a retained worker leaves Git, since no pass would see its work end', () => {
  const edits = SEEN.map((edit) => ({ ...edit, entry: { ...edit.entry, deletionPolicy: 'retain', spared: true } }));
  const [edit] = editsOf({ versions: { v1: draining(), v2 }, removed: true, edits });
  expect(edit.entry).toMatchObject({ spared: true, deployed: undefined });
});

test('a Deployment that Git’s build no longer has is forgotten once it has gone', () => {
  const entry = { deployed: [{ buildId: 'v2', source: 'renamed' }] };
  expect(deployedOf('v2', editsOf({ versions: { v2 }, entry }))).toEqual([{ buildId: 'v2', source: 'orders' }]);
});

test.for([
  ['has workers elsewhere', { pinned: 2, polled: 0 }, {}, []],
  ['has work that nobody does', { pinned: 2 }, {}, [{ buildId: 'v1' }]],
  ['cannot be described', { pinned: 2 }, { version: failed }, [{ buildId: 'v1' }]],
])('a version with no Deployment that the ledger knows of %s', ([, v1, facts, expected]) => {
  expect(deployedOf('v1', editsOf({ versions: { v1: draining(v1), v2 }, facts }))).toEqual(expected);
});

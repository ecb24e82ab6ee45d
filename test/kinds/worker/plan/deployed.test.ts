import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../../../src/core/duration.js';
import { current, decide, drained, NOW, pods, routing } from './state.js';

const external = { buildId: 'v2', routing: routing() };
const managed = { ...external, pods: pods() };
const draining = (more = {}) => drained(DAY, { status: 'Draining', drainedAt: undefined, ...more });
const v2 = current(HOUR, { replicas: 1 });
const V1 = { buildId: 'v1', source: 'orders' };
const failed = { state: 'failed', error: 'unavailable' };
const toV1 = { state: 'known', value: { current: { deployment: 'shop/orders', buildId: 'v1' }, pollers: [] } };

const editsOf = (state) => decide({ worker: managed, ...state }).subjects[0].edits;
const deployedOf = (buildId: string, [edit]) => (edit.entry?.deployed ?? []).filter((one) => one.buildId === buildId);
/** A pass has seen v1 draining, with its Deployment. */
const SEEN = editsOf({ versions: { v1: draining({ replicas: 1 }), v2 } });

test.for([
  ['drains', { versions: { v1: draining(), v2 } }, [V1]],
  ['has drained', { versions: { v1: drained(MINUTE), v2 } }, []],
  ['has work that was pinned to it later', { versions: { v1: drained(MINUTE, { pinned: 1 }), v2 } }, [V1]],
  ['has drained, but has a backlog', { versions: { v1: drained(MINUTE, { backlog: 5 }), v2 } }, [V1]],
  ['still gets new work from a queue', { versions: { v1: drained(MINUTE), v2 }, facts: { queue: toV1 } }, [V1]],
  ['cannot be counted', { versions: { v1: drained(MINUTE), v2 }, facts: { pinned: failed } }, [V1]],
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

test('Git’s build needs no Deployment once its worker is external', () => {
  expect(deployedOf('v2', editsOf({ worker: external, versions: { v2: current() }, edits: SEEN }))).toEqual([]);
});

test.for([
  ['has dropped it', { sizes: { other: 1 } }, ['other']],
  ['has it with a size', { sizes: { orders: 1, other: 1 } }, ['orders', 'other']],
  ['has it with no size', { sizes: { other: 1 }, unsized: ['orders'] }, ['orders', 'other']],
])('a Deployment is missing, and the version’s file in Git %s', ([, file, sources]) => {
  const worker = { ...managed, pods: { ...pods(), restored: [{ buildId: 'v1', attached: [], ...file }] } };
  const edits = editsOf({ worker, versions: { v1: draining({ replicas: 1, source: 'other' }), v2 }, edits: SEEN });
  expect(deployedOf('v1', edits).map(({ source }) => source)).toEqual(sources);
});

const ANY = { buildId: 'v1' };

test.for([
  ['has workers elsewhere', { v1: draining({ pinned: 2, polled: 0 }) }, {}, []],
  ['has work that nobody does', { v1: draining({ pinned: 2 }) }, {}, [ANY]],
  ['cannot be described', { v1: draining({ pinned: 2 }) }, { version: failed }, [ANY]],
  ['cannot be counted', { v1: drained(MINUTE, { pinned: 2 }) }, { pinned: failed }, [ANY]],
  ['is left out of one list', {}, {}, [ANY]],
  ['has drained', { v1: drained(MINUTE) }, {}, []],
])('a version whose Deployments the ledger never saw %s', ([, versions, facts, expected]) => {
  const state = { versions: { ...versions, v2 }, facts, entry: { deployed: [ANY] } };
  expect(deployedOf('v1', editsOf(state))).toEqual(expected);
});

test.for([
  ['are too recent to count at first', MINUTE, 0, true],
  ['have stopped', 3 * MINUTE, 0, true],
  ['go on', 3 * MINUTE, -3 * MINUTE, false],
])('a new ledger finds a version with work and no Deployment, whose polls %s', ([, after, polled, isHeld]) => {
  const edits = editsOf({ versions: { v1: draining({ pinned: 2, polled }), v2 }, now: NOW + after });
  expect(deployedOf('v1', edits)).toMatchObject(isHeld ? [ANY] : []);
});

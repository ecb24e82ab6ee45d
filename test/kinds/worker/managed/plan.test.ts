import { expect, test } from 'vitest';
import { known } from '../../../../src/core/facts.js';
import { current, decide, drained, inactive, pods, routing } from '../plan/state.js';

const worker = (more = {}) => ({ buildId: 'v1', routing: routing(), pods: { ...pods({ maxReplicas: 8 }), ...more } });
const first = { v1: inactive(1000, { polled: 0, replicas: 1 }) };

test.each([
  [6, 'v1 scale-up scale 6'],
  [20, 'v1 scale-up scale 8'],
])('a first version grows towards the %i unversioned pods', (replicas, line) => {
  const state = { worker: worker({ migrate: true }), versions: first, facts: { replicas: known(replicas) } };
  expect(decide(state).lines[0]).toBe(line);
});

test('migrate is needed until a version is Current, though its copies exist', () => {
  const state = { worker: worker(), facts: { replicas: known(1) } };
  expect(decide({ ...state, versions: first }).lines).toContain('needs-migrate');
  expect(decide({ ...state, versions: { v1: current(1000, { replicas: 1 }) } }).lines).toEqual(['v1 current']);
});

test.each([
  ['goes once it has left Git', [], true, ['v1 remove-attachment delete-object']],
  ['goes when another kind replaces it', ['ScaledObject/orders'], true, ['v1 remove-attachment delete-object']],
  ['stays while it is in Git', ['HorizontalPodAutoscaler/orders'], true, []],
  ['stays after a sync that failed half-way', [], false, []],
  ['stays if the intent does not say', undefined, true, []],
])('the target’s autoscaler %s', (_, attached, removals, lines) => {
  const scaled = { replicas: 1, scaler: true };
  const versions = { v0: { status: 'Draining', ...scaled }, v1: current(1000, scaled) };
  const state = { worker: worker({ attached }), versions, options: { removals } };
  expect(decide(state).lines).toEqual(['v0 draining', 'v1 current', ...lines]);
});

test('a revert does not wait for the copy that dials an earlier address', () => {
  const place = { temporalNamespace: 'shop', deploymentName: 'shop/orders', source: 'orders', role: 'pods' };
  const copy = (server: string, replicas: number) => ({
    ...place,
    buildId: 'v1',
    server,
    replicas,
    readyReplicas: replicas,
  });
  const { lines } = decide({
    worker: worker(),
    versions: { v1: drained(1000, { polled: 0 }), v2: current(1000) },
    entry: { formerServers: ['old.test:7233'] },
    facts: { copies: known([copy('old.test:7233', 0), copy('temporal.test:7233', 1)]) },
  });
  expect(lines).toEqual(['v1 rollback set-current', 'v1 target', 'v2 current']);
});

test.each([
  ['by their label', {}, 'orders'],
  ['with no label, if something has changed that', { relabelled: true }, undefined],
])('a worker that is writing asks for its own copies %s', (_, more, label) => {
  const place = { server: 'temporal.test:7233', temporalNamespace: 'shop', deploymentName: 'shop/orders' };
  const facts = { copies: known([{ ...place, buildId: 'v1', role: 'attachment', ...more }]) };
  const asked = (writing) =>
    decide({ worker: worker(), versions: first, facts, writing }).reads.filter(({ type }) => type === 'copies');
  expect(asked(false)).toEqual([{ type: 'copies' }]);
  expect(asked(true)).toEqual([{ type: 'copies' }, { type: 'copies', deploymentName: 'shop/orders', label }]);
});

import { expect, test } from 'vitest';
import { DAY, HOUR } from '../../../../src/core/duration.js';
import { known } from '../../../../src/core/facts.js';
import { namesBuild } from '../../../../src/kinds/worker/deployment/build-names.js';
import { ago, current, decide, drained, inactive, NOW, pods, routing } from './state.js';

const [V3, OTHER_V3, RC, V4, OTHER_V4] = ['v3-a', 'v3-b', 'v3-rc1-c', 'v4-d', 'v4-e'].map((id) => `${id}123456789`);
const draining = drained(DAY, { status: 'Draining', drainedAt: undefined, pinned: 1, replicas: 1 });
const run = { workflowId: 'one', runId: 'one' };
const rule = (from: string, to = 'current') => ({ from, to, workflowTypes: [], perPass: 100, proof: 'task' });

function planned(worker: object, more = {}, { facts = {}, ...state } = {}) {
  return decide({
    worker: { buildId: V4, routing: routing(), pods: pods(), ...worker },
    versions: { [V3]: draining, [OTHER_V3]: draining, [RC]: draining, [V4]: current(DAY, { replicas: 1 }), ...more },
    facts: { movable: known({ total: 1, runs: [run] }), moved: known({ readAt: NOW, runs: [] }), ...facts },
    entry: { moves: undefined, pinsUnknown: undefined },
    ...state,
  });
}
const having = ({ items }, reason: string) => items.filter((item) => item.reason === reason);
const buildsWith = (plan, reason: string) => having(plan, reason).map(({ buildId }) => buildId);

test.each([
  ['v3', 'v3', {}, true],
  ['v3', V3, {}, true],
  ['v3', RC, {}, false],
  ['v3-rc1', RC, {}, true],
  ['v3', 'v3-2024', {}, false],
  ['v3', 'v3-5d8f', { resource: {} }, true],
  ['v3', 'v3-beta', { resource: {} }, false],
  ['v', V3, {}, false],
])('whether %s names %s of %j', (name, buildId, worker, isNamed) => {
  expect(namesBuild(worker, name, buildId)).toBe(isNamed);
});

test('a tag under suspend stops each of its builds, and no other', () => {
  expect(buildsWith(planned({ suspend: ['v3'] }), 'suspend')).toEqual([V3, OTHER_V3]);
  expect(buildsWith(planned({ suspend: [V3] }), 'suspend')).toEqual([V3]);
});

test.each(['v3', 'v?'])('a move from %s takes the runs of each build with that tag', (from) => {
  const plan = planned({ moves: [rule(from, 'v4')] });
  expect(having(plan, 'move-runs').map(({ action }) => [action.from, action.to])).toEqual([
    [V3, V4],
    [OTHER_V3, V4],
  ]);
  expect(having(plan, 'rule-unmatched')).toEqual([]);
});

test('a move to a tag of two builds moves no run either way, and names both', () => {
  const moved = known({ readAt: NOW, runs: [{ ...run, from: V3, state: 'waiting' }] });
  const entry = { moves: [{ from: V3, to: V4, pins: { startedBy: ago(DAY), changedAt: ago(HOUR) } }] };
  const plan = planned({ moves: [rule(V3, 'v4')] }, { [OTHER_V4]: draining }, { facts: { moved }, entry });
  expect(plan.items.filter(({ action }) => action?.runs)).toEqual([]);
  expect(having(plan, 'move-waiting')[0].message).toContain(`v4 is the tag of 2 builds (${V4}, ${OTHER_V4})`);
});

test('a rule that matches no build is named, with the builds that there are', () => {
  const plan = planned({ suspend: ['v2', 'v3'], moves: [rule('v33'), rule('*')] });
  expect(having(plan, 'rule-unmatched').map(({ message }) => message)).toEqual([
    expect.stringMatching(new RegExp(`^suspend lists v2, which matches no build of this worker.*${V3}`)),
    expect.stringMatching(/^A move is from v33, which/),
  ]);
});

test('a tag approves its build, unless it has two', () => {
  const steps = [{ rampPercentage: 10, pauseDuration: 0, approval: true }];
  const ramping = (more = {}) =>
    decide({
      worker: { buildId: V4, routing: routing({ strategy: 'Progressive', steps, approved: 'v4' }) },
      versions: { [V3]: current(DAY), [V4]: inactive(2 * HOUR, { polled: 0 }), ...more },
      ramp: { buildId: V4, percentage: 10 },
      rampAge: HOUR,
    }).items[0];
  expect(ramping().action).toMatchObject({ type: 'set-current', buildId: V4 });
  expect(ramping({ [OTHER_V4]: inactive(3 * HOUR) })).toMatchObject({
    reason: 'awaiting-approval',
    message: expect.stringContaining(`v4 is the tag of 2 builds (${V4}, ${OTHER_V4}), so it approves none.`),
  });
});

test('rollback goes to the one build of a tag, and refuses a tag of two', () => {
  const rollback = (to: string) => planned({}, {}, { options: { command: { type: 'rollback', dryRun: true, to } } });
  expect(buildsWith(rollback('v3-rc1'), 'rollback')).toEqual([RC]);
  expect(rollback('v3').items).toEqual([
    {
      reason: 'no-fallback',
      message: `v3 is the tag of 2 builds (${V3}, ${OTHER_V3}). Give one of those build IDs after --to.`,
    },
  ]);
});

import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../../../src/core/duration.js';
import { ago, current, decide, drained, inactive, pods, routing } from './state.js';

const external = { buildId: 'v3', routing: routing() };
const managed = { ...external, pods: pods() };
const running = { polled: 0, replicas: 1 };
/** Each took over from the one before. */
const [v1, v2, v3] = [drained(9 * DAY, {}, 90 * DAY), drained(HOUR, {}, 9 * DAY), current(HOUR, { replicas: 3 })];
const ancient = { ...v1, ...running, status: 'Draining', pinned: 4 };
const forgotten = { lastCurrentAt: undefined };
const ramping = { ...inactive(HOUR), ...running, status: 'Ramping', firstActivatedAt: ago(MINUTE) };

function rollback(state: object, command = {}) {
  const options = { command: { type: 'rollback', dryRun: true, ...command }, ...state.options };
  return decide({ worker: managed, ...state, options });
}

const goesTo = (buildId: string, ...steps: string[]) => [
  `${buildId} emergency-hold set-manager`,
  ...steps,
  `${buildId} rollback set-current`,
];

test.each([
  [
    'starts the previous build, although an ancient one runs',
    { versions: { v1: ancient, v2: { ...v2, replicas: 0 }, v3 } },
    goesTo('v2', 'v2 scale-up scale 3'),
  ],
  [
    'starts it at full size if its Deployment had another name',
    { versions: { v1: ancient, v2: { ...v2, replicas: 0, source: 'old-name' }, v3 } },
    goesTo('v2', 'v2 scale-up scale 3'),
  ],
  [
    'waits for the previous build if its pods are starting',
    { versions: { v1: ancient, v2: { ...v2, replicas: 3, ready: 0 }, v3 } },
    goesTo('v2', 'v2 awaiting-target'),
  ],
  [
    'finds it on a server that forgets when a version was Current',
    { worker: external, versions: { v1: { ...ancient, ...forgotten }, v2: { ...v2, ...running, ...forgotten }, v3 } },
    goesTo('v2'),
  ],
  [
    'skips a build that was rolled back from, by Temporal’s times alone',
    {
      worker: external,
      versions: {
        v1: drained(HOUR, { ...running, lastCurrentAt: ago(DAY) }, 9 * DAY),
        v2: drained(DAY, running),
        v3,
      },
    },
    goesTo('v1'),
  ],
  [
    'skips a build that only its note shows to be abandoned',
    {
      worker: external,
      versions: {
        v1: ancient,
        v2: { ...v2, ...running, notes: [{ kind: 'abandoned', lastCurrentAt: v2.lastCurrentAt }] },
        v3,
      },
    },
    goesTo('v1'),
  ],
  [
    'only clears the ramp of a rollout',
    {
      worker: { ...external, buildId: 'v4' },
      versions: { v2: { ...v2, ...running }, v3, v4: ramping },
      ramp: { buildId: 'v4', percentage: 10 },
    },
    ['v3 emergency-hold set-manager', 'v4 clear-ramp clear-ramp', 'v3 current'],
  ],
  [
    'finishes a rollback that goes in steps',
    {
      worker: { ...external, buildId: 'v2' },
      versions: { v2: { ...v2, ...running, status: 'Ramping', deactivatedAt: undefined }, v3 },
      ramp: { buildId: 'v2', percentage: 10 },
    },
    goesTo('v2'),
  ],
  [
    'goes back from Current if Git’s build has never served',
    { worker: { ...external, buildId: 'v4' }, versions: { v2: { ...v2, ...running }, v3, v4: inactive(MINUTE) } },
    goesTo('v2'),
  ],
])('rollback %s', (_, state, steps) => {
  expect(rollback(state).lines).toEqual(steps);
});

const failedBake = [
  { kind: 'probation', previous: 'v1', stage: 'baking' },
  { kind: 'rejection', buildId: 'v2', attempt: 1 },
];
const backedOut = { worker: { ...external, buildId: 'v4' } };

test.each([
  [
    'an external worker’s previous build has stopped',
    { worker: external, versions: { v1: ancient, v2, v3 } },
    /^v2 is the build .* Start them, and give --to v2, .* first: v1\.$/,
  ],
  [
    'the previous build’s Deployment has gone',
    { versions: { v1: ancient, v2, v3 } },
    /no longer in the cluster.* first: v1\.$/,
  ],
  [
    'it cannot reach the cluster to start it',
    { versions: { v1: ancient, v2, v3 }, options: { cluster: false } },
    /Give --cluster or --intent.* first: v1\.$/,
  ],
  [
    'the previous build is suspended',
    { worker: { ...managed, suspend: ['v2'] }, versions: { v1: ancient, v2: { ...v2, replicas: 0 }, v3 } },
    /listed under suspend.* first: v1\.$/,
  ],
  [
    'the previous build failed its bake, and was replaced by a fix',
    { versions: { v1: ancient, v2: { ...v2, ...running, notes: failedBake }, v3 } },
    /rejected while it was Current.* first: v1\.$/,
  ],
  [
    'the previous build was pruned',
    { versions: { v1: ancient, v3 } },
    /Current before v3 has been deleted.* first: v1\.$/,
  ],
  [
    'Current was set aside once, and has now replaced a newer build',
    { versions: { v1: ancient, v2: { ...v2, ...running }, v3: { ...v3, firstActivatedAt: ago(10 * DAY) } } },
    /v3 took over from v2, which is newer.* give --to v2\..* first: v1\.$/,
  ],
  [
    'Temporal gives no times',
    { versions: { v2: { status: 'Drained', ...running }, v3: { ...v3, firstActivatedAt: undefined } } },
    /no earlier Current version.* other versions, latest first: v2\.$/,
  ],
  [
    'an analysis has just cleared the ramp',
    { ...backedOut, versions: { v2: { ...v2, ...running }, v3, v4: drained(MINUTE, forgotten, 5 * MINUTE) } },
    /^v4 has been backed out already.* first: v2\.$/,
  ],
  [
    'a bake has just rolled back',
    {
      ...backedOut,
      versions: {
        v2: { ...v2, ...running },
        v3: { ...v3, lastCurrentAt: ago(MINUTE) },
        v4: drained(MINUTE, {}, 5 * MINUTE),
      },
    },
    /^v4 has been backed out already.* first: v2\.$/,
  ],
])('rollback changes nothing, and names the choices, if %s', (_, state, message) => {
  expect(rollback(state).items).toEqual([{ reason: 'no-fallback', message: expect.stringMatching(message) }]);
});

test('an older build is taken with --to, and a real rollback plans only the hold until that is placed', () => {
  const state = { worker: external, versions: { v1: ancient, v2, v3 } };
  expect(rollback(state, { to: 'v1' }).lines).toEqual(goesTo('v1'));
  expect(rollback(state, { to: 'v1', dryRun: false }).lines).toEqual(['v1 emergency-hold set-manager']);
});

test('names the Schedules that go on sending Git’s input to the build that comes back', () => {
  const schedule = (name: string, taskQueue: string, more = {}) => ({
    name,
    connection: 'default',
    temporalNamespace: 'shop',
    cron: ['0 4 * * *'],
    workflow: { type: 'Report', taskQueue },
    ...more,
  });
  const schedules = [
    schedule('report', 'orders'),
    schedule('mail', 'mail'),
    schedule('idle', 'orders', { paused: true }),
  ];
  const said = (versions: object, to: string) =>
    rollback({ worker: external, versions, intent: { schedules } }, { to }).subjects[0].items.at(-1).message;
  const named = 'The workflow type and input of Schedule report do not go back. If v2 cannot run them, pause it';
  expect(said({ v2: { ...v2, ...running }, v3 }, 'v2')).toContain(named);
  expect(said({ v2: v3, v3: v2 }, 'v2')).toContain(named);
  expect(said({ v2, v3 }, 'v3')).not.toContain('Schedule');
});

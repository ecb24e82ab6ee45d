import { describe, expect, test } from 'vitest';
import { DAY, HOUR, MINUTE, SECOND } from '../../../../src/core/duration.js';
import { known } from '../../../../src/core/facts.js';
import { toReport } from '../../../../src/engine/plan/outcome.js';
import { ago, current, decide, drained, inactive, NOW, pods, routing } from './state.js';

const steps = [10, 50].map((rampPercentage) => ({ rampPercentage, pauseDuration: HOUR }));
const analysis = { minSamples: 20, maxFailureIncrease: 5, inconclusive: 'wait', ignoreWorkflowTypes: [] };
const DOWN = { state: 'failed', error: 'down' };
const EPOCH = ago(DAY);
const KILLED = { polled: 2 * MINUTE, backlog: 40, backlogAge: 2 * MINUTE };
const seenFor = (age: number) => ({ silent: { buildId: 'v2', epoch: EPOCH, since: ago(age) } });
const setback = (epoch: number, attempt = 1) => ({ kind: 'setback', attempt, epoch, cause: 'it was killed' });
const EARLIER = [setback(EPOCH - 2), setback(EPOCH - 1)];

/** v2 takes 50%, and a pass first saw its workers as they are a minute ago. */
function ramping(v2, { v1 = {}, rollout = {}, worker = {}, entry = {}, ...more } = {}) {
  return {
    worker: { buildId: 'v2', routing: routing({ strategy: 'Progressive', steps, ...rollout }), ...worker },
    versions: { v1: current(DAY, v1), v2: inactive(2 * HOUR, { polled: 0, ...v2 }) },
    ramp: { buildId: 'v2', percentage: 50 },
    rampAge: MINUTE,
    entry: { ...seenFor(MINUTE), passed: { buildId: 'v2', attempt: 1, percentage: 10 }, rejected: undefined, ...entry },
    ...more,
  };
}

/** Each build has four pods, or `size`. A loop is how long ago its pod crashed, or undefined while that waits to start again. */
function crashing(loops: Record<string, (number | undefined)[]>, v2 = {}, { size = 4, ...more } = {}) {
  const cause = 'container worker exited with code 137 (OOMKilled)';
  const crashes = ({ name }) =>
    known({ pods: size, loops: (loops[name.slice(-2)] ?? []).map((age) => ({ at: age && ago(age), cause })) });
  return ramping(
    { replicas: 4, ...v2 },
    { v1: { replicas: 4 }, worker: { pods: pods() }, facts: { crashes }, ...more },
  );
}

/** Activities wait for v2, whose worker `a` last polled for one two minutes ago. */
function busy({ workflows, beats = [], isForgotten = false, ...more }, v2 = {}) {
  const poller = (buildId, identity, age) => ({
    build: { deployment: 'shop/orders', buildId },
    identity,
    lastSeenAt: ago(age),
  });
  const version = ({ buildId }) =>
    known([
      { queue: 'orders', queueType: 'activity', backlog: buildId === 'v2' ? 9 : 0, backlogAge: 2 * MINUTE },
      ...(workflows ? [{ queue: 'orders', queueType: 'workflow', backlog: 0, backlogAge: 0 }] : []),
    ]);
  const ofV2 = { activity: isForgotten ? [] : [poller('v2', 'a', 2 * MINUTE)], workflow: [poller('v2', workflows, 0)] };
  const queue = ({ queueType }) => known({ pollers: [poller('v1', 'old', 0), ...ofV2[queueType]] });
  return ramping(v2, { facts: { version, queue, 'last-beats': known(beats) }, ...more });
}
const beat = (age: number, isBusy = true) => [{ queue: 'orders', lastSeenAt: ago(age), isBusy }];

const SET_BACK = ['record-stop write-notes', 'clear-ramp clear-ramp', 'target-down'];
const routingOf = ({ lines, items }) =>
  lines.filter((_, at) => !items[at].status).map((line) => line.replace(/^v\d /, ''));
const healthOf = (result) =>
  toReport({ name: 'shop' }, result, { phase: 'sweep', now: NOW, connections: [], actions: [] }).health;

describe('a ramping build', () => {
  const paused = { pauses: [{ buildId: 'v2', attempt: 1, by: 'ann' }] };
  const approval = { steps: steps.map((step) => ({ ...step, pauseDuration: 0, approval: true })) };
  test.each([
    ['whose workers were killed', ramping(KILLED)],
    ['whose pollers Temporal has forgotten', ramping({ ...KILLED, polled: undefined })],
    ['with an analysis that cannot be read', ramping(KILLED, { rollout: { analysis }, facts: { samples: DOWN } })],
    ['that awaits an approval', ramping(KILLED, { rollout: approval })],
    ['that was promoted', ramping(KILLED, { entry: { steering: { buildId: 'v2', attempt: 1, full: true } } })],
    ['that is frozen in a Ready pod', crashing({}, KILLED)],
    ['whose pods crash, and poll at each start', crashing({ v2: [5 * SECOND, undefined] })],
    ['whose only pod crashes', crashing({ v2: [undefined] }, {}, { size: 1 })],
    [
      'that stays down beside a Current that crashes now and then',
      crashing({ v1: [2 * MINUTE, 2 * MINUTE], v2: [undefined, undefined] }, {}, { entry: seenFor(6 * MINUTE) }),
    ],
    ['whose activity worker died beside its workflow worker', busy({ workflows: 'b' })],
    ['whose only worker died with its slots in use', busy({ beats: beat(2 * MINUTE) })],
    ['that was set back twice in another attempt', ramping({ ...KILLED, notes: [setback(1, 7), setback(2, 7)] })],
    [
      'that was set back twice before it was Current',
      ramping({ ...KILLED, notes: EARLIER, lastCurrentAt: EPOCH, firstActivatedAt: NOW }),
    ],
  ])('%s loses its ramp', (_, state) => {
    const result = decide(state);
    expect(routingOf(result).slice(0, 3)).toEqual(SET_BACK);
    expect(healthOf(result)).toMatchObject({ status: 'Degraded', message: expect.stringMatching(/lost its ramp/) });
    expect(JSON.stringify(result.items)).not.toContain('promote');
  });

  test('has no time counted against it while Current has been silent for as long', () => {
    const silent = { polled: 70 * SECOND, backlog: 40, backlogAge: 70 * SECOND };
    const seen = (v1) =>
      decide(ramping(silent, { v1, entry: { silent: undefined } })).subjects[0].edits[0]?.entry.silent;
    expect([seen(silent), seen({})]).toMatchObject([undefined, { buildId: 'v2' }]);
  });

  test('that is paused loses its ramp', () => {
    expect(routingOf(decide(ramping(KILLED, { entry: paused }))).slice(0, 3)).toEqual(SET_BACK);
  });

  test.each([
    ['that is well', ramping({}), 'pausing'],
    ['with no workers and no work', ramping({ polled: undefined }), 'pausing'],
    ['whose one pod was evicted a moment ago', ramping({ ...KILLED, backlogAge: 40 * SECOND }), 'pausing'],
    ['that polls, with a long backlog', ramping({ ...KILLED, polled: SECOND }), 'pausing'],
    ['with one pod of four on a bad node', crashing({ v2: [undefined] }), 'pausing'],
    ['with one pod of two on a bad node', crashing({ v2: [undefined] }, {}, { size: 2 }), 'pausing'],
    ['whose pods crashed minutes ago', crashing({ v2: [2 * MINUTE, 2 * MINUTE] }), 'pausing'],
    ['whose pods cannot be listed', crashing({}, {}, { facts: { crashes: DOWN } }), 'pausing'],
    ['that is saturated, and polls for workflows', busy({ workflows: 'a' }), 'pausing'],
    ['that has been saturated for long', busy({ workflows: 'a', isForgotten: true }), 'pausing'],
    ['that is saturated, by its heartbeat', busy({ beats: beat(MINUTE) }), 'pausing'],
    ['that is saturated in Ready pods', busy({ worker: { pods: pods() } }, { replicas: 1 }), 'pausing'],
    ['that has only now been seen to be down', ramping(KILLED, { entry: { silent: undefined } }), 'target-silent'],
    ['that came back later than Current', ramping(KILLED, { entry: seenFor(20 * SECOND) }), 'target-silent'],
    [
      'that was down in another ramp',
      ramping(KILLED, { entry: { silent: { buildId: 'v2', epoch: 1, since: 1 } } }),
      'target-silent',
    ],
    ['whose Current has not polled since', ramping(KILLED, { v1: { polled: 80 * SECOND } }), 'target-silent'],
    [
      'after Temporal forgot all pollers',
      ramping({ ...KILLED, polled: undefined }, { v1: { polled: undefined } }),
      'target-silent',
    ],
    [
      'that crashes as Current does',
      crashing({ v1: [undefined, undefined], v2: [undefined, undefined] }),
      'target-silent',
    ],
    [
      'that has long crashed as Current does',
      crashing({ v1: [undefined, undefined], v2: [undefined, undefined] }, {}, { entry: seenFor(HOUR) }),
      'target-silent',
    ],
    [
      'that restarts later than Current',
      crashing({ v1: [4 * MINUTE, 4 * MINUTE], v2: [undefined, undefined] }),
      'target-silent',
    ],
    [
      'that was killed as its step ended',
      ramping({ polled: 20 * SECOND, backlog: 9, backlogAge: 20 * SECOND }, { rampAge: HOUR }),
      'target-behind',
    ],
  ])('%s keeps its ramp', (_, state, line) => {
    const result = decide(state);
    expect(routingOf(result)).toEqual([line]);
    expect(result.subjects[0].summary.watched).toBe(true);
    expect(result.items[0].recheckAfter).toBeLessThanOrEqual(15 * SECOND);
  });

  test('that mends a dead Current is not held by the backlog, which Temporal shares out between them', () => {
    const shared = { backlog: 40, backlogAge: 2 * MINUTE };
    const state = ramping({ ...shared, polled: 40 * SECOND }, { v1: KILLED, rampAge: HOUR });
    expect(routingOf(decide(state))[0]).toBe('promote set-current');
  });

  test('is timed from the first look, and anew after an outage or a recovery', () => {
    const stored = (state) => decide(state).subjects[0].edits[0].entry.silent;
    expect(stored(ramping(KILLED, { entry: { silent: undefined } }))).toEqual(seenFor(0).silent);
    expect(stored(ramping(KILLED, { entry: seenFor(SECOND) }))).toEqual(seenFor(SECOND).silent);
    expect(stored(ramping(KILLED, { v1: { polled: undefined } }))).toBeUndefined();
    expect(stored(ramping({}))).toBeUndefined();
  });

  test('is confirmed dead during the last 30 of its 90 silent seconds, and no sooner', () => {
    const silentFor = (seconds: number, entry) => decide(ramping({ ...KILLED, polled: seconds * SECOND }, { entry }));
    expect(silentFor(61, { silent: undefined }).subjects[0].edits[0].entry.silent).toEqual(seenFor(0).silent);
    expect(routingOf(silentFor(89, seenFor(MINUTE)))).toEqual(['target-silent']);
    expect(routingOf(silentFor(91, seenFor(30 * SECOND))).slice(0, 3)).toEqual(SET_BACK);
  });

  test('whose setback is noted loses its ramp without counting again, even if it has recovered', () => {
    const state = ramping({ notes: [setback(EPOCH - 1), { ...setback(EPOCH) }] });
    expect(routingOf(decide(state))).toEqual(SET_BACK.slice(1));
  });

  test('is rejected the third time, by what Temporal has noted', () => {
    const result = decide(ramping({ ...KILLED, notes: EARLIER }));
    expect(routingOf(result).slice(0, 2)).toEqual(['clear-ramp clear-ramp', 'rejected']);
    expect(healthOf(result).message).toMatch(/went down in 3 ramps.*none of its workers polls orders.*40 tasks/);
  });

  test('that traffic is going back to is never rejected', () => {
    const versions = { v1: current(DAY), v2: drained(DAY, { ...KILLED, notes: EARLIER }) };
    const worker = { buildId: 'v2', routing: routing({}, { strategy: 'Progressive', steps }) };
    expect(routingOf(decide({ ...ramping({}, { entry: { rollback: 'v2' } }), worker, versions }))).toEqual([
      ...SET_BACK,
      'stranded',
    ]);
  });
});

describe('a build with no ramp', () => {
  const notes = [setback(EPOCH - 1)];
  const cleared = { ramp: undefined };
  test.each([
    ['that is still dead', ramping({ polled: undefined, notes }, cleared), 'target-down', true],
    ['that still crashes', crashing({ v2: [SECOND, SECOND] }, { notes }, cleared), 'target-down', true],
    ['that has recovered', ramping({ notes }, cleared), 'ramp set-ramp 10', true],
    [
      'that crashes before its first ramp',
      crashing({ v2: [SECOND, SECOND] }, {}, cleared),
      'awaiting-target',
      undefined,
    ],
  ])('%s', (_, state, line, watched) => {
    const result = decide(state);
    expect([routingOf(result), result.subjects[0].summary.watched]).toEqual([[line], watched]);
  });

  test('says why it lost its ramp, with no ledger to tell', () => {
    const { message } = healthOf(
      decide(ramping({ polled: undefined, notes }, { ...cleared, entry: { silent: undefined } })),
    );
    expect(message).toMatch(/v2 lost its ramp, because it was killed\..*no recent poller on orders/);
  });
});

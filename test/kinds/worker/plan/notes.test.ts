// What the notes in Temporal decide, in the cases that a real server is too slow or too well-behaved to show.
import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../../../src/core/duration.js';
import { encodeTenure } from '../../../../src/core/tenure.js';
import { ago, current, decide, drained, figures, inactive, pods, routing, samples } from './state.js';

const DOWN = { state: 'failed', error: 'down' };
const mine = { intent: { sweepInterval: 5 * MINUTE }, options: { installation: 'mine' } };
const sweep = 5 * MINUTE;
const holding = (installation: string, claim?, more = {}) => ({
  kind: 'holding',
  identity: 'us',
  tenure: encodeTenure({ holder: { installation, sweep }, claim: claim && { installation: 'mine', sweep, ...claim } }),
  epoch: ago(DAY),
  ...more,
});
const [OURS, CLAIMED, ANSWERED] = [
  holding('mine'),
  holding('other', { at: ago(MINUTE) }),
  holding('other', { at: ago(MINUTE), isRepeated: true }),
];
const analysis = { minSamples: 20, maxFailureIncrease: 5, inconclusive: 'wait', ignoreWorkflowTypes: [] };
const steps = [10, 50].map((rampPercentage) => ({ rampPercentage, pauseDuration: HOUR }));
const failing = samples({ started: { candidate: figures(50, 50), current: figures(450) } });
const actions = (state) => decide({ ...mine, ...state }).items.flatMap(({ action }) => action?.type ?? []);

test.each([
  ['a holder that may be gone', CLAIMED, ['clear-ramp', 'write-notes']],
  ['a holder that has answered', ANSWERED, []],
])('a failing ramp under %s', (_, note, expected) => {
  const state = {
    worker: { buildId: 'v2', routing: routing({ strategy: 'Progressive', steps, analysis }) },
    versions: { v1: current(DAY, { notes: [note] }), v2: inactive(HOUR, { polled: 0 }) },
    ramp: { buildId: 'v2', percentage: 50 },
    facts: { samples: { state: 'known', value: { ...failing } } },
    entry: { rejected: undefined },
  };
  expect(actions(state)).toEqual(expected);
});

test('an installation that waits still starts the pods that are needed', () => {
  const versions = { v1: current(DAY, { replicas: 0, notes: [CLAIMED] }), v0: drained(9 * DAY) };
  expect(actions({ worker: { buildId: 'v1', routing: routing(), pods: pods() }, versions })).toEqual(['scale']);
});

test.each([
  ['Current', 'v1'],
  ['the target', 'v2'],
])('no traffic moves while the notes of %s cannot be read', (_, unread) => {
  const notes = ({ buildId }) =>
    buildId === unread ? DOWN : { state: 'known', value: buildId === 'v1' ? [OURS] : [] };
  const versions = { v1: current(DAY), v2: inactive(HOUR, { polled: 0 }) };
  const { lines } = decide({ ...mine, worker: { buildId: 'v2', routing: routing() }, versions, facts: { notes } });
  expect(lines[0]).toBe('v2 rollout-unreadable');
});

test('the latest holder counts, also where an older Current has come back with an older note', () => {
  const versions = {
    v1: current(HOUR, { notes: [holding('other', undefined, { epoch: ago(9 * DAY) })] }),
    v2: drained(HOUR, { notes: [OURS] }),
  };
  const { items } = decide({ ...mine, worker: {}, versions });
  expect(items[0].action).toMatchObject({ buildId: 'v1', notes: [{ ...OURS, epoch: ago(HOUR) }] });
});

test('a pause from an earlier rollback does not delay the next revert to that build', () => {
  const revert = (epoch: number) => {
    const notes = [{ kind: 'pause', buildId: 'v1', attempt: 1, by: 'ann', revision: 1, epoch }];
    const versions = { v1: drained(HOUR, { polled: 0, notes }), v2: current(HOUR) };
    return decide({ worker: { buildId: 'v1', routing: routing() }, versions }).lines[0];
  };
  expect([revert(ago(HOUR)), revert(ago(DAY))]).toEqual(['v1 paused', 'v1 rollback set-current']);
});

test('an old ledger’s rollback skips no step of a later rollout', () => {
  const state = {
    worker: { buildId: 'v2', routing: routing({ strategy: 'Progressive', steps }) },
    versions: { v1: current(DAY), v2: inactive(HOUR, { polled: 0 }) },
    ramp: { buildId: 'v2', percentage: 10 },
    entry: { rollback: 'v2', epoch: ago(9 * DAY) },
  };
  expect(decide(state).lines[0]).toBe('v2 pausing');
});

test('an orphans rule claims what another installation holds, and retires nothing yet', () => {
  const orphans = [{ connection: 'default', temporalNamespace: 'shop', match: '*', after: 0, actAs: [], sunset: {} }];
  const state = { worker: null, versions: { v1: current(DAY, { notes: [holding('other')] }), v0: drained(9 * DAY) } };
  expect(actions({ ...state, intent: { ...mine.intent, orphans } })).toEqual(['write-notes']);
});

test('a worker that is handed back loses only the versions that the package ran', () => {
  const { lines } = decide({
    ...mine,
    worker: { buildId: 'ours', routing: routing(), pods: pods() },
    removed: true,
    manager: '',
    versions: { a: current(DAY), old: drained(9 * DAY), ours: inactive(2 * DAY, { replicas: 0 }) },
    facts: { unpinned: { state: 'known', value: 1 } },
  });
  expect(lines).toEqual(['retained', 'ours delete-inactive delete-version']);
});

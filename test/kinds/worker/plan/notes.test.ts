// What the notes in Temporal decide, in the cases that a real server is too slow or too well-behaved to show.
import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../../../src/core/duration.js';
import { known } from '../../../../src/core/facts.js';
import { encodeTenure } from '../../../../src/core/tenure.js';
import { ago, current, decide, drained, figures, inactive, pods, routing, samples } from './state.js';

const DOWN = { state: 'failed', error: 'down' };
const mine = { intent: { sweepInterval: 5 * MINUTE }, options: { installation: 'mine' } };
const sweep = 5 * MINUTE;
const holding = (installation: string, claim?, more = {}) => ({
  kind: 'holding',
  identity: 'us',
  tenure: encodeTenure({
    holder: { installation, sweep },
    claim: claim && { installation: 'mine', sweep, stage: 'first', ...claim },
  }),
  epoch: ago(DAY),
  ...more,
});
const [OURS, CLAIMED, ANSWERED] = [
  holding('mine'),
  holding('other', { at: ago(MINUTE) }),
  holding('other', { at: ago(MINUTE), stage: 'repeated' }),
];
const analysis = { minSamples: 20, maxFailureIncrease: 5, inconclusive: 'wait', ignoreWorkflowTypes: [] };
const steps = [10, 50].map((rampPercentage) => ({ rampPercentage, pauseDuration: HOUR }));
const failing = samples({ started: { candidate: figures(50, 50), current: figures(450) } });
const actions = (state) => decide({ ...mine, ...state }).items.flatMap(({ action }) => action?.type ?? []);

test.each([
  ['a holder that may be gone', CLAIMED, ['clear-ramp']],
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

test('a managed worker’s version is told its images', () => {
  const worker = { buildId: 'v1', routing: routing(), pods: { ...pods(), images: ['orders:v1'] } };
  const { items } = decide({ ...mine, worker, versions: { v1: current(DAY, { notes: [OURS] }) } });
  expect(items.flatMap(({ action }) => action?.notes ?? [])).toMatchObject([
    { note: { kind: 'source', images: ['orders:v1'] } },
  ]);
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
  expect(items[0].action).toMatchObject({ notes: [{ buildId: 'v1', note: { ...OURS, epoch: ago(HOUR) } }] });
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

const aborted = { kind: 'rejection', buildId: 'v2', attempt: 1, why: 'ann aborted it' };
const entryOf = (state) => decide({ ...mine, ...state }).subjects[0].edits[0].entry;
const inGit = (buildId: string, more = {}) => ({ buildId, routing: routing(), ...more });
const failedGate = { workflow: known({ status: 'failed', startedAt: ago(2 * DAY) }) };

test.each([
  ['a note', [aborted], {}, {}],
  ['its own ledger', [], { rejected: [aborted] }, {}],
  ['a gate', [], { rejected: undefined }, failedGate],
])(
  'a second installation leaves the holder’s later attempt alone, whatever %s says of an earlier one',
  (_, notes, entry, facts) => {
    for (const note of [CLAIMED, ANSWERED]) {
      const worker = inGit('v2', { routing: routing({ gate: { workflowType: 'Smoke' } }) });
      const versions = { v1: current(DAY, { notes: [note] }), v2: inactive(HOUR, { polled: 0, notes }) };
      expect(actions({ worker, versions, entry, facts, ramp: { buildId: 'v2', percentage: 50 } })).toEqual([]);
    }
  },
);

test.each([
  ['', []],
  ['us', ['set-manager']],
])('a typo with retain leaves no mark behind (manager "%s")', (manager, expected) => {
  const worker = inGit('v9', { deletionPolicy: 'retain' });
  const state = { worker, removed: true, manager, entry: { unrouted: 'build', newcomer: undefined } };
  expect(actions({ ...state, versions: { a: current(DAY) } })).toEqual(expected);
});

test('a restored ledger outwaits a silent holder to retire a worker, and gives way to one that answers', () => {
  const removed = (claim?) => ({
    worker: inGit('v1', { pods: pods() }),
    removed: true,
    versions: { v1: current(DAY, { replicas: 1, notes: [holding('other', claim)] }), v0: drained(9 * DAY) },
  });
  expect(actions(removed())).toEqual(['write-notes']);
  expect(actions(removed({ at: ago(HOUR) }))).toContain('delete-version');
  expect(entryOf(removed({ at: ago(HOUR), answeredAt: ago(MINUTE) }))).toMatchObject({ newcomer: true });
  expect(actions({ ...removed(), entry: { newcomer: true } })).toEqual([]);
});

test.each([
  ['v1', true],
  ['v2', false],
])(
  'after a lost ledger, a worker that named %s and leaves Git before the takeover is retired: %s',
  (build, isRetired) => {
    const versions = (claim) => ({
      v1: current(DAY, { replicas: 1, notes: [holding('other', claim)] }),
      v0: drained(9 * DAY),
    });
    const worker = inGit(build, { pods: pods() });
    const entry = entryOf({ worker, versions: versions({ at: ago(MINUTE) }), entry: { newcomer: true } });
    const later = { worker, removed: true, entry, versions: versions({ at: ago(HOUR) }) };
    expect(actions(later).includes('delete-version')).toBe(isRetired);
  },
);

test.each([
  [CLAIMED, 'v0 move-undo unpin-runs'],
  [ANSWERED, 'v0 move-failing'],
])('a moved run that fails is taken back or reported while another holds the worker', (note, line) => {
  const runs = [{ workflowId: 'one', runId: 'one', from: 'v0', state: 'failing' }];
  const facts = {
    moved: known({ readAt: ago(0), runs }),
    'move-results': known([]),
  };
  const entry = { moves: [{ from: 'v0', to: 'v1', pins: { startedBy: ago(DAY), changedAt: ago(HOUR) } }] };
  const versions = { v0: drained(DAY), v1: current(DAY, { notes: [note] }) };
  expect(decide({ ...mine, worker: inGit('v1'), versions, facts, entry }).lines).toContain(line);
});

test('an abort outlives its version, also if the ledger was lost in between', () => {
  const v1 = current(DAY, { notes: [OURS] });
  const { rejected } = entryOf({ worker: {}, versions: { v1, v2: inactive(3 * DAY, { notes: [aborted] }) } });
  const [copy] = decide({ ...mine, worker: {}, versions: { v1 }, entry: { rejected } }).items;
  expect(copy.action).toMatchObject({ notes: [{ buildId: 'v1', note: aborted }] });
  const back = { worker: inGit('v2'), versions: { v1, v2: inactive(MINUTE, { polled: 0 }) }, entry: { rejected } };
  expect(decide({ ...mine, ...back }).lines[0]).toBe('v2 rejected');
});

test('a worker of many versions costs few reads, whether it is idle, retiring or a recent orphan', () => {
  const many = Object.fromEntries(Array.from({ length: 50 }, (_, index) => [`o${index}`, drained(HOUR + index)]));
  const reads = (state, type: string) =>
    decide({ ...mine, ...state }).reads.filter((read) => read.type === type).length;
  const idle = (more) => ({
    worker: inGit('v1'),
    versions: { ...many, v1: current(DAY, { notes: [{ ...OURS, ...more }] }) },
    entry: { pinSearch: { epoch: OURS.epoch, hadLeft: false } },
  });
  expect([reads(idle({}), 'pin-leads'), reads(idle({ moves: true }), 'pin-leads')]).toEqual([0, 51]);
  const versions = { ...many, v1: drained(MINUTE, { notes: [OURS] }) };
  expect(reads({ worker: inGit('v1'), removed: true, entry: { leftAt: ago(HOUR) }, versions }, 'notes')).toBeLessThan(
    8,
  );
  const orphans = [
    { connection: 'default', temporalNamespace: 'shop', match: '*', after: 9 * DAY, actAs: [], sunset: {} },
  ];
  expect(
    reads({ worker: null, versions: { ...many, v1: current(DAY) }, intent: { ...mine.intent, orphans } }, 'notes'),
  ).toBe(1);
});

test('a revert does not wait for an unrelated version that cannot be read', () => {
  const notes = ({ buildId }) => (buildId === 'v0' ? DOWN : known(buildId === 'v1' ? [OURS] : []));
  const versions = { v0: drained(5 * DAY), v1: drained(HOUR, { polled: 0 }), v2: current(HOUR) };
  expect(actions({ worker: inGit('v1'), versions, facts: { notes } })[0]).toBe('set-current');
});

test('acceptFailures of a move to Current excuses no failures on another build', () => {
  const rule = { workflowTypes: [], perPass: 100, proof: 'task' };
  const moves = [
    { ...rule, from: 'v0', to: 'current', acceptFailures: 20 },
    { ...rule, from: 'v1', to: 'v2' },
  ];
  const runs = ['a', 'b', 'c'].map((id) => ({ workflowId: id, runId: id }));
  const facts = {
    'move-failures': ({ buildId }) => known({ runs: buildId === 'v2' ? runs : [], unnoted: false }),
    moved: known({ readAt: ago(0), runs: [] }),
    'move-results': known([]),
  };
  const versions = { v1: drained(2 * DAY), v2: drained(DAY), v3: current(DAY) };
  expect(decide({ worker: inGit('v3', { moves }), versions, facts }).lines).toContain('v2 move-failed');
});

test.each([
  ['other', ['write-notes', 'set-current']],
  ['mine', []],
])('its own identity in takeOverFrom works once for each installation (last used by %s)', (tookOverAs, expected) => {
  const versions = { v1: current(DAY, { notes: [CLAIMED] }), v2: inactive(HOUR, { polled: 0 }) };
  expect(actions({ worker: inGit('v2', { takeOverFrom: ['us'] }), versions, entry: { tookOverAs } })).toEqual(expected);
});

test('a version that is due is asked for its notes together with its queues, so that one call answers both', () => {
  const versions = { v1: inactive(2 * DAY), v2: current() };
  const { reads } = decide({ worker: {}, versions, facts: { version: { state: 'unread' } } });
  const asked = reads.filter(({ buildId }) => buildId === 'v1').map(({ type }) => type);
  expect(asked).toEqual(expect.arrayContaining(['version', 'notes']));
});

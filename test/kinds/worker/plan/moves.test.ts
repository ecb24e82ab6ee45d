import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../../../src/core/duration.js';
import { known } from '../../../../src/core/facts.js';
import { hashOf } from '../../../../src/kinds/worker/moves/plan/records.js';
import { ago, current, decide, drained, NOW, pods, routing } from './state.js';

const DOWN = { state: 'failed', error: 'down' };
const run = (id: string) => ({ workflowId: id, runId: id });
const runs = (length: number) => Array.from({ length }, (_, index) => ({ ...run(`r${index}`), startedAt: ago(DAY) }));
const rule = (more = {}) => ({ from: 'v1', to: 'current', workflowTypes: [], perPass: 100, proof: 'task', ...more });
const pins = (more = {}) => ({ startedBy: ago(DAY), changedAt: ago(HOUR), ...more });
const record = (more = {}) => ({ from: 'v1', to: 'v2', pins: pins(), ...more });
const results = (...outcomes: string[]) => ({
  'move-results': known(outcomes.map((outcome, index) => ({ ...run(`r${index}`), from: 'v1', to: 'v2', outcome }))),
});
const found = (...states: string[]) => ({
  moved({ buildId }) {
    const runs = buildId === 'v2' ? states.map((state) => ({ ...run(state), from: 'v1', state })) : [];
    return known({ readAt: NOW, runs });
  },
});

/** v2 is Current, v1 has thirty pinned runs, and Git moves them. */
function before({ worker = {}, versions = {}, facts = {}, entry = {}, ...more } = {}) {
  return {
    worker: { buildId: 'v2', routing: routing(), pods: pods(), moves: [rule()], ...worker },
    versions: {
      v1: drained(2 * DAY, { status: 'Draining', drainedAt: undefined, pinned: 30, replicas: 1 }),
      v2: current(2 * DAY, { replicas: 1 }),
      ...versions,
    },
    facts: { movable: known({ total: 30, runs: runs(30) }), ...found(), ...facts },
    entry: { moves: undefined, pinsUnknown: undefined, ...entry },
    ...more,
  };
}

/** The runs have been moved, and v1 is past all its delays. */
function after(facts, { versions = {}, entry = {}, ...more } = {}) {
  const spent = { v1: drained(2 * DAY, { replicas: 0 }), ...versions };
  return before({ versions: spent, facts, entry: { moves: [record()], ...entry }, ...more });
}

const linesFor = (state, buildId = 'v1') =>
  decide(state)
    .lines.filter((line) => line.startsWith(`${buildId} `))
    .map((line) => line.slice(buildId.length + 1))
    .join(', ');
const entryOf = (state) => decide(state).subjects[0].edits[0].entry;
const itemOf = (state, reason: string) => decide(state).items.find((item) => item.reason === reason);

const replay = { worker: { moves: [rule({ proof: 'replay' })] } };
const withdrawn = { worker: { moves: undefined } };
const retained = { worker: { deletionPolicy: 'retain' }, removed: true };
const blocked = { worker: { moves: undefined, sunset: { maxVersions: 2, headroom: 0 } }, options: { removals: false } };
const trying = { moves: [record({ trying: [run('r0')] })] };
const unpolled = { v2: current(2 * DAY, { replicas: 1, polled: undefined }) };
const failed = (length: number, more = {}) => ({
  'move-failures': known({ runs: runs(length), unnoted: false, ...more }),
});
const movedOff = (some) => ({ 'moved-off': known({ pins: 0, returned: 0, activities: 0, ...some }) });
const typed = {
  movable: known({ total: 4, runs: runs(4).map((one, at) => ({ ...one, type: at < 3 ? 'order' : 'refund' })) }),
};
const idle = {
  moved: known({
    readAt: NOW,
    runs: [{ ...run('idle'), from: 'v1', state: 'waiting', type: 'order' }],
  }),
};
const inARow = (orders) => ({
  'failed-in-a-row': ({ buildId, workflowType }) => known((workflowType === 'order' && orders[buildId]) || 0),
});
const probation = { kind: 'probation', previous: 'v1', previousSince: ago(2 * DAY + HOUR), stage: 'baked' };
const forgotten = { entry: { moves: undefined } };
const lead = { 'pin-leads': known(['v2']) };
const hashes = (length: number) => runs(length).map(hashOf);

test.each([
  ['the first tries', before(), 'draining, move-runs move-runs'],
  ['a glob', before({ worker: { moves: [rule({ from: 'v*' })] } }), 'draining, move-runs move-runs'],
  ['a rollout under way', before({ worker: { buildId: 'v3' } }), 'draining, move-waiting'],
  [
    'a Current that may still be backed out',
    before({
      worker: { routing: routing({ group: 'checkout' }) },
      versions: { v2: current(2 * DAY, { replicas: 1, notes: [probation] }) },
    }),
    'target, move-waiting',
  ],
  ['a new build with no pollers', before({ versions: unpolled }), 'draining, move-waiting'],
  ['a new build that does not exist', before({ worker: { moves: [rule({ to: 'v9' })] } }), 'draining, move-waiting'],
  ['a suspended Current', before({ worker: { suspend: ['v2'] } }), 'draining, move-waiting'],
  [
    'rules that form a ring',
    before({
      worker: { moves: [rule({ to: 'v0' }), rule({ from: 'v0', to: 'v1' })] },
      versions: { v0: drained(3 * DAY, { polled: 0 }) },
    }),
    'target, move-waiting',
  ],
  ['another manager', before({ manager: 'them' }), 'draining'],
  ['prepare', before({ options: { removals: false } }), 'draining'],
  ['a list that cannot be read', before({ facts: { movable: DOWN } }), 'draining, unreadable'],
  [
    'perPass is reached',
    before({ worker: { moves: [rule({ perPass: 2 })] }, facts: results('moved', 'moved') }),
    'draining, moving',
  ],
  ['three refusals', before({ facts: results('refused', 'refused', 'refused') }), 'draining, move-stopped'],
  [
    'a thousand refusals in another move',
    before({ entry: { moves: [{ from: 'v0', to: 'v2', refused: hashes(1000) }] } }),
    'draining, move-stopped',
  ],
  [
    'only refused runs are left',
    before({ entry: { moves: [{ from: 'v1', to: 'v2', refused: hashes(30) }] } }),
    'draining, move-refused',
  ],
  ['a run that waits for a task', after(found('waiting')), 'kept-for-move, move-pinned'],
  ['a run that has arrived', after(found('arrived')), 'kept-for-move, move-finish unpin-runs'],
  ['a run that fails', after(found('failing')), 'restore-replica scale 1, move-undo unpin-runs'],
  ['pins that cannot be read', after({ moved: DOWN }), 'kept-for-move, unreadable'],
  ['proof by replay', after(found('waiting'), replay), 'delete-drained delete-version, move-pinned'],
  [
    'proof by replay, and a run that fails',
    after(found('failing'), replay),
    'delete-drained delete-version, move-pinned, move-failing',
  ],
  [
    'proof by replay, which a crash cut short',
    after(found('waiting'), { ...replay, entry: trying }),
    'kept-for-move, move-pinned, move-runs move-runs',
  ],
  [
    'a replay that was cut short, and cannot be made now',
    after(found('waiting'), { ...replay, entry: trying, versions: unpolled }),
    'restore-replica scale 1, move-undo unpin-runs, move-waiting',
  ],
  [
    'the cap presses',
    after(found('waiting'), { worker: { sunset: { maxVersions: 2, headroom: 1 } } }),
    'kept-for-move, move-pinned',
  ],
  ['the move leaves Git', after(found('waiting'), withdrawn), 'restore-replica scale 1, move-undo unpin-runs'],
  [
    'the move leaves Git, and the old build has no workers',
    after(found('waiting'), { ...withdrawn, versions: { v1: drained(2 * DAY) } }),
    'kept-for-move, move-pinned',
  ],
  [
    'prepare at the cap, and a run that has arrived',
    after(found('arrived'), blocked),
    'kept-for-move, move-finish unpin-runs',
  ],
  ['prepare at the cap, and a run that waits', after(found('waiting'), blocked), 'kept-for-move, move-pinned'],
  [
    'prepare at the cap, and a replay that was cut short',
    after(found('waiting'), { ...blocked, entry: trying }),
    'kept-for-move, move-pinned',
  ],
  [
    'prepare at the cap, and a run that has arrived since its replay was cut short',
    after(found('arrived'), { ...blocked, entry: trying }),
    'kept-for-move, move-finish unpin-runs',
  ],
  [
    'prepare at the cap, and a second reading with no pins',
    after(found(), { ...blocked, entry: { moves: [record({ pins: pins({ noneSince: ago(MINUTE) }) })] } }),
    'delete-drained delete-version',
  ],
  ['a pin that may be ours, of a move that left Git', after(found('unknown'), withdrawn), 'kept-for-move, move-pinned'],
  [
    'the worker leaves Git',
    after(found('waiting'), { removed: true }),
    'move-undo unpin-runs, restore-replica scale 1',
  ],
  ['a retained worker leaves Git', after(found('waiting'), retained), 'move-undo unpin-runs'],
  [
    'a retained worker’s runs are back',
    after(found(), { ...retained, versions: { v1: drained(2 * DAY, { replicas: 0, pinned: 1 }) } }),
    'restore-replica scale 1',
  ],
  [
    'runs are back, and the count trails',
    after(found(), { ...withdrawn, entry: { moves: [record({ pins: pins({ backAt: NOW }) })] } }),
    'restore-replica scale 1, move-pinned',
  ],
  ['a failure', before({ facts: failed(1) }), 'draining, move-runs move-runs'],
  [
    'two failures, and a run that has yet to show more',
    before({ facts: { ...failed(2), ...found('waiting') }, entry: { moves: [record()] } }),
    'draining, move-pinned, moving',
  ],
  [
    'a failure, and runs that are safe where they are',
    before({ facts: { ...typed, ...failed(1) } }),
    'draining, move-waiting',
  ],
  [
    'a failure, and a run that waits',
    after({ ...idle, ...failed(1, { passed: 9 }) }),
    'restore-replica scale 1, move-undo unpin-runs',
  ],
  [
    'a failure, and a run that waits with proof by replay',
    after({ ...idle, ...failed(1) }, replay),
    'delete-drained delete-version, move-pinned',
  ],
  [
    'a failure, and an old build that fails that type too',
    after({ ...idle, ...failed(1), ...inARow({ v1: 1 }) }),
    'kept-for-move, move-pinned',
  ],
  [
    'a failure, and an old build with no workers',
    after({ ...idle, ...failed(1) }, { versions: { v1: drained(2 * DAY) } }),
    'kept-for-move, move-pinned',
  ],
  [
    'a failure, and a suspended old build',
    after({ ...idle, ...failed(1) }, { worker: { suspend: ['v1'] } }),
    'kept-for-move, move-pinned',
  ],
  [
    'a failure, and a run that this pass has just moved',
    before({
      facts: {
        ...typed,
        'move-results': known(
          ['moved', 'failed'].map((outcome, at) => ({
            ...run(`r${at}`),
            from: 'v1',
            to: 'v2',
            type: 'order',
            outcome,
          })),
        ),
      },
      entry: { moves: [record({ pins: pins({ changedAt: NOW }) })] },
    }),
    'target, move-undo unpin-runs, move-waiting',
  ],
  [
    'a type that only the new build fails',
    before({ facts: { ...typed, ...inARow({ v2: 3 }) } }),
    'draining, move-runs move-runs, move-waiting',
  ],
  [
    'a type that it has failed only twice',
    before({ facts: { ...typed, ...inARow({ v2: 2 }) } }),
    'draining, move-runs move-runs',
  ],
  [
    'a type that both builds fail',
    before({ facts: { ...typed, ...inARow({ v1: 1, v2: 3 }) } }),
    'draining, move-runs move-runs',
  ],
  [
    'a type whose failures Git accepts',
    before({ worker: { moves: [rule({ acceptFailures: 3 })] }, facts: { ...typed, ...inARow({ v2: 3 }) } }),
    'draining, move-runs move-runs',
  ],
  [
    'a type that fails after a run was moved',
    after({ ...idle, ...inARow({ v2: 3 }) }),
    'restore-replica scale 1, move-undo unpin-runs',
  ],
  [
    'a type whose ends cannot be read',
    before({ facts: { ...typed, 'failed-in-a-row': DOWN } }),
    'draining, unreadable',
  ],
  ['three failures', before({ facts: failed(3) }), 'draining'],
  ['three failures that no list shows yet', before({ facts: results('failed', 'failed', 'failed') }), 'draining'],
  [
    'three failures that Git accepts',
    before({ worker: { moves: [rule({ acceptFailures: 3 })] }, facts: failed(3) }),
    'draining, move-runs move-runs',
  ],
  ['failures that cannot be read', before({ facts: { 'move-failures': DOWN } }), 'draining, unreadable'],
  [
    'three failures, and a run that waits',
    after({ ...found('waiting'), ...failed(3) }, replay),
    'restore-replica scale 1, move-undo unpin-runs',
  ],
  ['an old ledger', after({ ...found('waiting'), ...lead }, forgotten), 'kept-for-move, move-pinned'],
  [
    'an old ledger, and no move in Git',
    after({ ...found('waiting'), ...lead }, { ...forgotten, ...withdrawn }),
    'restore-replica scale 1, move-undo unpin-runs',
  ],
  ['an old ledger, and a search that fails', after({ 'pin-leads': DOWN }, forgotten), 'unreadable'],
  ['an old ledger, and pins that cannot be read', after({ ...lead, moved: DOWN }, forgotten), 'unreadable'],
  ['pins that only the proof finds', after(movedOff({ pins: 1 }), forgotten), 'kept-for-move'],
  ['a run that is back, and that no count shows yet', after(movedOff({ returned: 1 }), forgotten), 'kept-for-move'],
  ['a proof that cannot be read', after({ 'moved-off': DOWN }, forgotten), 'unreadable'],
  [
    'a lost ledger, whose pins may lack their replay',
    after(found('waiting'), { ...replay, entry: { moves: undefined, pinsUnknown: true } }),
    'kept-for-move, move-pinned',
  ],
  [
    'a lost ledger, and pins that cannot be read',
    after({ moved: DOWN }, { entry: { moves: undefined, pinsUnknown: true } }),
    'kept-for-move',
  ],
  [
    'a lost ledger in prepare, and no pins',
    after(found(), { entry: { moves: undefined, pinsUnknown: true }, options: { removals: false } }),
    'delete-drained delete-version',
  ],
])('%s', (_, state, lines) => {
  expect(linesFor(state)).toEqual(lines);
});

test.each([
  ['three at first', before(), 3],
  ['a batch once one has moved', before({ facts: results('moved') }), 20],
  ['only as many as may still fail', before({ facts: failed(1) }), 2],
  ['what perPass leaves', before({ worker: { moves: [rule({ perPass: 5 })] }, facts: results('moved') }), 4],
])('a write tries %s, and the ledger names them first', (_, state, length) => {
  const { action } = itemOf(state, 'move-runs');
  expect(action.runs).toHaveLength(length);
  expect(entryOf(state).moves).toMatchObject([{ from: 'v1', to: 'v2', trying: action.runs }]);
});

test.each([
  ['none', before(), ''],
  ['one', before({ facts: failed(1) }), 'current, move-failed'],
  [
    'one that the build’s record lacks',
    before({ facts: failed(1, { unnoted: true }) }),
    'current, move-note-failures note-failures, move-failed',
  ],
  ['one that Git accepts', before({ worker: { moves: [rule({ acceptFailures: 1 })] }, facts: failed(1) }), ''],
  ['three, with no run left to move', after(failed(3), forgotten), 'current, move-failed'],
  [
    'three, under another manager',
    before({ manager: 'them', facts: failed(3, { unnoted: true }) }),
    'current, move-failed',
  ],
  ['three, of a move that has left Git', after(failed(3), withdrawn), ''],
])('the failures of moved runs are reported on the new build: %s', (_, state, lines) => {
  expect(linesFor(state, 'v2')).toBe(lines || 'current');
});

test.each([
  ['three at first', failed(0), 3],
  ['fewer after a failure', failed(1, { passed: 1 }), 2],
  ['any number once more have passed than failed', failed(1, { passed: 2 }), undefined],
])('a write may pin, of the runs that can have no trial, %s', (_, facts, mayRisk) => {
  expect(itemOf(before({ facts }), 'move-runs').action.mayRisk).toBe(mayRisk);
});

test('only the runs of a type that the new build fails are held back', () => {
  const state = before({ facts: { ...typed, ...inARow({ v2: 4 }) } });
  expect(itemOf(state, 'move-runs').action.runs).toEqual([run('r3')]);
  expect(itemOf(state, 'move-waiting').message).toBe(
    'The move of its 3 workflows waits, because the last 4 order workflows to end on v2 failed. If v2 is not at fault, set acceptFailures: 4 on the move.',
  );
});

const clearSince = (age: number) => record({ pins: pins({ noneSince: ago(age) }) });
const onward = { from: 'v2', to: 'v3', pins: pins({ changedAt: ago(2 * HOUR) }) };

test.each([
  ['after one reading with no pins', [record()], true],
  ['after two readings close together', [clearSince(MINUTE / 2)], true],
  ['after two readings a minute apart', [clearSince(MINUTE)], false],
  ['while its runs may come back from a later move', [clearSince(MINUTE), onward], true],
])('whether a move’s record stays %s', (_, moves, stays) => {
  expect(entryOf(after(found(), { entry: { moves } })).moves?.some(({ from }) => from === 'v1') ?? false).toBe(stays);
});

test('refusals outlast a list that leaves their version out', () => {
  const moves = [{ from: 'v1', to: 'v2', refused: hashes(1) }];
  expect(entryOf(before({ versions: { v1: { pinned: 1 } }, entry: { moves } })).moves).toEqual(moves);
});

test('a retained worker’s pins outlast a NOT_FOUND', () => {
  const state = after({ deployment: { state: 'absent' } }, retained);
  expect(entryOf(state).moves).toEqual([record()]);
});

const quiet = (v1, worker = {}, facts = {}) =>
  before({ worker: { moves: undefined, ...worker }, versions: { v1 }, facts });
const draining = (age: number, more = {}) =>
  drained(age, { status: 'Draining', drainedAt: undefined, pinned: 2, replicas: 1, ...more });
const spent = drained(2 * DAY, { replicas: 1, scaler: true });
const suspend = { suspend: ['v1'] };

test.each([
  ['a suspended build with work', quiet(draining(2 * DAY), suspend), 'suspend scale 0'],
  ['its autoscaler goes first', quiet(draining(2 * DAY, { scaler: true }), suspend), 'suspend delete-object'],
  ['it stays at zero', quiet(draining(2 * DAY, { replicas: 0 }), suspend), 'suspended'],
  ['its activities do not hold it', quiet(drained(2 * DAY, { replicas: 1, busy: 1 }), suspend), 'suspend scale 0'],
  ['it has no record', quiet({ replicas: 1, pinned: 1 }, suspend), 'suspend scale 0'],
  ['it leaves the list', quiet(draining(2 * DAY, { replicas: 0 })), 'restore-replica scale 1'],
  ['a busy activity slot', quiet(drained(2 * DAY, { replicas: 1, busy: 1 })), 'activities-running'],
  ['a moved run’s activity', quiet(spent, {}, movedOff({ activities: 1 })), 'activities-running'],
  ['a run that has just come back', quiet(spent, {}, movedOff({ returned: 1 })), 'kept-for-move'],
  ['a run that only may come back', quiet(spent, {}, movedOff({ pins: 1 })), 'remove-scaler delete-object'],
  ['moved runs that cannot be read', quiet(spent, {}, { 'moved-off': DOWN }), 'unreadable'],
  ['no busy slot', quiet(drained(2 * DAY, { replicas: 1 })), 'scale-down scale 0'],
  [
    'heartbeats that cannot be read',
    quiet(drained(2 * DAY, { replicas: 1 }), {}, { 'busy-slots': DOWN }),
    'unreadable',
  ],
  [
    'a busy slot of a build with no record',
    { ...quiet({ replicas: 1, busy: 1 }), entry: { unregistered: [{ buildId: 'v1', since: ago(HOUR) }] } },
    'activities-running',
  ],
  ['a long drain', quiet(draining(15 * DAY)), 'draining-long'],
  ['a shorter limit', quiet(draining(2 * DAY), { sunset: { warnDrainingAfter: DAY } }), 'draining-long'],
  ['no limit', quiet(draining(15 * DAY), { sunset: { warnDrainingAfter: 0 } }), 'draining'],
])('%s', (_, state, lines) => {
  expect(linesFor(state)).toBe(lines);
});

test.each([
  [15 * DAY, undefined, 'draining-long'],
  [15 * DAY, 0, 'draining'],
  [2 * DAY, DAY, 'draining-long'],
])('a removed worker keeps its limit on draining: %$', (age, warnDrainingAfter, lines) => {
  expect(linesFor({ ...quiet(draining(age), { sunset: { warnDrainingAfter } }), removed: true })).toBe(lines);
});

test('a suspended Current keeps its pods', () => {
  expect(linesFor(before({ worker: { suspend: ['v2'] } }), 'v2')).toBe('suspend-refused');
});

test('a draining version says how many runs hold it, and how old the oldest is', () => {
  expect(itemOf(quiet(draining(2 * DAY), {}, { oldest: known(ago(3 * DAY)) }), 'draining')).toMatchObject({
    pinnedWorkflows: 2,
    message: 'It is kept, because 2 running workflows are pinned to it, and the oldest is 3 days old.',
  });
});

const onlyRamped = draining(HOUR, { lastCurrentAt: undefined });
const rolledBack = { v1: draining(HOUR), v2: current(DAY, { lastCurrentAt: ago(HOUR) }) };

test.each([
  ['a build that only ramped', quiet(onlyRamped), true],
  ['a build that was rolled back from', before({ ...withdrawn, versions: rolledBack }), true],
  ['a long drain', quiet(draining(15 * DAY)), true],
  ['a good build', quiet(draining(2 * DAY)), false],
  ['a good build on a server that forgets Currents', quiet(draining(2 * DAY, { lastCurrentAt: undefined })), false],
  ['a build that Git moves already', quiet(onlyRamped, { moves: [rule()] }), false],
])('whether the lines for a move are shown for %s', (_, state, isShown) => {
  const { message } = decide(state).items.find(({ reason }) => reason.startsWith('draining'));
  expect(message.endsWith('add this to worker orders: moves: [{from: "v1", to: current}]')).toBe(isShown);
});

test('a rejected build shows the lines that would move its runs', () => {
  const state = before({
    worker: { buildId: 'v3', moves: undefined, routing: routing({ gate: { workflowType: 'Smoke' } }) },
    versions: { v3: { ...onlyRamped, polled: 0 } },
    facts: { workflow: known({ status: 'failed', startedAt: ago(0) }) },
  });
  expect(decide(state).items.map(({ message }) => message)).toContainEqual(
    expect.stringContaining('commit another build, and add this to worker orders: moves: [{from: "v3", to: current}]'),
  );
});

test.each([
  ['prepare', 0, false],
  ['sync', 0, false],
  ['sync', 2 * MINUTE, true],
  ['sweep', 0, true],
])('while a new build has yet to start, a %s that began %i ms ago looks at moved runs: %s', (phase, age, looks) => {
  const options = { applying: true, pass: { phase, began: ago(age) } };
  const { reads } = decide(after(found('waiting'), { worker: { buildId: 'v3' }, options }));
  expect(reads.some(({ type }) => type === 'moved')).toBe(looks);
});

test('no run is moved on Temporal 1.29, and the plan names the server that a move needs', () => {
  const on = (release: string) => before({ facts: { 'server-version': known(release) } });
  expect(linesFor(on('1.29.1'))).toBe('draining, move-waiting');
  expect(itemOf(on('1.29.1'), 'move-waiting').message).toBe(
    'The move of its 30 workflows waits, because temporal.test:7233 runs Temporal 1.29.1, and moves need 1.30 or later.',
  );
  for (const release of ['1.30.0', '']) expect(linesFor(on(release))).toContain('move-runs');
});

import { expect, test } from 'vitest';
import { toPayload } from '../../../src/clients/temporal/payloads.js';
import { known } from '../../../src/core/facts.js';
import { ledgerKey } from '../../../src/core/ledger.js';
import { itemHealth } from '../../../src/engine/plan/health.js';
import { plan as planAll } from '../../../src/engine/plan/index.js';
import { decodeSchedule } from '../../../src/kinds/schedule/backend/messages.js';
import { gapOf } from '../../../src/kinds/schedule/plan/hand-over.js';
import { applyEdits, EMPTY_LEDGER } from '../../../src/stored/ledger.js';
import { offline, sync } from '../../commands/diff/packages.js';
import { intentOf, NOW, SERVER, US, withMarks } from '../namespace/planner.js';

const settings = { cron: ['0 2 * * *'], workflow: { type: 'Invoice', taskQueue: 'billing' } };
const place = { name: 'nightly', connection: 'default', temporalNamespace: 'shop' };
const declared = { ...place, ...settings };
const created = { ...place, server: SERVER, owner: US, identity: { id: 'first', acquired: 'created' } };
const live = (fields = {}) =>
  known(withMarks({ id: 'first', owner: US, settings, opaque: [], kept: [], running: [], ...fields }));
const ABSENT = { state: 'absent' };

function plan({ git = [], entries = [], intent = {}, schedule, onSummary = (_) => {}, ...options }) {
  const schedules = Object.fromEntries(entries.map((one) => [ledgerKey(one.server, 'shop', one.name), one]));
  const ledger = { ...EMPTY_LEDGER, schedules };
  function get(key: string) {
    const read = JSON.parse(key);
    if (read.type !== 'schedule') return known(read.type === 'schedule-list' ? [] : { isPolled: true });
    return typeof schedule === 'function' ? schedule(read) : schedule;
  }
  const { subjects } = planAll(intentOf({ schedules: git, ...intent }), { get }, ledger, NOW, {
    only: 'schedules',
    ...options,
  });
  for (const { summary } of subjects) onSummary(summary);
  const edited = applyEdits(
    ledger,
    subjects.flatMap(({ edits }) => edits),
  );
  return {
    reasons: subjects.flatMap(({ items }) => items.map(({ reason }) => reason.replace('schedule-', ''))),
    entries: Object.values(edited.schedules ?? {}),
  };
}

test('take-over-from takes a Schedule only from a package that matches', () => {
  const schedule = live({ owner: 'temporal-gitops/old/shop' });
  expect(plan({ git: [{ ...declared, takeOverFrom: '*/other/*' }], schedule }).reasons).toEqual(['mark', 'borrowed']);
  expect(plan({ git: [{ ...declared, takeOverFrom: '*/old/*' }], schedule }).reasons).toEqual(['adopt']);
});

test('one that was taken over is not deleted when it leaves its first package', () => {
  expect(plan({ entries: [created], schedule: live({ owner: 'other' }) })).toEqual({
    reasons: ['not-ours'],
    entries: [],
  });
});

test('one that was taken over stays so when an edit by hand drops the new mark', () => {
  const memo = { fields: { 'temporal-gitops.dev/owner': toPayload('creator') } };
  const {
    marks: { owner },
    isFirstMark,
  } = decodeSchedule({ memo, info: { createTime: { seconds: 1 } } });
  const [git, schedule] = [[declared], live({ owner, isFirstMark })];
  const entries = [{ ...created, identity: { id: 'first', acquired: 'adopted' } }];
  expect(plan({ git, entries, schedule }).reasons).toEqual(['mark']);
  expect(plan({ git, schedule }).reasons).toEqual(['borrowed']);
  expect(plan({ git, entries, schedule: live({ owner }) }).reasons).toEqual(['shared']);
  // The package that created it does not take its first mark for a return.
  const taken = plan({ git, entries: [created], schedule: live({ owner: 'other' }) }).entries;
  const first = live({ isFirstMark, policy: undefined });
  expect([
    plan({ git, entries: taken, schedule: first }).reasons,
    plan({ entries: taken, schedule: first }).reasons,
  ]).toEqual([['shared'], ['not-ours']]);
});

test('one that used up its limit is not created again at a new address', () => {
  const entries = [{ ...created, server: 'old.test:7233', limited: true }];
  expect(plan({ git: [declared], entries, schedule: ABSENT }).reasons).toEqual(['ended', 'connection-gone']);
});

test('a new address of its server neither deletes it nor forgets who created it', () => {
  const entries = [{ ...created, server: 'old.test:7233' }];
  expect(plan({ git: [declared], entries, schedule: ABSENT }).reasons).toEqual(['create', 'connection-gone']);
  const first = plan({ git: [declared], entries, schedule: live() });
  expect(first.reasons).toEqual(['in-sync']);
  expect(plan({ git: [declared], entries: first.entries, schedule: live() }).entries).toEqual([
    { ...created, job: expect.any(String) },
  ]);
});

test('one whose times have passed is not created again, and is an error only if it never existed', () => {
  const git = [{ ...declared, endAt: NOW - 1000 }];
  expect(plan({ git, entries: [created], schedule: ABSENT }).reasons).toEqual(['ended']);
  expect(plan({ git, schedule: ABSENT }).reasons).toEqual(['never-fires']);
});

test('a teardown deletes what we created, and leaves what we adopted or have no record of', () => {
  const tornDown = (...entries: object[]) =>
    plan({ git: [declared], entries, schedule: live(), teardown: true }).reasons;
  expect(tornDown(created)).toEqual(['delete']);
  expect(tornDown({ ...created, identity: { id: 'first', acquired: 'adopted' } })).toEqual(['return', 'retained']);
  expect(tornDown()).toEqual(['not-ours']);
});

test('one whose adoption never went through is not deleted, whatever its policy', () => {
  const [git, unmarked] = [[{ ...declared, policy: 'delete' }], live({ owner: undefined })];
  // This is what `prepare` stores, before a sync that then fails and is reverted.
  const { entries } = plan({ git, schedule: unmarked, removals: false });
  expect(plan({ entries, schedule: unmarked })).toEqual({ reasons: ['not-ours'], entries: [] });
  expect(plan({ git, entries, schedule: unmarked, teardown: true }).reasons).toEqual(['not-ours']);
  expect(plan({ entries, schedule: live() }).reasons).toEqual(['delete']);
  const marked = plan({ git, entries, schedule: live() }).entries;
  expect(plan({ entries: marked, schedule: unmarked }).reasons).toEqual(['not-ours']);
});

test.for([
  [{ endAt: NOW - 1000 }, true],
  [{ cron: ['0 2 * * * 2001'] }, true],
  [{ cron: ['0 2 * * * 2001', '0 3 * * *'] }, false],
  [{}, false],
])('a live one with %j has ended: %s', ([timing, hasEnded]) => {
  const { reasons } = plan({ git: [{ ...declared, ...timing }], entries: [created], schedule: live() });
  expect(reasons.includes('ended')).toBe(hasEnded);
});

test('one that used up a limit on its actions has ended, and is not created again without the limit', () => {
  const git = [declared];
  const { reasons, entries } = plan({ git, entries: [created], schedule: live({ remainingActions: 0 }) });
  expect(reasons).toEqual(['in-sync', 'ended']);
  expect(plan({ git, entries, schedule: ABSENT })).toMatchObject({ reasons: ['ended'], entries: [{ limited: true }] });
  const lifted = plan({ git, entries, schedule: live() }).entries;
  expect(plan({ git, entries: lifted, schedule: ABSENT }).reasons).toEqual(['create']);
});

test.for([
  ['that is to be created', [], ABSENT, true],
  ['that is another package’s', [], live({ owner: 'other' }), false],
  ['that has used up its actions', [{ ...created, limited: true }], ABSENT, false],
])('a report has the next times in Git only if they apply: one %s', ([, entries, schedule, isShown]) => {
  const shown = [];
  plan({ git: [declared], entries, schedule, onSummary: ({ next }) => shown.push(next !== undefined) });
  expect(shown).toEqual([isShown]);
});

test('namesakes that two servers created within a millisecond are told apart', () => {
  const idAt = (nanos: number) => decodeSchedule({ info: { createTime: { seconds: 1_800_000_000, nanos } } }).id;
  expect([1_000_100, 1_000_200].map(idAt)).toEqual([
    '2027-01-15T08:00:00.001000100Z',
    '2027-01-15T08:00:00.001000200Z',
  ]);
});

test('an offline diff knows that a workflow’s ID stays when it leaves Git, and that a pause does not', async () => {
  const side = (paused?: boolean, id?: string) => {
    const spec = { ...settings, temporalNamespace: 'shop', paused, workflow: { ...settings.workflow, id } };
    return [sync(), { ...sync(), kind: 'TemporalSchedule', spec }];
  };
  const { effects } = await offline(side(true, 'invoice'), side());
  expect(effects).toMatchObject([{ message: expect.stringMatching(/^Changes paused from true to false\. /) }]);
});

test('an offline diff shows the next times of a new Schedule', async () => {
  const spec = { ...settings, temporalNamespace: 'shop', cron: ['0 0 9 1 1 * 2099'], timeZone: 'Asia/Tokyo' };
  const { effects } = await offline([sync()], [sync(), { ...sync(), kind: 'TemporalSchedule', spec }]);
  expect(effects).toMatchObject([
    { message: 'It is added to Git. Next times, in Asia/Tokyo: 2099-01-01T09:00:00+09:00.' },
  ]);
});

test.for([
  ['Healthy', live()],
  ['Progressing', ABSENT],
  ['Degraded', live({ owner: 'other', settings: { ...settings, cron: ['@daily'] } })],
])('it makes the package %s', ([health, schedule]) => {
  const { reasons } = plan({ git: [declared], schedule });
  expect(reasons.map((reason) => itemHealth({ reason: `schedule-${reason}` }, false))).toEqual([health]);
});

test('another team’s job is refused, also once a failed sync with the annotation has recorded it', () => {
  const schedule = live({
    owner: undefined,
    settings: { ...settings, workflow: { type: 'Payroll', taskQueue: 'hr' } },
  });
  expect(plan({ git: [declared], schedule })).toEqual({ reasons: ['taken'], entries: [] });
  expect(plan({ git: [{ ...declared, takeOverFrom: '*' }], schedule }).reasons).toEqual(['adopt', 'update']);
  const { reasons, entries } = plan({ git: [{ ...declared, adopt: true }], schedule, removals: false });
  expect(reasons).toEqual(['adopt', 'update']);
  expect(plan({ git: [declared], entries, schedule })).toEqual({ reasons: ['taken'], entries: [] });
  expect(plan({ git: [declared], entries: [created], schedule }).reasons).toEqual(['mark', 'update']);
});

test('a renamed one goes although another’s create fails, and any other stays', () => {
  const git = [
    { ...declared, name: 'renamed' },
    { ...declared, name: 'late', endAt: NOW - 1000, cron: ['0 5 * * *'] },
  ];
  const entries = [created, { ...created, name: 'renamed' }];
  const oldOne = (cron: string) => {
    const schedule = ({ name }) =>
      name === 'late' ? ABSENT : live(name === 'nightly' ? { settings: { ...settings, cron: [cron] } } : {});
    return plan({ git, entries, schedule, applying: true }).reasons.at(-1);
  };
  expect([oldOne('0 2 * * *'), oldOne('0 9 * * *')]).toEqual(['delete', 'replacing']);
});

test('one on another server replaces it only if no create fails on its own', () => {
  const far = { name: 'far', hostPort: 'far.test:7233' };
  const intent = { connections: [...intentOf().connections, far] };
  const entries = [created, { ...created, name: 'copy', connection: 'far', server: far.hostPort }];
  const schedule = ({ name }) => (name === 'failing' ? ABSENT : live());
  const whileOneFailsOn = (connection: string) => {
    const git = [
      { ...declared, name: 'copy', connection: 'far' },
      { ...declared, name: 'failing', connection, endAt: NOW - 1000 },
    ];
    return plan({ git, entries, intent, schedule, applying: true }).reasons.at(-1);
  };
  expect([whileOneFailsOn('default'), whileOneFailsOn('far')]).toEqual(['replacing', 'delete']);
});

test('a renamed one is backfilled from the last time that fired, even if the next was due before its create', () => {
  const named = (fields) => live({ isInHandOver: true, changedAt: NOW, ...fields }).value;
  const gapAfter = (old) => gapOf(named({ createdAt: NOW }), [{ live: named({ createdAt: 0, ...old }) }]);
  expect(gapAfter({ firedAt: NOW - 2000 })).toEqual({ from: NOW - 1999, until: NOW });
  expect(gapAfter({ createdAt: NOW - 5000 }).from).toBe(NOW - 4999);
  expect(gapAfter({ firedAt: 1 }).from).toBe(NOW - 59_999);
});

test('the marks that 0.1.0 created it with count until they have been replaced, and not after', () => {
  const schedule = live({ isFirstMark: true, policy: undefined });
  expect(plan({ entries: [created], schedule }).reasons).toEqual(['delete']);
  const { entries } = plan({ git: [declared], entries: [created], schedule });
  expect(plan({ entries, schedule }).reasons).toEqual(['not-ours']);
});

test('a claim goes on after a rename, even on one that Git cannot put back', () => {
  const entries = [{ ...created, owner: undefined, claimed: true }];
  const schedule = live({ installation: 'lost.8c', irreplaceable: 'it has excluded times' });
  expect(plan({ entries, schedule, installation: 'rebuilt' }).reasons).toEqual(['claim', 'delay']);
});

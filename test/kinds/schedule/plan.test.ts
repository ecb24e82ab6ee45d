import { expect, test } from 'vitest';
import { ledgerKey } from '../../../src/core/ledger.js';
import { plan as planAll } from '../../../src/engine/plan/index.js';
import { applyEdits, EMPTY_LEDGER } from '../../../src/stored/ledger.js';
import { intentOf, NOW, SERVER, US } from '../namespace/planner.js';

const settings = { cron: ['0 2 * * *'], workflow: { type: 'Invoice', taskQueue: 'billing' } };
const place = { name: 'nightly', connection: 'default', temporalNamespace: 'shop' };
const declared = { ...place, ...settings };
const created = { ...place, server: SERVER, owner: US, identity: { id: 'first', acquired: 'created' } };
const known = (value: unknown) => ({ state: 'known', value });
const live = (fields = {}) => known({ id: 'first', owner: US, settings, opaque: [], exclusions: [], ...fields });
const ABSENT = { state: 'absent' };

function plan({ git = [], entries = [], schedule, ...options }) {
  const schedules = Object.fromEntries(entries.map((one) => [ledgerKey(one.server, 'shop', one.name), one]));
  const ledger = { ...EMPTY_LEDGER, schedules };
  const get = (key: string) => (JSON.parse(key).type === 'schedule' ? schedule : known({}));
  const { subjects } = planAll(intentOf({ schedules: git }), { get }, ledger, NOW, { only: 'schedules', ...options });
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
  expect(plan({ git: [{ ...declared, takeOverFrom: '*/other/*' }], schedule }).reasons).toEqual(['borrowed']);
  expect(plan({ git: [{ ...declared, takeOverFrom: '*/old/*' }], schedule }).reasons).toEqual(['adopt']);
});

test('one that was taken over is not deleted when it leaves its first package', () => {
  expect(plan({ entries: [created], schedule: live({ owner: 'other' }) })).toEqual({
    reasons: ['not-ours'],
    entries: [],
  });
});

test('a new address of its server neither deletes it nor forgets who created it', () => {
  const entries = [{ ...created, server: 'old.test:7233' }];
  expect(plan({ git: [declared], entries, schedule: ABSENT }).reasons).toEqual(['create', 'moving']);
  const first = plan({ git: [declared], entries, schedule: live() });
  expect(first.reasons).toEqual(['in-sync', 'retained']);
  expect(plan({ git: [declared], entries: first.entries, schedule: live() }).entries).toEqual([created]);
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
  expect(tornDown({ ...created, identity: { id: 'first', acquired: 'adopted' } })).toEqual(['retained']);
  expect(tornDown()).toEqual(['not-ours']);
});

// Several installations of one package, sweep by sweep, against one namespace whose marks and retention follow their writes.
import { describe, expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../../src/core/duration.js';
import { decodeTenure, encodeTenure } from '../../../src/core/tenure.js';
import { ledgerFromBase } from '../../../src/engine/plan/ledger-from-base.js';
import { marksInData, marksInTags, ownerMark, toData, toTags } from '../../../src/kinds/namespace/marks.js';
import { ABSENT, intentOf, NOW, plan, US } from './planner.js';

const declared = (fields = {}, name = 'shop') => ({
  ...{ name, backend: 'self-hosted', manager: 'temporal-gitops', connection: 'default' },
  ...{ deleteRunningWorkflows: false, spec: {}, ...fields },
});
const keeping = (days: number, fields = {}) => [declared({ spec: { retention: days * DAY }, ...fields })];

function server() {
  const world = { now: NOW, namespaces: {}, history: {}, fields: {} };
  function write({ type, namespace, marks, spec }) {
    const before = world.namespaces[namespace];
    if (type === 'delete-namespace') delete world.namespaces[namespace];
    else
      world.namespaces[namespace] = {
        spec: spec ?? before.spec,
        marks: marksInData({ ...toData(before?.marks ?? {}), ...marks }),
      };
  }
  const facts = {
    namespace: ({ namespace }) =>
      world.namespaces[namespace]
        ? { id: namespace, fullName: namespace, state: 'Active', ...world.namespaces[namespace], ...world.fields }
        : ABSENT,
    'namespace-history': () => world.history,
  };
  /** Gives the function that runs one pass of an installation, and gives its last reasons. */
  function install(installation: string, namespaceDeletion = { maxDeletes: 1 }) {
    const pass = (git) => {
      for (let step = 0; step < 20; step++) {
        const result = plan({
          git,
          entries: pass.entries,
          facts,
          installation,
          now: world.now,
          applying: true,
          intent: { namespaceDeletion },
        });
        pass.entries = result.entries;
        if (result.actions.length === 0) return result.reasons.filter((reason) => reason !== 'settling');
        write(result.actions[0]);
      }
      throw new Error('The pass does not end.');
    };
    pass.entries = [];
    return pass;
  }
  const holder = () => decodeTenure(world.namespaces.shop.marks.installation).holder.installation;
  return { world, install, holder, days: () => world.namespaces.shop.spec.retention / DAY };
}

test('an outage of Temporal does not hand a live holder’s namespace to its rival', () => {
  const { world, install, days } = server();
  const [production, staging] = [install('a'), install('b')];
  const both = () => [production(keeping(30)), staging(keeping(1))];
  both();
  both();
  world.now += HOUR;
  staging(keeping(1));
  world.now += 5 * MINUTE;
  expect([both(), days()]).toEqual([[['contested'], ['contested']], 30]);
});

/** Sweeps each installation with its Git every five minutes for an hour, and gives the last reasons. */
function anHour(world, ...sweeps: (() => string[])[]) {
  let reasons = [];
  for (let round = 0; round < 12; round++) {
    world.now += 5 * MINUTE;
    reasons = sweeps.flatMap((sweep) => sweep());
  }
  return reasons;
}

describe.each([
  ['another retention', 1],
  ['the same Git', 30],
])('beside a staging with %s', (_, stagingDays) => {
  test.for([
    ['before', true],
    ['after', false],
  ])('production regains its namespace when it loses its ledger %s staging has seen its answer', ([, isUnseen]) => {
    const { world, install, days, holder } = server();
    const [production, staging, rebuilt] = [install('a'), install('b'), install('c')];
    const inStaging = () => staging(keeping(stagingDays));
    anHour(world, () => production(keeping(30)), inStaging);
    if (isUnseen) production(keeping(30));
    rebuilt(keeping(30));
    anHour(world, inStaging, () => rebuilt(keeping(30)));
    expect([holder(), days()]).toEqual(['c', 30]);
  });
});

test('while production is gone no staging takes over, even with a new ledger, and a rebuilt production does', () => {
  const { world, install, days, holder } = server();
  const [production, staging, preview] = [install('a'), install('b'), install('p')];
  const inPreview = () => preview(keeping(2));
  anHour(
    world,
    () => production(keeping(30)),
    () => staging(keeping(1)),
    inPreview,
  );
  expect(anHour(world, () => staging(keeping(1)), inPreview)).toEqual(['contested', 'contested']);
  const [restaged, rebuilt] = [install('d'), install('c')];
  anHour(world, () => restaged(keeping(1, { policy: 'delete' })));
  anHour(world, () => restaged([]));
  expect([holder(), days()]).toEqual(['a', 30]);
  rebuilt(keeping(30));
  anHour(world, inPreview, () => rebuilt(keeping(40)));
  expect([holder(), days()]).toEqual(['c', 40]);
});

test('a staging that declares one thing alike gets nothing while production is gone, even with a new ledger', () => {
  const { world, install, holder } = server();
  const [production, staging, restaged] = [install('a'), install('b'), install('d')];
  const git = (other: string) => [...keeping(30), declared({}, other)];
  const inStaging = () => staging(git('sandbox'));
  anHour(world, () => production(git('billing')), inStaging);
  anHour(world, inStaging);
  anHour(world, () => restaged(git('sandbox')));
  expect(holder()).toBe('a');
});

test.for([1, 2])('production is rebuilt from a later commit, beside %i live environments', (count) => {
  const { world, install, holder, days } = server();
  const [production, rebuilt] = [install('a'), install('c')];
  const others = [install('b'), install('p')].slice(0, count).map((pass, index) => () => pass(keeping(index + 1)));
  anHour(world, () => production(keeping(30)), ...others);
  anHour(world, ...others);
  expect([holder(), rebuilt(keeping(40))]).toEqual(['a', ['claimed']]);
  anHour(world, ...others, () => rebuilt(keeping(40)));
  expect([holder(), days()]).toEqual(['c', 40]);
});

test('a migration needs no command, even with a commit that the old cluster never sees', () => {
  const { world, install, days } = server();
  const [old, next] = [install('a'), install('b')];
  anHour(
    world,
    () => old(keeping(30)),
    () => next(keeping(30)),
  );
  old(keeping(30));
  expect([anHour(world, () => next(keeping(40))), days()]).toEqual([['in-sync'], 40]);
});

test.for(['delete', 'retain'])('a holder with the policy %s that drops it lets the other one take over', (policy) => {
  const { world, install, days } = server();
  const [staging, production] = [install('a'), install('b')];
  const inProduction = () => production(keeping(30));
  anHour(world, () => staging(keeping(1, { policy })), inProduction);
  expect([anHour(world, () => staging([]), inProduction), days()]).toEqual([['in-sync'], 30]);
});

test('the longest tenure fits a tag in Cloud', () => {
  const holder = { installation: '0123456789ab', sweep: 28 * 365 * DAY, declares: 'abcd' };
  const text = encodeTenure({ holder, claim: { ...holder, at: NOW, stage: 'last-call', answeredAt: NOW } });
  expect(text).toMatch(/^[a-z0-9.-]{1,63}$/);
});

test('a newcomer with no policy keeps the retain of the installation that it replaces', () => {
  const { world, install } = server();
  install('a')(keeping(30, { policy: 'retain' }));
  const next = install('b');
  next(keeping(30));
  world.now += 16 * MINUTE;
  next(keeping(30));
  expect(next([])).toEqual(['retained']);
});

test('a third installation is told of the holder too', () => {
  const { world, install } = server();
  const all = ['a', 'b', 'c'].map((name) => install(name));
  const round = () => {
    world.now += 5 * MINUTE;
    return all.flatMap((pass) => pass(keeping(30)));
  };
  round();
  expect(round()).toEqual(['contested', 'contested', 'contested']);
});

test.for([
  ['is suspended', { state: 'Suspended' }, 30, 'unusable'],
  ['differs, and cannot be claimed', { markDenied: true }, 1, 'taken'],
  ['matches, and cannot be claimed', { markDenied: true }, 30, 'in-sync'],
])('a newcomer to a namespace that %s', ([, fields, days, reason]) => {
  const { world, install } = server();
  install('a')(keeping(30));
  world.fields = fields;
  expect(install('b')(keeping(days))).toEqual([reason]);
});

test('calling off absent outlasts the ledger', () => {
  const { world, install } = server();
  const shop = install('a', { maxDeletes: 1, deleteAfter: HOUR });
  shop([declared()]);
  const lastNight = shop.entries;
  expect([shop([declared({ absentId: 'shop' })]), shop([])]).toEqual([['delay'], ['retained']]);
  [shop.entries, world.now] = [lastNight, NOW + DAY];
  expect(shop([])).toEqual(['retained']);
});

test('two removals that were each allowed do not jam when their waits come to end together', () => {
  const { world, install } = server();
  const shop = install('a');
  shop([declared(), declared({}, 'mail')]);
  for (const git of [[declared()], [], []]) {
    [world.now, world.history] = [world.now + HOUR, { latest: world.now }];
    shop(git);
  }
  world.now += DAY;
  shop([]);
  expect(world.namespaces).toEqual({});
});

const cloud = { name: 'shop', backend: 'cloud', manager: 'temporal-gitops', deleteRunningWorkflows: true, spec: {} };
const unmarked = {
  id: '2026-01-01T00:00:00Z',
  fullName: 'shop.a1b2c',
  state: 'Active',
  marks: {},
  spec: {},
  searchAttributes: {},
};

test('with a key that may not write tags, a typo deletes nothing, and a diff does not hide the delete of our own', () => {
  const facts = { 'cloud-namespace': { ...unmarked, markDenied: true } };
  const { entries } = plan({ git: [{ ...cloud, policy: 'delete' }], facts, installation: 'b' });
  expect(plan({ entries, facts, installation: 'b' }).reasons).toEqual(['not-ours']);
  const assumed = Object.values(ledgerFromBase(intentOf({ namespaces: [cloud] })).namespaces);
  expect(plan({ entries: assumed, facts }).reasons).toEqual(['may-delete']);
});

test('borrowers never push the installation or the policy out of a namespace’s tags', () => {
  const marks = { owner: ownerMark('cloud', US), installation: 'a.8c', policy: 'retain.created' };
  const tags = Object.fromEntries([...'abcdefg'].map((key) => [key, 'x']));
  expect(toTags(marks, { ...tags, h: 'x', i: 'x' })).toEqual({});
  expect(marksInTags(toTags({ ...marks, borrowers: 'preview' }, tags))).toEqual(marks);
});

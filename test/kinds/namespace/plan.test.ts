import { describe, expect, test } from 'vitest';
import { DAY, HOUR } from '../../../src/core/duration.js';
import { ledgerFromBase } from '../../../src/engine/plan/ledger-from-base.js';
import { ABSENT, FAILED, intentOf, NOW, plan, SERVER, US, withMarks } from './planner.js';

const declared = (fields = {}) => ({
  name: 'shop',
  backend: 'self-hosted',
  manager: 'temporal-gitops',
  connection: 'default',
  deleteRunningWorkflows: false,
  spec: {},
  ...fields,
});
const live = (fields = {}) =>
  withMarks({
    fullName: 'shop',
    id: 'id-1',
    state: 'Active',
    owner: US,
    spec: { retention: DAY },
    ...fields,
  });
const entry = (fields = {}, acquired = 'created') => ({
  name: 'shop',
  server: SERVER,
  backend: 'self-hosted',
  connection: { name: 'default', hostPort: SERVER },
  identity: { id: 'id-1', fullName: 'shop', acquired },
  owner: US,
  activeAt: NOW - DAY,
  ...fields,
});
const pending = entry({ identity: undefined, owner: undefined, activeAt: undefined, creation: 'token' });
const there = { namespace: live() };
const lent = { namespace: live({ owner: 'them', borrowers: US }) };
const busy = { ...there, 'namespace-work': { runningWorkflows: 3, schedules: 1 } };
const deletesIn = ({ actions }) => actions.filter(({ type }) => type !== 'mark-namespace');
const operators = declared({ manager: 'temporal-operator', policy: 'delete' });
const moved = { connections: [{ name: 'default', hostPort: 'other.test:7233' }] };

describe('a declared namespace', () => {
  test.each([
    ['missing', { entries: [] }, ['create']],
    ['missing again', {}, ['create']],
    ['as declared', { facts: there }, ['in-sync']],
    ['unmarked', { entries: [], facts: { namespace: live({ owner: undefined }) } }, ['adopt']],
    ['another package’s', { entries: [], facts: { namespace: live({ owner: 'them' }) } }, ['mark', 'borrowed']],
    ['borrowed, with the ledger lost', { entries: [], facts: lent }, ['borrowed']],
    [
      'borrowed, with a shorter retention',
      { git: [declared({ spec: { retention: HOUR } })], facts: lent },
      ['borrowed'],
    ],
    [
      'borrowed, with a longer retention',
      { git: [declared({ spec: { retention: 2 * DAY } })], facts: lent },
      ['borrowed'],
    ],
    ['borrowed under 0.1.0', { facts: { namespace: live({ borrowedFrom: 'them' }) } }, ['mark', 'borrowed']],
    ['lent under 0.1.0', { facts: { namespace: live({ owner: 'them', borrowedFrom: US }) } }, ['mark']],
    [
      'lent, with another retention',
      { git: [declared({ spec: { retention: HOUR } })], facts: { namespace: live({ borrowers: 'them' }) } },
      ['update'],
    ],
    [
      'taken over',
      { entries: [], git: [declared({ takeOverFrom: 'th*' })], facts: { namespace: live({ owner: 'them' }) } },
      ['adopt'],
    ],
    ['taken over since', { facts: { namespace: live({ owner: 'them' }) } }, ['shared']],
    ['marked under our old identity', { intent: { identity: 'new' }, facts: there }, ['mark']],
    [
      'not ours to mark',
      { entries: [], facts: { namespace: live({ owner: undefined, markDenied: true }) } },
      ['in-sync'],
    ],
    ['another retention', { git: [declared({ spec: { retention: HOUR } })], facts: there }, ['update']],
    ['just created', { entries: [pending], facts: { namespace: live({ creation: 'token' }) } }, ['settling']],
    [
      'new and silent',
      { entries: [entry({ activeAt: NOW - 9000 })], facts: { ...there, 'namespace-work': ABSENT } },
      ['settling'],
    ],
    ['deprecated', { facts: { namespace: live({ state: 'Deprecated' }) } }, ['degraded']],
    ['set to Deleted', { facts: { namespace: live({ state: 'Deleted' }) } }, ['unusable']],
    ['unreadable', { facts: { namespace: FAILED } }, ['unreadable']],
    [
      'a retyped attribute, and a new one',
      {
        git: [declared({ spec: { searchAttributes: { A: 'Int', constructor: 'Bool' } } })],
        facts: { ...there, 'namespace-attributes': { A: 'Text' } },
      },
      ['update', 'conflict'],
    ],
    ['an operator’s, unreadable', { git: [operators], facts: { namespace: FAILED } }, ['operator']],
  ])('%s', (_, given, reasons) => {
    const input = { git: [declared()], entries: [entry()], ...given };
    const first = plan(input);
    expect(first.reasons).toEqual(reasons);
    const later = plan({ ...input, entries: first.entries, now: NOW + 1000 });
    expect([later.entries, later.actions]).toEqual([first.entries, first.actions]);
  });

  test.each([
    ['our create went through', [pending], live({ creation: 'token' }), 'created'],
    ['someone else came first', [pending], live({ owner: undefined }), 'adopted'],
    [
      'another installation with our identity came first',
      [pending],
      live({ creation: 'theirs', policy: undefined }),
      'adopted',
    ],
    ['the ledger was lost', [], live({ creation: 'token' }), 'created'],
    ['the ledger was lost, and the marks are of 0.1.0', [], live({ creation: 'token', policy: undefined }), 'adopted'],
    ['it was let go before this older ledger was restored', [entry()], live({ policy: 'retain.adopted' }), 'adopted'],
    ['ours was replaced', [entry()], live({ id: 'id-2', owner: undefined }), 'adopted'],
  ])('%s', (_, entries, namespace, acquired) => {
    expect(plan({ git: [declared()], entries, facts: { namespace } }).entries).toMatchObject([
      { identity: { id: namespace.id, acquired } },
    ]);
  });

  test('records retain, and stops the clock, even while the server is down', () => {
    const { entries } = plan({
      git: [declared({ policy: 'retain' })],
      entries: [entry({ leftAt: 1 })],
      facts: { namespace: FAILED },
    });
    expect(entries).toEqual([entry({ policy: 'retain' })]);
  });

  test('does not promise retain when the ledger may not have been given', () => {
    const { summaries, items } = plan({
      git: [declared()],
      facts: { namespace: live({ creation: 'token', policy: undefined }) },
    });
    expect(summaries[0].policy).toBeUndefined();
    expect(items[0].message).not.toContain('stays');
  });

  test.each([[declared()], [operators]])('counts its work, and does not warn of a removal', (namespace) => {
    const { summaries, items, actions } = plan({ git: [namespace], entries: [entry()], facts: busy });
    expect(summaries).toMatchObject([
      { manager: namespace.manager, state: 'Active', policy: 'delete', runningWorkflows: 3, schedules: 1 },
    ]);
    expect(items[0].message).not.toContain('history');
    expect(actions).toEqual([]);
  });

  test('keeps its history under a new address of the same server', () => {
    const { reasons, entries } = plan({ git: [declared()], intent: moved, entries: [entry()], facts: there });
    expect(reasons).toEqual(['in-sync']);
    expect(entries).toMatchObject([{ server: 'other.test:7233', identity: { acquired: 'created' } }]);
  });
});

describe('a namespace that is to go', () => {
  const both = {
    connections: [
      { name: 'default', hostPort: SERVER },
      { name: 'other', hostPort: 'other.test:7233' },
    ],
  };
  const elsewhere = (fact) => ({ namespace: ({ connection }) => (connection === 'other' ? fact : live()) });
  const worker = (connection) => [{ key: 'orders', connection, temporalNamespace: 'shop', sunset: {} }];
  const delayed = (deleteAfter) => ({ namespaceDeletion: { maxDeletes: 1, deleteAfter } });
  const letGo = { namespace: live({ policy: 'retain.adopted' }) };
  const leftAgo = (ago) => ({ namespace: live({ leftAt: NOW - ago }) });
  const absent = (absentId) => ({ git: [declared({ absentId })], entries: [] });

  test.each([
    ['created', {}, ['delete'], 1],
    ['created, retain', { entries: [entry({ policy: 'retain' })] }, ['return', 'retained'], 1],
    ['created, retain, and let go', { entries: [entry({ policy: 'retain' })], facts: letGo }, ['retained'], 0],
    ['let go, which this older ledger does not know', { facts: letGo }, ['retained'], 0],
    ['adopted', { entries: [entry({}, 'adopted')] }, ['return', 'retained'], 1],
    ['with the marks of 0.1.0', { facts: { namespace: live({ policy: undefined }) } }, ['delete'], 1],
    ['whose marks have gone', { facts: { namespace: live({ owner: undefined }) } }, ['not-ours'], 0],
    ['lent', { facts: { namespace: live({ borrowers: 'them', leftAt: NOW }) } }, ['lent'], 1],
    ['lent, in a teardown', { teardown: true, facts: { namespace: live({ borrowers: 'them' }) } }, ['not-ours'], 0],
    ['adopted, delete', { entries: [entry({ policy: 'delete' }, 'adopted')] }, ['delete'], 1],
    ['just found missing', { facts: {} }, ['missing'], 1],
    ['missing for two minutes', { entries: [entry({ missingSince: NOW - 120_000 })], facts: {} }, ['gone'], 0],
    ['deleted by us', { facts: { namespace: { ...ABSENT, deleted: true } } }, ['gone'], 0],
    ['never created', { entries: [{ ...pending, missingSince: NOW - DAY }], facts: {} }, ['gone'], 0],
    ['with a standalone activity', { facts: { ...there, 'namespace-activities': 1 } }, ['busy'], 1],
    ['whose deployments cannot be listed', { facts: { ...there, deployments: FAILED } }, ['busy'], 1],
    ['with a deployment that is listed but not found', { facts: { ...there, deployments: ['theirs'] } }, ['busy'], 1],
    [
      'borrowed, though the ledger does not say so',
      { facts: { namespace: live({ borrowedFrom: 'them' }) } },
      ['return', 'not-ours'],
      1,
    ],
    [
      'borrowed, without its connection',
      { entries: [entry({ borrowedFrom: 'them' })], intent: moved },
      ['borrowed'],
      1,
    ],
    [
      'created, but never seen',
      { entries: [pending], facts: { namespace: live({ creation: 'token' }) } },
      ['delete'],
      1,
    ],
    ['never created, and now someone’s', { entries: [{ ...pending, policy: 'delete' }] }, ['not-ours'], 0],
    ['a namesake', { facts: { namespace: live({ id: 'id-2' }) } }, ['not-ours'], 0],
    ['moved to another package', { facts: { namespace: live({ owner: 'them' }) } }, ['not-ours'], 0],
    ['handed to an operator', { git: [{ ...operators, connection: undefined }] }, ['operator'], 0],
    ['busy', { facts: busy }, ['busy'], 1],
    ['only a schedule', { facts: { ...there, 'namespace-work': { runningWorkflows: 0, schedules: 1 } } }, ['busy'], 1],
    ['uncountable', { facts: { ...there, 'namespace-work': FAILED } }, ['busy'], 1],
    ['unknown to the counter', { facts: { ...there, 'namespace-work': ABSENT } }, ['busy'], 1],
    ['busy, guard lifted', { entries: [entry({ deleteRunningWorkflows: true })], facts: busy }, ['delete'], 1],
    ['in an unknown state', { facts: { namespace: live({ state: 'Unknown' }) } }, ['state-unknown'], 1],
    ['unreadable', { facts: { namespace: FAILED } }, ['removal-unreadable'], 1],
    ['without its connection', { intent: moved }, ['connection-gone'], 1],
    ['with a renamed connection', { intent: { connections: [{ name: 'x', hostPort: SERVER }] } }, ['delete'], 1],
    ['used by a worker', { intent: { workers: worker('default') } }, ['in-use'], 1],
    ['used through another address', { intent: { ...both, workers: worker('other') } }, ['in-use'], 1],
    [
      'a worker on another server',
      { intent: { ...both, workers: worker('other') }, facts: elsewhere(live({ id: 'id-2' })) },
      ['delete'],
      1,
    ],
    ['declared at another address', { intent: both, git: [declared({ connection: 'other' })] }, ['in-sync'], 1],
    [
      'declared at one that is down',
      { intent: both, git: [declared({ connection: 'other' })], facts: elsewhere(FAILED) },
      ['unreadable', 'leaving', 'replacing'],
      1,
    ],
    ['within deleteAfter', { intent: delayed(HOUR), facts: leftAgo(0) }, ['delay'], 1],
    [
      'within deleteAfter, which only an older ledger has passed',
      { intent: delayed(HOUR), entries: [entry({ leftAt: NOW - DAY })] },
      ['leaving', 'delay'],
      1,
    ],
    ['past deleteAfter', { intent: delayed(HOUR), facts: leftAgo(HOUR) }, ['delete'], 1],
    ['a stale Job', { removals: false }, ['deferred'], 1],
    ['absent', absent('id-1'), ['delete'], 1],
    ['absent, and gone', { ...absent('id-1'), facts: {} }, ['gone'], 0],
    ['absent, another id', absent('id-0'), ['absent-refused'], 0],
    [
      'absent, someone else’s',
      { ...absent('id-1'), facts: { namespace: live({ owner: 'them' }) } },
      ['absent-refused'],
      1,
    ],
    ['absent, busy', { ...absent('id-1'), facts: busy }, ['busy'], 1],
    ['absent, a stale Job', { ...absent('id-1'), removals: false }, ['deferred'], 0],
    [
      'teardown',
      { teardown: true, git: [declared()], intent: { ...delayed(DAY), workers: worker('default') } },
      ['delete'],
      1,
    ],
    ['teardown, retain', { teardown: true, git: [declared({ policy: 'retain' })], facts: letGo }, ['retained'], 0],
    ['teardown, busy', { teardown: true, git: [declared()], facts: busy }, ['busy'], 1],
    ['teardown, never synced', { teardown: true, git: [declared({ policy: 'delete' })], entries: [] }, ['not-ours'], 0],
    ['teardown, missing', { teardown: true, git: [declared()], entries: [], facts: {} }, ['gone'], 0],
  ])('%s', (_, given, reasons, entries) => {
    const result = plan({ entries: [entry()], facts: there, ...given });
    expect(result.reasons).toEqual(reasons);
    expect(result.entries).toHaveLength(entries);
    expect(deletesIn(result)).toMatchObject(
      reasons.includes('delete') ? [{ type: 'delete-namespace', id: 'id-1' }] : [],
    );
  });

  test('a stale Job starts no clock', () => {
    expect(plan({ entries: [entry()], facts: there, removals: false }).entries).toEqual([entry()]);
  });

  test.each([[[]], [[entry({ policy: 'retain' })]]])('taking absent out of Git calls the delete off', (known) => {
    const { entries } = plan({ git: [declared({ absentId: 'id-1', policy: 'delete' })], entries: known, facts: busy });
    expect(plan({ entries, facts: there })).toMatchObject({
      reasons: ['return', 'retained'],
      actions: [{ marks: { 'temporal-gitops.dev/policy': 'retain.adopted' } }],
    });
  });

  describe('maxDeletes', () => {
    const three = (fields = (_name) => ({})) => ['a', 'b', 'c'].map((name) => entry({ name, ...fields(name) }));
    const limit = (maxDeletes, deleteAfter = 0) => ({ namespaceDeletion: { maxDeletes, deleteAfter } });
    const onlyA = (rest) => (read) => (read.namespace === 'a' ? live() : rest);

    test.each([
      ['three at once', {}, 0, 3],
      ['three allowed', { intent: limit(3) }, 3, 0],
      ['teardown', { teardown: true }, 3, 0],
      ['two are retained', { entries: three((name) => ({ policy: name === 'a' ? 'delete' : 'retain' })) }, 1, 0],
      ['two are gone', { facts: { namespace: onlyA({ ...ABSENT, deleted: true }) } }, 1, 0],
      ['two are only missing', { facts: { namespace: onlyA(ABSENT) } }, 0, 3],
      ['two are unreadable', { facts: { namespace: onlyA(FAILED) } }, 0, 3],
      ['all are busy', { facts: busy }, 0, 3],
      ['they will fall due together', { intent: limit(1, DAY) }, 0, 3],
      [
        'they left on different days',
        { intent: limit(1, 3 * DAY), entries: three((name) => ({ leftAt: NOW - { a: 3, b: 2, c: 1 }[name] * DAY })) },
        1,
        0,
      ],
    ])('%s', (_, given, deletes, failures) => {
      const result = plan({ entries: three(), facts: { namespace: live({ policy: undefined }) }, ...given });
      expect([deletesIn(result).length, result.reasons.filter((reason) => reason === 'too-many').length]).toEqual([
        deletes,
        failures,
      ]);
    });

    test('the loop of one counts the others, and starts no clock that would let it fall due alone', () => {
      const entries = three();
      const planned = plan({ entries, facts: there, only: `${SERVER}|${entries[0].name}|` });
      expect([planned.reasons, planned.entries.map(({ leftAt }) => leftAt)]).toEqual([
        ['too-many'],
        [undefined, undefined, undefined],
      ]);
    });
  });
});

test('the loop of a namespace in Git reads no other', () => {
  const asked = new Set();
  const namespace = (read) => asked.add(read.namespace) && ABSENT;
  const git = ['a', 'b', 'c'].map((name) => declared({ name }));
  expect(plan({ git, facts: { namespace }, only: `${SERVER}|b|` }).reasons).toEqual(['create']);
  expect([...asked]).toEqual(['b']);
});

describe('a diff', () => {
  const ours = { ...busy, namespace: live({ creation: 'token' }) };

  test.each([
    ['removed', declared(), { facts: ours }, ['may-delete', 'busy']],
    ['removed, retain', declared({ policy: 'retain' }), { facts: ours }, ['retained']],
    [
      'removed, not created by us',
      declared(),
      { facts: { ...busy, namespace: live({ policy: 'retain.adopted' }) } },
      ['retained'],
    ],
    ['an operator’s, removed', operators, { facts: busy }, ['may-delete']],
    ['kept', declared(), { git: [declared()], facts: ours }, ['in-sync']],
    ['at a new address', declared(), { git: [declared()], intent: moved, facts: ours }, ['in-sync']],
    ['the whole package', declared(), { git: [declared()], teardown: true, facts: ours }, ['may-delete', 'busy']],
  ])('%s', (_, before, given, reasons) => {
    const entries = Object.values(ledgerFromBase(intentOf({ namespaces: [before] })).namespaces);
    const result = plan({ entries, ...given });
    expect(result).toMatchObject({ reasons, actions: [], summaries: [{ runningWorkflows: 3 }] });
  });
});

describe('a namespace that goes with a controller’s resource, whose finalizer needs it', () => {
  const ref = { apiVersion: 'temporal.io/v1alpha1', kind: 'WorkerDeployment', name: 'orders' };
  const leaving = (fields = {}) => ({
    orders: {
      ...{ key: 'orders', server: SERVER, connection: 'default', temporalNamespace: 'shop', deploymentName: 'a/b' },
      ...{ actAs: [], takeOverFrom: [], follower: false, deletionPolicy: 'delete' },
      sunset: { scaledownDelay: 0, deleteDelay: 0, inactiveDelay: 0 },
      resource: { ...ref, connection: { ...ref, kind: 'Connection' } },
      ...fields,
    },
  });
  const resource = (fields = {}) => ({ ...there, resource: { uid: 'u', ours: true, ...fields } });
  const decide = (given) =>
    plan({ entries: [entry()], workers: leaving(), facts: resource(), cluster: true, ...given });
  const lifted = { entries: [entry({ deleteRunningWorkflows: true })], facts: { ...resource(), ...busy } };

  test.each([
    ['the worker is being retired', {}, 'in-use'],
    ['it is being torn down', { git: [declared()], teardown: true }, 'in-use'],
    ['the finalizer runs', { ...lifted, facts: resource({ terminating: true }) }, 'in-use'],
    ['the resource is unreadable', { facts: { ...there, resource: FAILED } }, 'in-use'],
    ['there is no cluster', { cluster: false }, 'in-use'],
    ['its address cannot be asked', { ...lifted, workers: leaving({ server: 'other.test:7233' }) }, 'in-use'],
    [
      'maxDeletes forbids it',
      { ...lifted, intent: { namespaceDeletion: { maxDeletes: 0, deleteAfter: 0 } } },
      'too-many',
    ],
  ])('deletes nothing while %s', (_, given, reason) => {
    expect(decide(given)).toMatchObject({ reasons: [reason], actions: [] });
  });

  test('deletes the resource first if running workflows may be lost', () => {
    expect(decide(lifted).actions).toEqual([
      { type: 'delete-object', destructive: true, object: { ...ref, uid: 'u' }, foreground: true },
    ]);
  });

  test.each([
    ['has gone', { facts: there }],
    ['is not ours', { facts: resource({ ours: false }) }],
    ['is retained', { workers: leaving({ deletionPolicy: 'retain' }) }],
    ['uses another namespace', { workers: leaving({ temporalNamespace: 'bank' }) }],
    [
      'uses another server',
      {
        workers: leaving({ server: 'other.test:7233' }),
        intent: {
          connections: [SERVER, 'other.test:7233'].map((hostPort, at) => ({
            name: at ? 'other' : 'default',
            hostPort,
          })),
        },
        facts: { ...resource(), namespace: ({ connection }) => live(connection === 'other' ? { id: 'id-2' } : {}) },
      },
    ],
  ])('does not wait for one that %s', (_, given) => {
    expect(decide(given).actions).toMatchObject([{ type: 'delete-namespace' }]);
  });
});

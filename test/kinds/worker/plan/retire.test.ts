import { describe, expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../../../src/core/duration.js';
import { known } from '../../../../src/core/facts.js';
import { ago, current, decide, drained, pods, routing, sunset } from './state.js';

const absent = { state: 'absent' };
const managed = { pods: pods() };
const controlled = {
  resource: { kind: 'WorkerDeployment', name: 'orders', connection: { kind: 'Connection', name: 'temporal' } },
};
const resource = (more = {}) => ({ resource: known({ ours: true, manual: true, ...more }) });
const running = (more = {}) => ({ v1: current(DAY, { replicas: 1, ...more }) });
const silent = { v1: current(DAY, { polled: undefined }) };
const unversioned = { queue: known({ pollers: [{ lastSeenAt: ago(0) }] }) };
const takenOver = { queue: known({ pollers: [], current: { deployment: 'shop/sales', buildId: 's1' } }) };

test.each([
  ['in mid-ramp', { versions: running(), ramp: { buildId: 'v2', percentage: 5 } }, 'retire-routing clear-ramp'],
  ['with our own pod polling', { worker: managed, versions: running() }, 'retire-routing unset-current'],
  ['with pinned work', { worker: managed, versions: running({ pinned: 1 }) }, 'retire-busy'],
  ['with a backlog', { worker: managed, versions: running({ backlog: 1 }) }, 'retire-busy'],
  ['with unpinned work', { worker: managed, versions: running(), facts: { unpinned: known(1) } }, 'retire-busy'],
  [
    'whose work unversioned workers take',
    { worker: managed, versions: running({ pinned: 1 }), facts: { unpinned: known(1), ...unversioned } },
    'retire-routing unset-current',
  ],
  [
    'whose work another deployment takes',
    { worker: managed, versions: running(), facts: { unpinned: known(1), ...takenOver } },
    'retire-routing park-current',
  ],
  ['with someone else’s pod polling', { versions: running() }, 'retire-polled'],
  ['unpolled for a minute', { versions: silent, entry: { pollerlessSince: ago(MINUTE) } }, 'retire-polled'],
  [
    'unpolled for two minutes',
    { versions: silent, entry: { pollerlessSince: ago(2 * MINUTE) } },
    'retire-routing unset-current',
  ],
  ['still draining', { versions: { v1: drained(HOUR) } }, 'retire-draining'],
  ['with no versions', {}, 'retire-deployment delete-deployment'],
  ['and is missing', { facts: { deployment: absent } }, 'missing'],
  ['and is gone', { facts: { deployment: absent }, entry: { missingSince: ago(2 * MINUTE) } }, 'retired'],
  ['and that we deleted', { facts: { deployment: { ...absent, deleted: true } } }, 'retired'],
  [
    'and is missing under its work',
    { facts: { deployment: absent, running: known(1) }, entry: { missingSince: 1 } },
    'missing',
  ],
  ['with no versions listed, but work counted', { facts: { running: known(1) } }, 'missing'],
  ['just now', { worker: managed, versions: running(), entry: { quietSince: undefined } }, 'retire-quiet'],
  [
    'whose last workflow closed lately',
    { worker: managed, versions: running(), facts: { 'last-closed': known(ago(MINUTE)) } },
    'retire-quiet',
  ],
  [
    'fed by a Schedule',
    { worker: managed, versions: running(), facts: { schedules: known([{ queue: 'orders' }]) } },
    'retire-fed',
  ],
  [
    'whose Schedules cannot be listed',
    { worker: managed, versions: running(), facts: { schedules: { state: 'failed' } } },
    'retire-fed',
  ],
  ['whose count answers NOT_FOUND', { worker: managed, versions: running(), facts: { unpinned: absent } }, 'missing'],
  [
    'and then got work',
    {
      worker: managed,
      versions: { v1: drained(0, { replicas: 1, polled: 0 }) },
      entry: { formerCurrent: 'v1' },
      facts: { unpinned: known(1) },
    },
    'v1 retire-undone set-current',
  ],
  [
    'and then got an activity task',
    {
      worker: managed,
      versions: { v1: drained(0, { replicas: 1, polled: 0 }) },
      entry: { formerCurrent: 'v1' },
      facts: { version: known([{ queue: 'mail', queueType: 'activity', backlog: 0 }]), backlog: known(1) },
    },
    'v1 retire-undone set-current',
  ],
  [
    'under the controller, with a version that dropped out of the list',
    { worker: controlled, entry: { builds: ['v1'] }, facts: resource() },
    'retire-draining',
  ],
  ['under another manager', { manager: 'other', versions: silent }, 'cleanup-held'],
  ['to be retained', { worker: { deletionPolicy: 'retain' }, versions: silent }, 'retained'],
  ['with its connection', { intent: { connections: [] }, versions: silent }, 'connection-gone'],
  ['in a sync that failed half-way', { options: { removals: false } }, 'removal-deferred'],
  ['as a follower', { worker: { ...managed, follower: true }, versions: running() }, 'retire-draining'],
  [
    'while the controller routes',
    { worker: controlled, versions: running(), facts: resource({ manual: false }) },
    'retire-routing pause-controller',
  ],
  [
    'with the controller’s pod polling',
    { worker: controlled, versions: running(), facts: resource() },
    'retire-routing unset-current',
  ],
  [
    'with work under the controller',
    { worker: controlled, versions: { v1: drained(2 * DAY, { pinned: 1 }) }, facts: resource() },
    'retire-draining',
  ],
  [
    'and drained under the controller',
    { worker: controlled, versions: { v1: drained(2 * DAY, { polled: 0 }) }, facts: resource() },
    'retire-resource delete-object',
  ],
  [
    'under the controller, a moment ago',
    { worker: controlled, entry: { leftAt: ago(MINUTE) }, facts: resource() },
    'retire-draining',
  ],
  ['for another package', { worker: controlled, versions: silent, facts: resource({ ours: false }) }, 'retained'],
])('a worker that left Git %s', (_, state, line) => {
  expect(
    decide({ removed: true, ...state, entry: { leftAt: ago(HOUR), quietSince: ago(HOUR), ...state.entry } }).lines[0],
  ).toBe(line);
});

test('an activity-only worker keeps its Current while tasks reach it', () => {
  const version = known([{ queue: 'mail', queueType: 'activity', backlog: 0, addRate: 0.1 }]);
  expect(decide({ removed: true, worker: managed, versions: running(), facts: { version } }).lines[0]).toBe(
    'retire-busy',
  );
});

test('an idle worker keeps its Current until the worker that may replace it has one', () => {
  const sales = { key: 'sales', connection: 'default', temporalNamespace: 'shop', deploymentName: 'shop/sales' };
  const workers = [{ ...sales, sunset, actAs: [], takeOverFrom: [], buildId: 'v1', routing: routing() }];
  const { lines } = decide({
    removed: true,
    worker: managed,
    versions: running(),
    intent: { workers },
    entry: { quietSince: 1 },
  });
  expect(lines).toEqual(['v1 awaiting-target', 'v1 target', 'unknown-deployment', 'retire-busy', 'v1 current']);
});

test('a controller resource that left Git while its worker stayed is reported until it is gone', () => {
  const state = { worker: managed, entry: { ...controlled, leftAt: ago(HOUR) } };
  expect(decide({ ...state, facts: resource() }).lines).toEqual(['resource-left-behind']);
  expect(decide({ ...state, facts: resource(), options: { teardown: true } }).lines).toEqual([
    'retire-resource delete-object',
  ]);
  expect(decide(state).subjects[0].edits[0].entry.resource).toBeUndefined();
});

test('a teardown waives the delays and keep, but not pinned work', () => {
  const versions = { v1: drained(0), v2: drained(0, { pinned: 1 }) };
  const { lines } = decide({ worker: { sunset: { keep: 5 } }, versions, options: { teardown: true } });
  expect(lines).toEqual(['retire-draining', 'v1 delete-drained delete-version', 'v2 pinned-work']);
});

const rule = { connection: 'default', temporalNamespace: 'shop', match: 'shop/*', after: 7 * DAY, actAs: [], sunset };
const old = { v1: current(8 * DAY, { polled: undefined }) };

test.each([
  ['was routed lately', { versions: silent }, ['orphan-recent']],
  [
    'the cluster names',
    { versions: old, facts: { claims: known([{ deploymentName: 'shop/orders' }]) } },
    ['orphan-claimed'],
  ],
  [
    'the cluster cannot be asked about',
    { versions: old, facts: { claims: { state: 'failed', error: 'forbidden' } } },
    ['orphan-claimed'],
  ],
  ['has no cluster to ask', { versions: old, options: { cluster: false } }, ['orphan-claimed']],
  ['is idle', { versions: old }, ['retire-quiet', 'v1 current']],
  ['matches no rule', { versions: old, intent: { orphans: [{ ...rule, match: 'shop/mail*' }] } }, []],
])('an orphan that %s', (_, state, lines) => {
  expect(decide({ worker: null, intent: { orphans: [rule] }, ...state }).lines).toEqual(lines);
});

describe('a removed worker with a Nexus queue', () => {
  const removed = (endpoints, { addRate = 0, quietSince = ago(DAY) } = {}) => {
    const queues = ['workflow', 'nexus'].map((queueType) => ({ queue: 'orders', queueType, backlog: 0, addRate }));
    const facts = { version: known(queues), 'nexus-endpoints': endpoints };
    return decide({ removed: true, worker: managed, versions: running(), entry: { quietSince }, facts }).items[0];
  };

  test.each([
    ['retires if its credentials may not list endpoints', known('denied'), {}, 'retire-routing'],
    ['stays while calls reach that queue', known('denied'), { addRate: 0.1 }, 'retire-busy'],
    ['stays while an endpoint targets it', known([{ name: 'pay', queue: 'orders' }]), {}, 'retire-fed'],
    ['stays if the list fails for another reason', { state: 'failed', error: 'down' }, {}, 'retire-fed'],
  ])('%s', (_, endpoints, more, reason) => {
    expect(removed(endpoints, more).reason).toBe(reason);
  });

  test('says during its wait that endpoints cannot be seen', () => {
    const [denied, listed] = [known('denied'), known([])].map((one) => removed(one, { quietSince: ago(MINUTE) }));
    expect(denied.message).toBe(
      `${listed.message} These credentials may not list Nexus endpoints, so check that none targets orders (nexus).`,
    );
  });
});

import { DAY, HOUR } from '../../../../src/core/duration.js';
import { listRows, planRow } from '../../../../src/engine/plan/by-row.js';
import { plan } from '../../../../src/engine/plan/index.js';
import { NO_SAMPLES } from '../../../../src/kinds/worker/analysis/cohorts.js';
import { applyEdits, EMPTY_LEDGER } from '../../../../src/stored/ledger.js';

export const NOW = Date.UTC(2026, 0, 15);
export const ago = (milliseconds: number) => NOW - milliseconds;

const SERVER = 'temporal.test:7233';
const place = { temporalNamespace: 'shop', deploymentName: 'shop/orders' };
export const sunset = {
  scaledownDelay: HOUR,
  deleteDelay: DAY,
  inactiveDelay: DAY,
  keep: 0,
  maxVersions: 100,
  headroom: 5,
};

export function routing(rollout = {}, rollback = {}) {
  return {
    rollout: { strategy: 'AllAtOnce', steps: [], attempt: 1, retiredQueues: [], ...rollout },
    rollback: { strategy: 'AllAtOnce', steps: [], ...rollback },
  };
}

export const pods = (set = {}) => ({ deployments: [{ source: 'orders', ...set }], migrate: false });

/** A version that was Current from `since` ago, and stopped `until` ago. */
export function drained(until: number, more = {}, since = until + HOUR) {
  const served = { createdAt: ago(since), firstActivatedAt: ago(since), lastCurrentAt: ago(since) };
  return { status: 'Drained', ...served, drainedAt: ago(until), deactivatedAt: ago(until), ...more };
}

export function current(since = HOUR, more = {}) {
  return {
    status: 'Current',
    createdAt: ago(since),
    firstActivatedAt: ago(since),
    lastCurrentAt: ago(since),
    polled: 0,
    ...more,
  };
}

export function inactive(age: number, more = {}) {
  return { status: 'Inactive', createdAt: ago(age), ...more };
}

export function figures(runs: number, failedWorkflows = 0, more = {}) {
  return { runs, behind: 0, failedWorkflows, failingTasks: 0, failingActivities: 0, sampled: 1, queued: 0, ...more };
}

export function samples(given = {}) {
  return { ...NO_SAMPLES, ...given };
}

export function intentOf(worker: object | null, more = {}) {
  const policy = { actAs: [], takeOverFrom: [], follower: false, deletionPolicy: 'delete' };
  const workers = worker
    ? [
        {
          key: 'orders',
          connection: 'default',
          ...place,
          ...policy,
          ...worker,
          sunset: { ...sunset, ...worker.sunset },
        },
      ]
    : [];
  const connections = [{ name: 'default', hostPort: SERVER }];
  return {
    name: 'shop',
    namespace: 'shop',
    identity: 'us',
    connections,
    workers,
    orphans: [],
    namespaces: [],
    namespaceDeletion: {},
    ...more,
  };
}

/**
 * Answers reads from a table of versions. Beside its record, a version may have `pinned`, `backlog`, `backlogAge`, `polled` (how long
 * ago), `replicas`, `ready`, `scaler` and `sleep`; with no `status` it has no record. `facts` overrides a kind of read.
 */
export function answer({ versions = {}, manager = 'us', ramp, rampAge = 0, facts = {} }, read) {
  if (read.type in facts) return typeof facts[read.type] === 'function' ? facts[read.type](read) : facts[read.type];
  if (read.deployment && read.deployment !== place.deploymentName) return { state: 'absent' };
  const builds = Object.entries(versions).map(([buildId, version]) => ({ buildId, ...version }));
  const records = builds.filter(({ status }) => status);
  const serving = records.find(({ status }) => status === 'Current');
  const build = (buildId) => ({ deployment: place.deploymentName, buildId });
  const copy = (buildId, kind, role, replicas = 0, readyReplicas = 0) => ({
    ...place,
    server: SERVER,
    source: versions[buildId].source ?? 'orders',
    name: `orders-${buildId}`,
    buildId,
    kind,
    role,
    sleep: role === 'scaler' ? versions[buildId].sleep : undefined,
    replicas,
    readyReplicas,
  });
  const { backlog = 0, backlogAge = 0 } = versions[read.buildId] ?? {};
  const values = {
    deployments: () => [place.deploymentName],
    deployment: () => ({
      createdAt: ago(30 * DAY),
      manager,
      current: serving?.buildId,
      currentChangedAt: serving?.lastCurrentAt,
      ramp,
      rampChangedAt: ramp && ago(rampAge),
      versions: records,
    }),
    version: () =>
      versions[read.buildId]?.status && [{ queue: 'orders', queueType: 'workflow', backlog, backlogAge, addRate: 0 }],
    pinned: () => versions[read.buildId]?.pinned ?? 0,
    unpinned: () => 0,
    probes: () => [],
    'busy-slots': () => versions[read.buildId]?.busy ?? 0,
    running: () => builds.reduce((sum, { pinned = 0 }) => sum + pinned, 0),
    'last-closed': () => 0,
    schedules: () => [],
    queue: () => ({
      current: serving && build(serving.buildId),
      pollers: builds
        .filter(({ polled }) => polled !== undefined)
        .map(({ buildId, polled }) => ({ build: build(buildId), lastSeenAt: ago(polled) })),
    }),
    copies: () =>
      builds.flatMap(({ buildId, replicas, ready = replicas, scaler }) => [
        ...(replicas === undefined ? [] : [copy(buildId, 'Deployment', 'pods', replicas, ready)]),
        ...(scaler ? [copy(buildId, 'HorizontalPodAutoscaler', 'scaler')] : []),
      ]),
    claims: () => [],
    notes: () => versions[read.buildId]?.status && (versions[read.buildId].notes ?? []),
    'pin-leads': () => [],
    'moved-off': () => ({ pins: 0, returned: 0, activities: 0 }),
    'failed-in-a-row': () => 0,
    'move-failures': () => ({ runs: [], unnoted: false }),
  };
  const value = values[read.type]?.();
  return value === undefined ? { state: 'absent' } : { state: 'known', value };
}

/** Plans `worker` against `state`. With `removed`, it is in the ledger and no longer in Git. */
export function decide({
  worker = {},
  removed = false,
  entry = {},
  intent = {},
  options = {},
  writing = false,
  now = NOW,
  edits: laterEdits = [],
  ...state
}) {
  const observed = { get: (key) => answer(state, JSON.parse(key)) };
  const first = worker && plan(intentOf(worker), observed, EMPTY_LEDGER, NOW, { cluster: true });
  const edits = first ? first.subjects[0].edits.map((edit) => ({ ...edit, entry: { ...edit.entry, ...entry } })) : [];
  const inputs = {
    intent: intentOf(removed ? null : worker, intent),
    observed,
    ledger: applyEdits(EMPTY_LEDGER, [...edits, ...laterEdits]),
    now,
    options: { cluster: true, ...options },
  };
  if (writing) return planRow({ ...inputs, writing }, listRows(inputs).rows[0]);
  const result = plan(inputs.intent, observed, inputs.ledger, now, inputs.options);
  const items = result.subjects.flatMap((subject) => subject.items);
  const line = ({ buildId, reason, action }) =>
    [buildId, reason, action?.type, action?.replicas ?? action?.percentage]
      .filter((part) => part !== undefined)
      .join(' ');
  return { ...result, items, lines: items.map(line) };
}

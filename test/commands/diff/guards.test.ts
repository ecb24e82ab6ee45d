import { describe, expect, test } from 'vitest';
import { formatDiff } from '../../../src/commands/diff/index.js';
import { controllerWorker, deployment, object, offline, sync, temporalNamespace } from './packages.js';

const step = (rampPercentage, pauseDuration, approval = undefined) => ({ rampPercentage, pauseDuration, approval });
const STEPS = [step(10, '1h'), step(50, '1h')];
const canary = (rollout = {}) => ({ rollout: { strategy: 'Progressive', steps: STEPS, ...rollout } });
const probe = (workflowType, more = {}) => ({ workflowType, ...more });
const sunset = (field, ...values) => values.map((value) => ({ sunset: { [field]: value } }));
const analysis = (fields) => [canary({ analysis: {} }), canary({ analysis: fields })];
const moves = (...rules) => rules.map((rule) => ({ moves: [{ from: 'v0', ...rule }] }));

const worker = (fields) => [
  sync({ workers: { orders: { temporalNamespace: 'shop', ...fields } } }),
  deployment('orders', 'orders:v1', { worker: 'orders' }),
];

function namespace({ retention, ...annotations }) {
  const named = Object.entries(annotations).map(([key, value]) => [`temporal-gitops.dev/${key}`, value]);
  const metadata = { name: 'shop', annotations: Object.fromEntries(named) };
  return [sync(), { ...temporalNamespace('shop'), metadata, spec: { retention } }];
}

const cloudNamespace = (spec, annotations) => ({
  ...object('Namespace', 'shop', {}, annotations),
  apiVersion: 'cloud.temporal.io/v1alpha1',
  spec: { replicas: [{ region: 'aws-us-east-1' }], retentionDays: 30, apiKeyAuth: { enabled: true }, ...spec },
});
const cloud = (spec) => [
  sync({ cloud: { hostPort: '127.0.0.1:1', apiKeySecretRef: { name: 'cloud', key: 'key' } } }),
  cloudNamespace(spec, { 'temporal-gitops.dev/managed': 'true', 'temporal-gitops.dev/connection': 'default' }),
];

function controlled(rollout) {
  const resource = controllerWorker('orders', 'orders:v1', 'shop');
  return [sync(), { ...resource, spec: { ...resource.spec, rollout } }];
}

const guardsOf = ({ effects }) =>
  effects.flatMap(({ guard }) => (guard ? `${guard.field}: ${guard.before} > ${guard.after}` : []));

test('leaving a group weakens a guard, and joining one does not', async () => {
  const grouped = (group) => {
    const member = { external: true, temporalNamespace: 'shop', buildId: 'v1', rollout: { group } };
    return [sync({ workers: { orders: member, mail: member } })];
  };
  expect(guardsOf(await offline(grouped('checkout'), grouped(null)))).toContain('rollout.group: checkout > unset');
  expect(guardsOf(await offline(grouped(null), grouped('checkout')))).toEqual([]);
});

/** Each row is what is weakened, then BASE and HEAD. The way back must not report the same field. */
function weakens(make, rows) {
  test.each(rows)('%s', async (expected, base, head, { bothWays = false } = {}) => {
    const result = await offline(make(base), make(head));
    expect(result.problems.filter(({ level }) => level === 'error')).toEqual([]);
    expect(guardsOf(result)).toEqual([expected]);
    expect(result.effects.find(({ guard }) => guard)).toMatchObject({ cause: 'change', level: 'warning' });
    expect(guardsOf(await offline(make(head), make(base)))).toHaveLength(bothWays ? 1 : 0);
  });
}

const BOTH_WAYS = { bothWays: true };
const OLD = 'rollout.steps: [10% for 1h, 50% for 1h] >';

describe('a worker', () => {
  weakens(worker, [
    [`${OLD} none`, canary(), {}],
    [`${OLD} [10% for 2h]`, canary(), canary({ steps: [step(10, '2h')] }), BOTH_WAYS],
    [`${OLD} [10% for 5m, 50% for 1h]`, canary(), canary({ steps: [step(10, '5m'), STEPS[1]] })],
    [`${OLD} [25% for 1h, 50% for 1h]`, canary(), canary({ steps: [step(25, '1h'), STEPS[1]] })],
    [
      'rollout.steps: [10% for 1h and until approved] > [10% for 1h]',
      canary({ steps: [step(10, '1h', true)] }),
      canary({ steps: [step(10, '1h')] }),
    ],
    [
      'rollout.approved: unset > v9',
      canary({ steps: [step(10, '1h', true)] }),
      canary({ steps: [step(10, '1h', true)], approved: 'v9' }),
    ],
    ['rollout.strategy: Manual > AllAtOnce', { rollout: { strategy: 'Manual' } }, {}],
    ['rollout.gate: Smoke > none', canary({ gate: probe('Smoke') }), canary()],
    ['rollout.gate: Smoke > Noop', canary({ gate: probe('Smoke') }), canary({ gate: probe('Noop') }), BOTH_WAYS],
    [
      'rollout.gate: Smoke > Smoke on one',
      canary({ gate: probe('Smoke') }),
      canary({ gate: probe('Smoke', { taskQueue: 'one' }) }),
    ],
    [
      'rollout.check: Slo > Slo with another input',
      canary({ check: probe('Slo', { input: 99 }) }),
      canary({ check: probe('Slo', { input: 9 }) }),
      BOTH_WAYS,
    ],
    ['rollout.check: Slo > none', canary({ check: probe('Slo') }), canary()],
    ['rollout.analysis: on > off', ...analysis(null)],
    ['rollout.analysis.bake: 10m > 0s', canary({ analysis: { bake: '10m' } }), canary({ analysis: {} })],
    ['rollout.analysis.minSamples: 20 > 1', ...analysis({ minSamples: 1 })],
    ['rollout.analysis.maxFailureIncrease: 5 > 50', ...analysis({ maxFailureIncrease: 50 })],
    ['rollout.analysis.maxSlowdown: 3 > 10', ...analysis({ maxSlowdown: 10 })],
    ['rollout.analysis.inconclusive: wait > proceed', ...analysis({ inconclusive: 'proceed' })],
    ['rollout.analysis.ignoreWorkflowTypes: [] > [Pay]', ...analysis({ ignoreWorkflowTypes: ['Pay'] })],
    ['rollout.attempt: 1 > 2', {}, { rollout: { attempt: 2 } }],
    ['rollout.retiredQueues: [] > [*]', {}, { rollout: { retiredQueues: ['*'] } }],
    [
      'rollback.steps: [10% for 1h, 50% for 1h] > none',
      { ...canary(), rollback: { strategy: 'SameAsRollout' } },
      canary(),
    ],
    ['rollback.maxVersionAge: 1h > 30d', ...['1h', '30d'].map((maxVersionAge) => ({ rollback: { maxVersionAge } }))],
    ['sunset.scaledownDelay: 1h > 0s', ...sunset('scaledownDelay', undefined, '0s')],
    ['sunset.deleteDelay: 1d > 1h', ...sunset('deleteDelay', undefined, '1h')],
    ['sunset.inactiveDelay: 1d > 1h', ...sunset('inactiveDelay', undefined, '1h')],
    ['sunset.keep: 1 > 0', ...sunset('keep', undefined, 0)],
    ['sunset.maxVersions: 100 > 10', ...sunset('maxVersions', undefined, 10)],
    ['sunset.headroom: 5 > 99', ...sunset('headroom', undefined, 99)],
    ['sunset.warnDrainingAfter: 14d > 0s', ...sunset('warnDrainingAfter', undefined, '0s')],
    ['moves[v0 to current]: unset > every type', {}, ...moves({})],
    ['moves[v0 to current].workflowTypes: [Pay] > every type', ...moves({ workflowTypes: ['Pay'] }, {})],
    ['moves[v0 to current].perPass: 100 > 900', ...moves({}, { perPass: 900 })],
    ['moves[v0 to current].proof: task > replay', ...moves({}, { proof: 'replay' })],
    ['suspend: [] > [v0]', {}, { suspend: ['v0'] }],
    ['actAs: [] > [*]', {}, { actAs: ['*'] }],
    ['takeOverFrom: [] > [*]', {}, { takeOverFrom: ['*'] }],
    ['migrate: true > false', { migrate: true }, {}],
    ['follower: true > false', { follower: true }, {}],
    ['deletionPolicy: retain > delete', { deletionPolicy: 'retain' }, {}],
  ]);

  test('that is renamed in the same commit is still compared', async () => {
    const result = await offline(worker(canary()), worker({ deploymentName: 'next' }));
    expect(guardsOf(result)).toEqual([`${OLD} none`]);
  });
});

describe('a worker that the controller routes', () => {
  weakens(controlled, [
    [`${OLD} none`, canary().rollout, { strategy: 'AllAtOnce' }],
    ['rollout.gate: Smoke > none', { strategy: 'AllAtOnce', gate: probe('Smoke') }, { strategy: 'AllAtOnce' }],
  ]);
});

describe('a worker that changes its sort', () => {
  const external = (fields) => [
    sync({ workers: { orders: { temporalNamespace: 'shop', external: true, ...fields } } }),
  ];
  const gated = canary({ gate: probe('Smoke') });
  const LOST = 'rollout: gate Smoke → 10% for 1h → 50% for 1h → Current > unset';

  test.each([
    ['a managed one that becomes external loses its rollout', worker(gated), external({}), [LOST]],
    ['so does an external one that drops its build', external({ buildId: 'v1', ...gated }), external({}), [LOST]],
    ['so does the controller’s', controlled(gated.rollout), external({}), [LOST]],
    ['the controller’s that becomes managed loses nothing', controlled(gated.rollout), worker(gated), []],
  ])('%s', async (_, base, head, expected) => {
    expect(guardsOf(await offline(base, head))).toEqual(expected);
  });
});

describe('a namespace', () => {
  const id = '00000000-0000-4000-8000-000000000000';
  weakens(namespace, [
    ['delete-running-workflows: false > true', {}, { 'delete-running-workflows': 'true' }],
    ['deletion-policy: retain > unset', { 'deletion-policy': 'retain' }, {}],
    ['deletion-policy: unset > delete', {}, { 'deletion-policy': 'delete' }],
    ['take-over-from: unset > *', {}, { 'take-over-from': '*' }],
    [`The id marked absent: unset > ${id}`, {}, { absent: 'true', id }],
    ['retention: 30d > 1d', { retention: '720h' }, { retention: '24h' }],
    ['retention: unset > 1d', {}, { retention: '24h' }],
  ]);
  const replicas = ['aws-us-east-1', 'aws-us-west-2'].map((region) => ({ region }));
  weakens(cloud, [
    ['retention: 30d > 1d', {}, { retentionDays: 1 }],
    ['lifecycle.enableDeleteProtection: true > unset', { lifecycle: { enableDeleteProtection: true } }, {}],
    ['replicas: [aws-us-east-1, aws-us-west-2] > [aws-us-east-1]', { replicas }, {}],
  ]);
  weakens((spec) => [sync(), cloudNamespace(spec)], [['retention: 30d > 7d', {}, { retentionDays: 7 }]]);
});

describe('the TemporalSync', () => {
  const orphans = (rule) => ({ orphans: [{ match: 'pr-*', temporalNamespace: 'shop', ...rule }] });
  const secured = { connections: { default: { hostPort: '127.0.0.1:1', tls: {} } } };
  weakens(
    (spec) => [sync(spec)],
    [
      ['dryRun: true > false', { dryRun: true }, {}],
      ['teardown: false > true', {}, { teardown: true }],
      ['identity: ours > theirs', { identity: 'ours' }, { identity: 'theirs' }, BOTH_WAYS],
      ['notifications: on > off', { notifications: [{ urlSecretRef: { name: 'chat', key: 'url' } }] }, {}],
      ['pushgateway: http://127.0.0.1:1 > unset', { pushgateway: 'http://127.0.0.1:1' }, {}],
      ['connections.default.tls: on > off', secured, {}],
      ['namespaces.maxDeletes: 1 > 50', {}, { namespaces: { maxDeletes: 50 } }],
      ['namespaces.deleteAfter: 1d > unset', { namespaces: { deleteAfter: '24h' } }, {}],
      ['orphans[pr-* in shop]: unset > after 7d', {}, orphans({})],
      ['orphans[pr-* in shop].after: 7d > 1h', orphans({}), orphans({ after: '1h' })],
    ],
  );
});

test('something new weakens a guard only by a permission that it brings', async () => {
  const ordinary = [
    ...worker(canary()),
    temporalNamespace('shop', 'delete'),
    controllerWorker('mail', 'mail:v1', 'shop'),
  ];
  expect(guardsOf(await offline([sync()], ordinary))).toEqual([]);
  expect(guardsOf(await offline([sync()], namespace({ 'take-over-from': '*' })))).toEqual([
    'take-over-from: unset > *',
  ]);
  expect(guardsOf(await offline([sync()], worker({ takeOverFrom: ['*'] })))).toEqual(['takeOverFrom: [] > [*]']);
});

test('a weakened guard has a section of its own and is in the headline, once for all who inherit it', async () => {
  const workers = Object.fromEntries([...'abcde'].map((key) => [key, {}]));
  const at = (keep) => [sync({ workers, defaults: { external: true, temporalNamespace: 'shop', sunset: { keep } } })];
  const result = await offline(at(3), at(0));
  expect(formatDiff(result, 'text')).toMatch(
    /Weakened guards\n {2}worker a in shop and 4 more +change \(!\) +sunset\.keep changes from 3 to 0\. .*\n\n/,
  );
  expect(formatDiff(result, 'markdown')).toMatch(/5 weakened guards.*### Weakened guards.*\(warning\)/s);
});

test('a name stays text in the headline and the tables', async () => {
  const gate = probe('@all **x** <b>|\u001b[2J');
  const result = await offline(worker({ buildId: 'v1' }), worker({ buildId: 'v2', rollout: { gate } }));
  expect(formatDiff(result, 'markdown').split('<details>')[0]).not.toMatch(/@all|\*\*x|<b>/);
  expect(formatDiff(result, 'text')).toContain('gate @all');
  expect(formatDiff(result, 'text')).not.toContain('\u001b');
});

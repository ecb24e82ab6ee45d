import { afterAll, expect, test } from 'vitest';
import { violations } from '../../report/schema.js';
import { cli, tempDir } from '../../support/cli.js';
import { startProxy } from '../../support/proxy.js';
import { startTemporal } from '../../support/temporal.js';
import { waitUntil } from '../../support/wait.js';
import { controllerWorker, deployment, stream, sync, temporalNamespace } from './packages.js';

const temporal = await startTemporal();
const proxy = await startProxy(temporal.address);
afterAll(async () => {
  await proxy.stop();
  await temporal.stop();
  expect(proxy.writes()).toEqual([]);
});

const NOW = { scaledownDelay: '0s', deleteDelay: '0s', keep: 0 };
const D = 'shop/orders';

function orders(ns, fields, spec = {}) {
  const workers = fields && { orders: { external: true, temporalNamespace: ns.name, ...fields } };
  return sync({ workers, ...spec }, proxy.address);
}

/** A side that is undefined does not exist. */
async function diff(base, head, ...flags) {
  const sides = Object.entries({ base, head }).filter(([, objects]) => objects);
  const cwd = tempDir(Object.fromEntries(sides.map(([side, objects]) => [`${side}/all.yaml`, stream(...objects)])));
  const run = (format) => cli(['diff', 'base', 'head', '--detailed-exitcode', '-o', format, ...flags], { cwd });
  const { code, stdout, stderr } = await run('json');
  expect(stdout, stderr).not.toBe('');
  const json = JSON.parse(stdout);
  expect(violations('diff.json', json)).toEqual([]);
  const effects = json.effects
    .filter(({ guard }) => !guard)
    .map((effect) => [effect.cause, effect.buildId ?? effect.name, effect.reason ?? effect.message].join(' '));
  return { code, json, effects, as: async (format) => (await run(format)).stdout };
}

async function drained() {
  const ns = await temporal.namespace();
  await ns.history(D, ['v1', 'v2']);
  await ns.waitUnpolled(D);
  return ns;
}

test.concurrent('tells what the change causes from what is due anyway', async () => {
  const ns = await drained();
  const [patient, eager] = [[orders(ns, {})], [orders(ns, { sunset: NOW })]];

  const caused = await diff(patient, eager);
  expect(caused).toMatchObject({ code: 2, effects: ['change v1 delete-drained'] });
  expect(caused.json.effects[0].irreversible).toBe(true);
  expect(violations('report.json', caused.json.plan)).toEqual([]);
  expect(await caused.as('markdown')).toMatch(
    /1 irreversible effect, 3 weakened guards.*### Cannot be undone.*`v1`.*### Weakened guards.*### Headroom.*2 of 100 versions/s,
  );

  expect(await diff(eager, eager)).toMatchObject({ code: 0, effects: ['due v1 delete-drained'] });
  expect((await diff(eager, patient)).effects).toEqual(['change v1 kept-recent']);
  expect((await diff([orders(ns, { sunset: NOW }, { dryRun: true })], eager)).effects).toEqual([
    'change v1 delete-drained',
  ]);
  expect((await diff(undefined, eager)).json).toMatchObject({
    package: 'added',
    effects: [{ cause: 'change' }],
    unseen: [],
  });
});

test.concurrent('a delay that moves is caused by the change, and says when', async () => {
  const ns = await drained();
  const { json } = await diff(
    ...['48h', '2h'].map((deleteDelay) => [orders(ns, { sunset: { keep: 0, deleteDelay } })]),
  );
  expect(json.effects).toMatchObject([
    { cause: 'change', reason: 'sunset-delay', irreversible: true },
    { guard: { field: 'sunset.deleteDelay', before: '2d', after: '2h' } },
  ]);
  expect((Date.parse(json.effects[0].until) - Date.now()) / 3_600_000).toBeCloseTo(3, 0);
});

test.concurrent('shows a rollout with its steps, and a rollback', async () => {
  const ns = await drained();
  const rollout = {
    strategy: 'Progressive',
    steps: [{ rampPercentage: 10, pauseDuration: '5m' }],
    gate: { workflowType: 'Smoke' },
  };
  const at = (buildId) => [orders(ns, { buildId, rollout })];
  expect((await diff(at('v2'), at('v3'))).effects).toContainEqual(
    expect.stringMatching(/^change orders Rollout from v2 to v3: gate Smoke → 10% for 5m → Current\. v2 then drains/),
  );
  expect((await diff(at('v2'), at('v1'))).effects).toContainEqual(
    expect.stringMatching(/^change orders Rollback from v2 to v1: Current, all at once/),
  );
});

const CANARY = { strategy: 'Progressive', steps: [{ rampPercentage: 10, pauseDuration: '1h' }] };

test.concurrent('a first build, or a renamed worker, is promised no steps, and apply takes none', async () => {
  const ns = await drained();
  const at = (deploymentName) => [orders(ns, { buildId: 'v2', deploymentName, rollout: CANARY })];
  const renamed = await diff(at(D), at('next'));
  expect(renamed.effects).toContainEqual(expect.stringMatching(/first build to serve: Current, all at once.*unless/));
  expect(JSON.stringify(renamed.json.effects)).not.toContain('10%');
  expect(await renamed.as('text')).toMatch(/orders \(shop\/orders\) in .* delete .*orders \(next\) in /s);

  const poller = await ns.poll('next', 'v2');
  await ns.waitForStatus('next', 'v2', 'Inactive');
  const cwd = tempDir({ 'all.yaml': stream(sync(at('next')[0].spec)).replace(proxy.address, temporal.address) });
  const { stdout } = await cli(['plan', '.'], { cwd });
  expect(stdout).toContain('rollout: Current, all at once');
  await cli(['apply', '.'], { cwd });
  await poller.stop();
  expect(await ns.versions('next')).toEqual({ v2: 'Current' });
});

test.concurrent('a new image is one effect, named in the headline, and the whole fits a screen', async () => {
  const ns = await drained();
  const at = (image, fields) => [
    orders(ns, { external: undefined, rollout: CANARY, ...fields }),
    deployment('orders', image, { worker: 'orders' }),
  ];
  const result = await diff(at('orders:v2', { buildId: 'v2' }), at('orders:v3'));
  expect(result.effects.filter((effect) => effect.startsWith('change'))).toHaveLength(1);
  const lines = (await result.as('text')).trim().split('\n');
  expect(lines.at(-1)).toMatch(
    /^Worker orders rolls out from v2 to v3-\w+: 10% for 1h → Current\. Merging has 1 effect/,
  );
  expect(lines.length).toBeLessThanOrEqual(36);
});

test.concurrent('in a renamed namespace, each row says which namespace it is in', async () => {
  const ns = await drained();
  const at = (name) => [orders({ name }, { buildId: 'v2' }), temporalNamespace(name, 'retain')];
  const result = await diff(at(ns.name), at(`${ns.name}-next`));
  const ofWorker = result.json.effects.filter(({ subject, headline }) => subject === 'worker' && headline);
  expect(ofWorker).toMatchObject([
    { temporalNamespace: ns.name, verdict: 'delete' },
    { temporalNamespace: `${ns.name}-next`, verdict: 'change' },
  ]);
  expect(await result.as('text')).toMatch(new RegExp(`orders in ${ns.name} .*orders in ${ns.name}-next `, 's'));
  expect(await result.as('markdown')).toContain(`worker \`orders\` in \`${ns.name}-next\``);
});

test.concurrent('neither a healthy plan nor an empty diff warns of what a removal would destroy', async () => {
  const ns = await temporal.namespace();
  const objects = [sync({}, temporal.address), temporalNamespace(ns.name, 'delete')];
  const cwd = tempDir({ 'all.yaml': stream(...objects) });
  expect(await cli(['apply', '.'], { cwd })).toMatchObject({ code: 0 });
  const [plan, empty] = [(await cli(['plan', '.'], { cwd })).stdout, await diff(objects, objects)];
  expect(plan).toContain('namespace-in-sync');
  expect(empty).toMatchObject({ code: 0, effects: [] });
  expect(plan + (await empty.as('text'))).not.toMatch(/destroy|history|deletes/);
});

test.concurrent('warns of a retention that is shorter than the server’s', async () => {
  const ns = await temporal.namespace();
  const none = [sync({}, proxy.address)];
  const metadata = { name: ns.name, annotations: { 'temporal-gitops.dev/take-over-from': '*' } };
  const keeping = (retention) => [...none, { ...temporalNamespace(ns.name), metadata, spec: { retention } }];
  const warnings = async (base, head) =>
    (await diff(base, head)).json.effects.filter(({ level, guard }) => level === 'warning' && !guard);
  const message = expect.stringContaining('from 1d on the server to 2h');
  expect(await warnings(none, keeping('2h'))).toMatchObject([{ cause: 'change', message }]);
  expect(await warnings(keeping('2h'), keeping('2h'))).toMatchObject([{ cause: 'due', message }]);
  expect(await warnings(none, keeping('48h'))).toEqual([]);
});

test.concurrent('says that the controller will roll out a new image', async () => {
  const ns = await drained();
  const at = (image) => [orders(ns), controllerWorker('orders', image, ns.name)];
  const { effects, json } = await diff(at('orders:v2'), at('orders:v3'));
  expect(effects).toContainEqual(expect.stringContaining('change orders The controller starts build v3-'));
  expect(json.unseen.join()).toContain('cluster was not read');
});

test.concurrent('fails where the sync would', async () => {
  const ns = await drained();
  await ns.setManager(D, 'someone-else');
  const held = await diff([orders(ns, { buildId: 'v2' })], [orders(ns, { buildId: 'v3' })]);
  expect(held.code).toBe(1);
  expect(held.effects).toContainEqual(expect.stringMatching(/^change .* rollout-held$/));
  expect(await held.as('text')).toMatch(/Would fail.*someone-else.*The sync would fail/s);
});

test.concurrent('does not say that a sync would fail, where it goes on or may go on', async () => {
  const failure = async (spec) => (await diff(undefined, [orders({ name: 'unmade' }, {}, spec)])).as('text');
  expect(await failure({})).toContain('The sync may fail.');
  expect(await failure({ dryRun: true })).toContain('The sweeps would fail.');
});

test.concurrent('another address of the same server removes nothing', async () => {
  const ns = await drained();
  const workers = { orders: { external: true, temporalNamespace: ns.name } };
  const at = (address) => [sync({ workers }, address), temporalNamespace(ns.name, 'delete')];
  const { code, json } = await diff(at(temporal.address), at(proxy.address));
  expect([code, json.effects.filter(({ irreversible, cause }) => irreversible && cause === 'change')]).toEqual([2, []]);
});

test.concurrent('a new identity hides no delete, and a follower’s removal is none', async () => {
  const ns = await drained();
  const apiVersion = sync().apiVersion;
  const workflow = { type: 'report', taskQueue: 'reports' };
  const spec = { temporalNamespace: ns.name, cron: ['0 0 0 1 1 * 2099'], workflow };
  const schedule = { apiVersion, kind: 'TemporalSchedule', metadata: { name: 'nightly' }, spec };
  const base = [sync({ identity: 'old' }, temporal.address), temporalNamespace(ns.name, 'delete'), schedule];
  expect((await cli(['apply', '.'], { cwd: tempDir({ 'all.yaml': stream(...base) }) })).code).toBe(0);
  const { effects } = await diff(base, [sync({ identity: 'new' }, temporal.address)]);
  expect(effects).toEqual(
    expect.arrayContaining([`change ${ns.name} namespace-may-delete`, 'change nightly schedule-delete']),
  );

  const followed = (fields) => [orders(ns, fields && { external: undefined, follower: true })];
  const { json } = await diff([...followed({}), deployment('orders', 'orders:v2', { worker: 'orders' })], followed());
  expect(json.effects.filter(({ irreversible }) => irreversible)).toEqual([]);
});

test.concurrent('fails, once, where Temporal cannot be read', async () => {
  const workers = Object.fromEntries(['a', 'b'].map((key) => [key, { external: true, temporalNamespace: 'shop' }]));
  const { code, json } = await diff(undefined, [sync({ workers })]);
  const { formatDiff } = await import('../../../src/commands/diff/index.js');
  expect(code).toBe(1);
  expect(formatDiff(json, 'text')).toMatch(/Would fail\n {2}worker a in shop and 1 more .*Temporal could not be read/s);
});

test.concurrent('puts a retired worker and a deleted namespace first, with the running workflows', async () => {
  const ns = await drained();
  await ns.startPinned(D, 'v2');
  await waitUntil(
    'the workflow is counted',
    async () => (await ns.client.workflow.count('ExecutionStatus="Running"')).count > 0,
  );
  // As a sync of BASE leaves it. A namespace that never had the mark is not deleted.
  const data = { 'temporal-gitops.dev/owner': 'temporal-gitops/shop/shop' };
  await ns.service.updateNamespace({ namespace: ns.name, updateInfo: { data } });
  const base = [orders(ns, {}), temporalNamespace(ns.name, 'delete')];

  const { json, effects } = await diff(base, [orders(ns), temporalNamespace(`${ns.name}-next`)]);
  expect(json.effects.slice(0, 3)).toMatchObject([
    {
      subject: 'namespace',
      irreversible: true,
      cause: 'change',
      message: expect.stringContaining('1 running workflow'),
    },
    { subject: 'namespace', reason: 'namespace-busy' },
    { subject: 'worker', irreversible: true, cause: 'change', message: expect.stringContaining('It is retired') },
  ]);
  expect(effects).toContain(`change ${ns.name}-next namespace-create`);
  expect(json.unseen.join()).toContain('The ledger was not read');

  const retained = await diff(
    [orders(ns, { deletionPolicy: 'retain' }), temporalNamespace(ns.name, 'retain')],
    [orders(ns)],
  );
  expect(retained.effects).toEqual([`change ${ns.name} namespace-retained`, 'change orders retained']);
});

test.concurrent('a package that goes is torn down only if it asked to be', async () => {
  const ns = await drained();
  const left = await diff([orders(ns, {})], undefined);
  expect(left).toMatchObject({ code: 2, effects: [], json: { package: 'removed' } });
  expect(left.json.unseen.join()).toContain('cleans up nothing');
  const torn = await diff([orders(ns, {}, { teardown: true })], undefined);
  expect(torn.effects[0]).toContain('change orders It is retired');
});

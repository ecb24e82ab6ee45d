import { afterAll, describe, expect, test } from 'vitest';
import { cli, run, tempDir } from '../support/cli.js';
import { NO_DELAYS, ORDERS, Repo, TAKE_OVER, temporalSync } from '../support/package.js';
import { missing } from '../support/programs.js';
import { startProxy } from '../support/proxy.js';
import { startTemporal, waitUntil } from '../support/temporal.js';
import { startWorker } from '../support/worker.js';

const temporal = await startTemporal({
  dynamicConfig: { 'matching.maxVersionsInDeployment': 6 },
});
afterAll(() => temporal.stop());

async function withHistory(...builds: string[]) {
  const ns = await temporal.namespace();
  await ns.history(ORDERS, builds);
  await ns.waitUnpolled(ORDERS);
  return ns;
}

describe.concurrent('pruning', () => {
  test('a version stays while its workflow is open, then drains and is deleted', async () => {
    const ns = await temporal.namespace();
    const repo = new Repo(ns);
    const v1 = await startWorker(ns, { deployment: ORDERS, buildId: 'v1' });
    await repo.commit({ orders: { buildId: 'v1' } }).sync();
    const workflow = await ns.client.workflow.start('pinnedWait', { workflowId: 'open', taskQueue: ORDERS });
    const pinned = `TemporalWorkerDeploymentVersion = '${ORDERS}:v1'`;
    await waitUntil('the first task', async () => (await ns.client.workflow.count(pinned)).count);

    const v2 = await startWorker(ns, { deployment: ORDERS, buildId: 'v2' });
    expect((await repo.commit({ orders: { buildId: 'v2' } }).sync()).actions).toEqual(['set-current v2']);
    expect((await repo.sweep()).reasons).toMatchObject({ v1: 'draining', v2: 'current' });

    await workflow.signal('finish');
    expect(await workflow.result()).toMatchObject({ buildId: 'v1' });
    await ns.waitForStatus(ORDERS, 'v1', 'Drained');
    expect(await repo.sweep()).toMatchObject({ code: 0, report: { outcome: 'waiting' }, reasons: { v1: 'pollers' } });

    await v1.stop();
    await ns.waitUnpolled(ORDERS, 'v1');
    expect(await repo.sweep()).toMatchObject({ code: 0, report: { outcome: 'done' }, actions: ['delete-version v1'] });
    expect(await ns.describeVersion(ORDERS, 'v1')).toBeUndefined();
    await v2.stop();
  });

  test('work pinned by override keeps a Drained and an Inactive version, which the server would delete', async () => {
    const ns = await withHistory('v1', 'v2', 'v3');
    await ns.register(ORDERS, 'idle');
    await ns.waitUnpolled(ORDERS);
    await Promise.all([ns.startPinned(ORDERS, 'v1'), ns.startPinned(ORDERS, 'idle')]);

    const { reasons, actions } = await new Repo(ns).commit({ orders: {} }).sweep();
    expect(reasons).toMatchObject({ v1: 'pinned-work', idle: 'pinned-work' });
    expect(actions).toEqual(['delete-version v2']);

    const deploymentVersion = { deploymentName: ORDERS, buildId: 'v1' };
    await ns.service.deleteWorkerDeploymentVersion({ namespace: ns.name, deploymentVersion, identity: 'test' });
    expect(await ns.versions(ORDERS)).toEqual({ v3: 'Current', idle: 'Inactive' });
  });

  test('work pinned after the plan, while other versions are deleted, still keeps its version', async () => {
    const ns = await withHistory('v1', 'v2', 'v3');
    const proxy = await startProxy(ns.address);
    proxy.inject({ on: 'DeleteWorkerDeploymentVersion', fault: () => ns.startPinned(ORDERS, 'v2').then(() => {}) });
    const { reasons, actions } = await new Repo({ ...ns, address: proxy.address }).commit({ orders: {} }).sweep();
    expect({ actions, v2: reasons.v2 }).toEqual({ actions: ['delete-version v1'], v2: 'pinned-work' });
    await proxy.stop();
  });

  test('a build that was never promoted goes after inactiveDelay, and the target never', async () => {
    const ns = await withHistory('v1');
    for (const build of ['v2', 'v3']) await ns.register(ORDERS, build);
    await ns.waitUnpolled(ORDERS);
    const repo = new Repo(ns);
    const orders = { buildId: 'v3', rollout: { strategy: 'Manual' } };
    repo.commit({ orders: { ...orders, sunset: { inactiveDelay: '1h' } } });
    expect((await repo.sweep()).reasons.v2).toBe('inactive-delay');
    await repo.commit({ orders }).sweep();
    expect(await ns.versions(ORDERS)).toEqual({ v1: 'Current', v3: 'Inactive' });
  });

  test('a version that was created but never polled goes too', async () => {
    const ns = await withHistory('v1');
    const deploymentVersion = { deploymentName: ORDERS, buildId: 'made' };
    await ns.service.createWorkerDeploymentVersion({
      namespace: ns.name,
      deploymentVersion,
      identity: 'test',
      requestId: 'one',
    });
    await ns.waitForStatus(ORDERS, 'made', 'Created');
    expect((await new Repo(ns).commit({ orders: {} }).sweep()).actions).toEqual(['delete-version made']);
  });

  test('keep spares the most recently Current, but not a build that was rolled back from', async () => {
    const ns = await withHistory('v1', 'v2', 'v3', 'v4', 'v5', 'v1', 'v6');
    await new Repo(ns).commit({ orders: { sunset: { keep: 3 } } }).sweep();
    expect(Object.keys(await ns.versions(ORDERS)).sort()).toEqual(['v1', 'v3', 'v4', 'v6']);
  });

  test('at the cap, prepare makes room for the new build, or names what holds each slot', async ({ expect }) => {
    const ns = await withHistory('v1', 'v2', 'v3', 'v4', 'v5', 'v6');
    const held = await Promise.all(['v1', 'v2', 'v3', 'v4', 'v5'].map((build) => ns.startPinned(ORDERS, build)));
    const sunset = { deleteDelay: '24h', keep: 1, maxVersions: 6, headroom: 0 };
    const repo = new Repo(ns).commit({ orders: { buildId: 'v7', sunset, ...TAKE_OVER } });
    const full = await repo.sweep('--phase', 'prepare');
    expect(full.code).toBe(1);
    expect(full.item('cap-full').message).toMatch(/v1 \(pinned-work\).*v5 \(pinned-work\), v6 \(current\)/);

    // A worker takes the ended runs' tasks off the backlog.
    for (const build of ['v2', 'v3']) {
      const worker = await startWorker(ns, { deployment: ORDERS, buildId: build });
      const workflow = held[Number(build[1]) - 1];
      await workflow.signal('finish');
      await workflow.result();
      await worker.stop();
    }
    await ns.waitUnpolled(ORDERS);
    await expect.poll(async () => (await repo.plan()).reasons.v2).toBe('delete-for-headroom');
    const prepared = await repo.sweep('--phase', 'prepare');
    expect(prepared).toMatchObject({ code: 0, actions: ['delete-version v2'] });
    await ns.register(ORDERS, 'v7');
    expect(Object.keys(await ns.versions(ORDERS)).sort()).toEqual(['v1', 'v3', 'v4', 'v5', 'v6', 'v7']);
  });

  test('another manager is a hold that only warns, unless actAs matches it', async () => {
    const ns = await withHistory('v1', 'v2');
    await ns.setManager(ORDERS, 'ops/alice');
    const repo = new Repo(ns);
    const held = await repo.commit({ orders: {} }).sweep();
    expect(held).toMatchObject({ code: 0, actions: [] });
    expect(held.item('cleanup-held')).toMatchObject({ level: 'warning', buildId: 'v1' });
    expect((await repo.commit({ orders: { actAs: ['ops/*'] } }).sweep()).actions).toEqual(['delete-version v1']);
    expect((await ns.routing(ORDERS)).manager).toBe('ops/alice');
  });

  test('plan and a dry run write nothing, and --detailed-exitcode tells that changes are pending', async () => {
    const ns = await withHistory('v1', 'v2');
    const proxy = await startProxy(ns.address);
    const repo = new Repo({ ...ns, address: proxy.address });
    expect(await repo.commit({ orders: {} }).plan('--detailed-exitcode')).toMatchObject({
      code: 2,
      reasons: { v1: 'delete-drained' },
    });
    const dry = await repo.commit({ orders: { buildId: 'v2' } }, { dryRun: true }).sync();
    expect(dry).toMatchObject({ code: 0, report: { dryRun: true, outcome: 'pending' }, actions: [] });
    expect(proxy.writes()).toEqual([]);
    expect((await run('test', ['-e', repo.ledger])).code).toBe(1);
    await proxy.stop();
  });

  test('bad input gives one clear error, exits 1 and changes nothing', async () => {
    const ns = await withHistory('v1', 'v2');
    const cases = [
      [temporalSync({ ...ns, name: 'shpo' }, { orders: {}, mail: {} }), /namespace "shpo" does not exist/g],
      [temporalSync(ns, { orders: { sunset: { deleteDelay: 'a day' } } }), /sync\.yaml:\d+.*sunset\.deleteDelay/g],
      [temporalSync(ns, { orders: { sunset: { kep: 1 } } }), /Did you mean.*keep/gi],
    ] as const;
    for (const [sync, error] of cases) {
      const { code, stdout, stderr } = await cli(['apply', tempDir({ 'sync.yaml': JSON.stringify(sync, null, 1) })]);
      expect(code).toBe(1);
      expect((stdout + stderr).match(error), stdout + stderr).toHaveLength(1);
      expect(stderr).not.toMatch(/\n\s+at /);
    }
    expect(await ns.versions(ORDERS)).toEqual({ v1: 'Drained', v2: 'Current' });
  });

  test('a controller’s worker is pruned under its identity, and builds of the image in Git are spared', async () => {
    const ns = await withHistory('v1-aaaa', 'v2-bbbb', 'v2-cccc');
    await ns.setManager(ORDERS, 'temporal-worker-controller/system/1234');
    const apiVersion = 'temporal.io/v1alpha1';
    const template = { spec: { containers: [{ name: 'worker', image: 'example.com/worker:v2' }] } };
    const workerOptions = { connectionRef: { name: 'temporal' }, temporalNamespace: ns.name };
    const { scaledownDelay, deleteDelay } = NO_DELAYS;
    const spec = {
      template,
      workerOptions,
      rollout: { strategy: 'AllAtOnce' },
      sunset: { scaledownDelay, deleteDelay },
    };
    const documents = [
      temporalSync(ns, {}, { connections: {}, defaults: {} }),
      { apiVersion, kind: 'Connection', metadata: { name: 'temporal' }, spec: { hostPort: ns.address } },
      { apiVersion, kind: 'WorkerDeployment', metadata: { name: 'orders' }, spec },
    ];
    const { code, stderr } = await cli(['apply', '-'], {
      stdin: documents.map((one) => JSON.stringify(one)).join('\n---\n'),
    });
    expect(code, stderr).toBe(0);
    expect(await ns.versions(ORDERS)).toEqual({ 'v2-bbbb': 'Drained', 'v2-cccc': 'Current' });
    expect((await ns.routing(ORDERS)).manager).toBe('temporal-worker-controller/system/1234');
  });

  test.skipIf(missing('kpt'))(
    'kpt fn render shows the plan and emits the Jobs, and apply deletes what it showed',
    async () => {
      const ns = await withHistory('v1', 'v2');
      const pipeline = { mutators: ['version-workers', 'emit-hooks'], validators: ['check-plan'] };
      const steps = Object.entries(pipeline).map(([list, names]) => [
        list,
        names.map((name) => ({ exec: `temporal-gitops fn ${name}` })),
      ]);
      const kptfile = {
        apiVersion: 'kpt.dev/v1',
        kind: 'Kptfile',
        metadata: { name: 'shop' },
        pipeline: Object.fromEntries(steps),
      };
      const { stringify } = await import('yaml');
      const path = tempDir({ Kptfile: stringify(kptfile), 'sync.yaml': stringify(temporalSync(ns, { orders: {} })) });
      const rendered = await run('kpt', ['fn', 'render', '--allow-exec', '--truncate-output=false', path]);
      expect(rendered.code, rendered.stderr).toBe(0);
      expect(rendered.stderr).toMatch(/v1.*no pinned work and no pollers/);
      expect((await run('grep', ['-rl', '^kind: Job', path])).stdout).not.toBe('');
      expect((await cli(['apply', path])).code).toBe(0);
      expect(await ns.versions(ORDERS)).toEqual({ v2: 'Current' });
    },
  );
});

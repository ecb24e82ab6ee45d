import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { NO_DELAYS, ORDERS, Repo, TAKE_OVER } from '../support/package.js';
import { NOT_FOUND, proxyFor } from '../support/proxy.js';
import { startTemporal, waitUntil } from '../support/temporal.js';

const temporal = await startTemporal({
  dynamicConfig: {
    // A workflow is deleted only once the server has stored that its last tasks are done.
    'history.transferProcessorUpdateAckInterval': '1s',
    'history.visibilityProcessorUpdateAckInterval': '1s',
  },
});
afterAll(() => temporal.stop());

/** A namespace in which the builds were Current in turn, and a package that reaches it through a proxy. */
async function setUp(context, ...builds: string[]) {
  const ns = await temporal.namespace();
  await ns.history(ORDERS, builds.slice(0, 1));
  for (const build of builds.slice(1)) await ns.history(ORDERS, [build]);
  for (const build of new Set(builds)) if (build !== builds.at(-1)) await ns.waitForStatus(ORDERS, build, 'Drained');
  await ns.waitUnpolled(ORDERS);
  const proxy = await proxyFor(context, ns.address);
  return { ns, proxy, repo: new Repo({ ...ns, address: proxy.address }) };
}

const summaryOf = (answer, buildId: string) =>
  answer.workerDeploymentInfo.versionSummaries.find((one) => one.deploymentVersion.buildId === buildId);

/** One code point of each of Unicode's general categories, but for surrogates, which are not text. */
function oneOfEachCategory(seed: number): string[] {
  const categories = 'Lu Ll Lt Lm Lo Mn Mc Me Nd Nl No Pc Pd Ps Pe Pi Pf Po Sm Sc Sk So Zs Zl Zp Cc Cf Co Cn'.split(
    ' ',
  );
  const all = Array.from({ length: 0x20000 }, (_, point) => String.fromCodePoint(point));
  return categories.map((category) => {
    const pattern = new RegExp(`^\\p{${category}}$`, 'u');
    // The server refuses these in a name.
    const members = all.filter((one) => pattern.test(one) && !'.:\0'.includes(one));
    return members[fc.sample(fc.nat(members.length - 1), { seed, numRuns: 1 })[0]];
  });
}

describe.concurrent('a version that is needed', () => {
  test('is kept if its build ID ends in a line feed, though Temporal counts no run on it', async () => {
    const ns = await temporal.namespace();
    await ns.register(ORDERS, 'v1\n');
    await ns.waitUnpolled(ORDERS);
    const run = await ns.startPinned(ORDERS, 'v1\n');
    await ns.history(ORDERS, ['v2']);
    expect((await ns.client.workflow.count(`TemporalWorkerDeploymentVersion = '${ORDERS}:v1\n'`)).count).toBe(0);
    const { actions, item } = await new Repo(ns).commit({ orders: {} }).sweep();
    expect([actions, item('unknown-state').buildId]).toEqual([[], 'v1\n']);
    expect((await run.describe()).status.name).toBe('RUNNING');
  });

  test('is never deleted under a pinned run, whatever characters its names hold', async () => {
    const ns = await temporal.namespace();
    const characters = [...oneOfEachCategory(11), ...'\n\r\t\b\x1a\ufffd"\'\\%_` 😀'];
    // A deployment with such a name cannot be declared in Git, so the ledger has each as removed.
    const versions = [
      ...characters.map((one, index) => ({ deployment: `build-${index % 8}`, buildId: `a${one}b${one}` })),
      ...characters.map((one) => ({ deployment: `a${one}b${one}`, buildId: 'v1' })),
    ];
    const deployments = [...new Set(versions.map(({ deployment }) => deployment))];
    const queueOf = (deployment: string) => ({ taskQueue: `queue-${deployments.indexOf(deployment)}` });
    for (let start = 0; start < versions.length; start += 8) {
      const batch = versions.slice(start, start + 8);
      await Promise.all(batch.map(({ deployment, buildId }) => ns.register(deployment, buildId, queueOf(deployment))));
    }
    for (const deployment of deployments) await ns.waitUnpolled(deployment);
    // A delayed start puts no task in the backlog, so only the count can keep the version.
    for (const { deployment, buildId } of versions)
      await ns.startPinned(deployment, buildId, { ...queueOf(deployment), startDelay: '1h' });
    await ns.register('build-0', 'unused', { taskQueue: 'unused' });
    await ns.waitUnpolled('build-0');

    const repo = new Repo(ns).commit({});
    repo.rememberRemoved(deployments);
    const { actions, report } = await repo.sweep();
    expect(actions).toEqual(['delete-version unused']);
    const items = report.workers.flatMap(({ items }) => items).filter(({ buildId }) => buildId);
    expect(items).toHaveLength(versions.length);
    expect(new Set(items.map(({ reason }) => reason))).toEqual(new Set(['pinned-work', 'unknown-state']));
    expect(items.find(({ buildId }) => buildId === 'a😀b😀').reason).toBe('pinned-work');
  });

  test('is kept if its count answers NOT_FOUND', async (context) => {
    const { proxy, repo } = await setUp(context, 'v1', 'v2');
    proxy.inject({ on: 'CountWorkflowExecutions', fault: NOT_FOUND, times: Number.POSITIVE_INFINITY });
    expect(await repo.commit({ orders: {} }).sweep()).toMatchObject({ actions: [], reasons: { v1: 'missing' } });
  });

  test('is kept, with a warning, while a queue still routes to it, until Git retires the queue', async (context) => {
    const { proxy, repo } = await setUp(context, 'v1', 'v2');
    proxy.rewrite('DescribeTaskQueue', ({ versioningInfo }) => {
      if (versioningInfo?.currentDeploymentVersion) versioningInfo.currentDeploymentVersion.buildId = 'v1';
    });
    proxy.rewrite('DescribeWorkerDeployment', ({ workerDeploymentInfo }) => {
      workerDeploymentInfo.routingConfig.currentVersionChangedTime.seconds -= 86_400;
    });
    const stuck = await repo.commit({ orders: {} }).sweep();
    expect(stuck).toMatchObject({ code: 0, actions: [] });
    expect(stuck.item('still-routed')).toMatchObject({ buildId: 'v1', level: 'warning' });
    const retired = { buildId: 'v2', rollout: { retiredQueues: [ORDERS] } };
    expect((await repo.commit({ orders: retired }).sweep()).actions).toContain('delete-version v1');
  });

  test('for a rollback is the last good one, and not the build that was reverted', async (context) => {
    const { ns, repo } = await setUp(context, 'v1', 'v2', 'bad', 'v2');
    const { actions, reasons } = await repo.commit({ orders: { sunset: { keep: 1 } } }).sweep();
    expect([actions, reasons.v1]).toEqual([['delete-version bad'], 'kept-recent']);
    expect(await ns.versions(ORDERS)).toEqual({ v1: 'Drained', v2: 'Current' });
  });

  test('for a rollback is found on a server that forgets when a version was Current', async (context) => {
    const { ns, proxy, repo } = await setUp(context, 'v1', 'v2', 'v3');
    proxy.rewrite('DescribeWorkerDeployment', ({ workerDeploymentInfo }) => {
      for (const summary of workerDeploymentInfo.versionSummaries) summary.lastCurrentTime = null;
    });
    const sunset = { keep: 1 };
    expect(await repo.commit({ orders: { sunset } }).sweep()).toMatchObject({
      actions: ['delete-version v1'],
      reasons: { v2: 'kept-recent' },
    });
    const poller = await ns.poll(ORDERS, 'v2');
    const { report } = await repo
      .commit({ orders: { sunset, buildId: 'v2', rollout: { gate: { workflowType: 'gate' } } } })
      .sync();
    poller.stop();
    expect(report.actions).toContainEqual(expect.objectContaining({ reason: 'rollback', buildId: 'v2' }));

    proxy.rewrite('GetSystemInfo', (answer) => Object.assign(answer, { serverVersion: '1.28.1' }));
    expect((await repo.plan()).item('server-too-old').message).toMatch(/Temporal 1\.28\.1.*1\.29 or later/);
  });
});

describe.concurrent('a version that Temporal has half lost', () => {
  test('is pruned once its own record says Drained, though the list says Draining for good', async (context) => {
    const { proxy, repo } = await setUp(context, 'v1', 'v2');
    proxy.rewrite('DescribeWorkerDeployment', (answer) =>
      Object.assign(summaryOf(answer, 'v1') ?? {}, { status: 4, drainageInfo: { status: 1 } }),
    );
    expect((await repo.commit({ orders: {} }).sweep()).actions).toEqual(['delete-version v1']);
  });

  test('is named, and fills the cap, when its record is closed and when it is gone', async (context) => {
    const { ns, repo } = await setUp(context, 'v1', 'v2');
    const request = {
      namespace: ns.name,
      workflowExecution: { workflowId: `temporal-sys-worker-deployment-version:${ORDERS}:v1` },
    };
    repo.commit({ orders: { buildId: 'v3', ...TAKE_OVER, sunset: { ...NO_DELAYS, maxVersions: 2, headroom: 0 } } });
    await ns.service.terminateWorkflowExecution(request);
    const closed = await repo.sweep('--phase', 'prepare');
    // A busy server may not even describe a closed record in time.
    const heldBy = expect.stringMatching(/v1 \((write-failed|unreadable)\)/);
    expect([closed.code, closed.item('cap-full').message]).toEqual([1, heldBy]);

    await ns.service.deleteWorkflowExecution(request);
    await waitUntil('the record to go', async () => !(await ns.describeVersion(ORDERS, 'v1')));
    const gone = await repo.sweep('--phase', 'prepare');
    expect([gone.code, gone.item('cap-full').message]).toEqual([1, expect.stringContaining('v1 (ghost-version)')]);
    const later = await repo.commit({ orders: {} }).sweep();
    expect(later).toMatchObject({ code: 0, actions: [] });
    expect(later.item('ghost-version').message).toContain('upgrade the server');
  });
});

import { afterAll, test } from 'vitest';
import { NO_DELAYS, ORDERS, Repo } from '../../support/package.js';
import { startProxy } from '../../support/proxy.js';
import { startTemporal } from '../../support/temporal.js';

const temporal = await startTemporal();
afterAll(() => temporal.stop());

const STATUS = { Draining: [4, 1], Drained: [5, 2] };

test('a gate’s run that makes its version Draining, as on Temporal 1.32, holds nothing', async (context) => {
  const { expect, onTestFinished } = context;
  const [ns, proxy] = await Promise.all([temporal.namespace(), startProxy(temporal.address)]);
  onTestFinished(() => proxy.stop());
  const repo = new Repo({ name: ns.name, address: proxy.address });
  const commit = (buildId: string, delays = {}) => {
    const sunset = { ...NO_DELAYS, scaledownDelay: '1h', ...delays };
    return repo.commit({ orders: { buildId, sunset, rollout: { gate: { workflowType: 'gate' } } } });
  };
  const pollers = await Promise.all(['v1', 'v2'].map((buildId) => ns.poll(ORDERS, buildId)));
  onTestFinished(() => pollers.map((poller) => poller.stop()));
  await ns.setCurrent(ORDERS, 'v1');
  expect((await commit('v2').sweep()).actions).toContain('start-workflow v2');
  const listed = () => ns.client.workflow.count("ExecutionStatus = 'Running'").then(({ count }) => count);
  await expect.poll(listed).toBe(1);

  let shown: keyof typeof STATUS | undefined = 'Draining';
  proxy.rewrite('DescribeWorkerDeployment', ({ workerDeploymentInfo: { versionSummaries } }) => {
    const v2 = versionSummaries.find(({ deploymentVersion }) => deploymentVersion.buildId === 'v2');
    if (!v2 || !shown) return;
    const [status, drainage] = STATUS[shown];
    Object.assign(v2, { status, drainageInfo: { status: drainage, lastChangedTime: v2.createTime } });
  });
  const running = await repo.plan();
  expect([running.reasons.v2, running.item('target').message]).toEqual(['probe-running', 'It is the build in Git.']);

  const reverted = await commit('v1', { inactiveDelay: '1h' }).sweep();
  expect(reverted.actions).toEqual(['end-probe v2']);
  expect(reverted.stdout).not.toContain('moves:');
  await expect.poll(listed).toBe(0);
  expect((await repo.plan()).reasons.v2).toBe('inactive-delay');
  // Temporal refuses to delete a version that it calls Draining.
  expect(await commit('v1').sweep()).toMatchObject({ code: 0, actions: [], reasons: { v2: 'draining' } });
  shown = 'Drained';
  expect((await repo.plan()).reasons.v2).toMatch(/^(pollers|delete-inactive)$/);

  shown = undefined;
  expect((await commit('v2').plan()).reasons.v2).toBe('start-probe');
});

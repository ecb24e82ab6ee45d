import { afterAll, describe, expect, test } from 'vitest';
import { ORDERS, Repo } from '../support/package.js';
import { startProxy } from '../support/proxy.js';
import { IS_FULL_SIZE } from '../support/size.js';
import { startTemporal, waitUntil } from '../support/temporal.js';

const DELETE = 'DeleteWorkerDeploymentVersion';
const temporal = await startTemporal();
afterAll(() => temporal.stop());

async function behindProxy(...builds: string[]) {
  const ns = await temporal.namespace();
  await ns.history(ORDERS, builds);
  await ns.waitUnpolled(ORDERS);
  const proxy = await startProxy(ns.address);
  return { ns, proxy, repo: new Repo({ ...ns, address: proxy.address }).commit({ orders: {} }) };
}

describe.concurrent('a pass against a server that misbehaves', () => {
  test('deletes that are cut or time out, before or after they took effect, finish in the same pass', async () => {
    const { ns, proxy, repo } = await behindProxy('v1', 'v2', 'v3', 'v4', 'v5');
    const faults = [
      ['cut', 'before'],
      ['cut', 'after'],
      ['hang', 'before'],
      ['hang', 'after'],
    ] as const;
    const rules = faults.map(([fault, when], index) =>
      proxy.inject({
        on: ({ method, request }) => method === DELETE && request.deploymentVersion.buildId === `v${index + 1}`,
        fault,
        when,
      }),
    );
    const { code, report } = await repo.run(['apply'], [], { TEMPORAL_GITOPS_CALL_TIMEOUT: '3s' });
    expect({ code, outcome: report.outcome }).toEqual({ code: 0, outcome: 'done' });
    expect(rules.map(({ hits }) => hits)).toEqual([1, 1, 1, 1]);
    expect(await ns.versions(ORDERS)).toEqual({ v5: 'Current' });
    expect(proxy.writes().some(({ request }) => request.skipDrainage)).toBe(false);
    await proxy.stop();
  });

  test('a delete that fails for ever is reported, stops no other, and only warns in a sync', async () => {
    const { ns, proxy, repo } = await behindProxy('v1', 'v2', 'v3');
    const on = ({ method, request }) => method === DELETE && request.deploymentVersion.buildId === 'v1';
    proxy.inject({ on, fault: { code: 9, message: 'its backing state is gone' }, times: Number.POSITIVE_INFINITY });
    const sweep = await repo.sweep();
    expect(sweep.code).toBe(1);
    expect(sweep.item('write-failed')).toMatchObject({
      buildId: 'v1',
      message: expect.stringContaining('backing state is gone'),
    });
    expect(await ns.versions(ORDERS)).toEqual({ v1: 'Drained', v3: 'Current' });
    const sync = await repo.sync();
    expect({ code: sync.code, level: sync.item('write-failed').level }).toEqual({ code: 0, level: 'warning' });
    await proxy.stop();
  });

  test('a count that cannot be read keeps the version', async () => {
    const { proxy, repo } = await behindProxy('v1', 'v2');
    proxy.inject({ on: 'CountWorkflowExecutions', fault: { code: 7, message: 'no' }, times: Number.POSITIVE_INFINITY });
    expect(await repo.sweep()).toMatchObject({ code: 1, reasons: { v1: 'unreadable' } });
    expect(proxy.writes().map(({ method }) => method)).not.toContain('DeleteWorkerDeploymentVersion');
    await proxy.stop();
  });

  test('with Temporal down, plan and a sweep fail, and prepare only warns', async () => {
    const { proxy, repo } = await behindProxy('v1');
    repo.commit({ orders: { buildId: 'v2' } });
    proxy.setDown(true);
    const results = await Promise.all([repo.plan(), repo.sweep(), repo.sync(), repo.sweep('--phase', 'prepare')]);
    expect(results.map(({ code }) => code)).toEqual([1, 1, 1, 0]);
    expect(results[3].item('rollout-unreadable').level).toBe('warning');
    await proxy.stop();
  });

  test('SIGTERM ends a pass with a report, and the next one finishes', async () => {
    const { ns, proxy, repo } = await behindProxy('v1', 'v2', 'v3');
    const hung = proxy.inject({ on: DELETE, fault: 'hang' });
    const pass = repo.spawn();
    await waitUntil('the first delete', () => hung.hits);
    await pass.kill('SIGTERM');
    const { code, stdout } = await pass.done;
    expect({ code, notes: JSON.parse(stdout).notes }).toMatchObject({ code: 1, notes: [{ reason: 'interrupted' }] });
    await repo.sweep();
    expect(await ns.versions(ORDERS)).toEqual({ v3: 'Current' });
    await proxy.stop();
  });

  test.runIf(IS_FULL_SIZE)('ten deployments are pruned when the server allows one read a second', async () => {
    const slow = await startTemporal();
    const keys = Array.from({ length: 10 }, (_, index) => `w${index}`);
    const ns = await slow.namespace();
    await Promise.all(keys.map((key) => ns.history(`shop/${key}`, ['v1', 'v2'])));
    await slow.restart({ 'frontend.globalNamespaceWorkerDeploymentReadRPS': 1 });
    const proxy = await startProxy(ns.address);
    const repo = new Repo({ ...ns, address: proxy.address }).commit(Object.fromEntries(keys.map((key) => [key, {}])));
    const { code, actions, report } = await repo.sweep();
    await Promise.all([proxy.stop(), slow.stop()]);
    expect({ code, actions }).toEqual({ code: 0, actions: keys.map(() => 'delete-version v1') });
    expect(report.workers.map(({ versions }) => versions)).toEqual(keys.map(() => 1));
    // More calls than facts: the server did refuse some.
    expect(proxy.calls.filter(({ method }) => method.startsWith('DescribeWorkerDeployment')).length).toBeGreaterThan(
      30,
    );
  });
});

import { describe, test } from 'vitest';
import { skewed } from '../../support/cli.js';
import { ORDERS } from '../../support/package.js';
import { waitUntil } from '../../support/temporal.js';
import { startWorker } from '../../support/worker.js';
import { did, nightly, setUp, startSchedulers } from './package.js';

const schedulers = await startSchedulers();

const LATER = skewed(6 * 60_000);
const often = (type: string, taskQueue: string) => ({
  nightly: { intervals: [{ every: '2s' }], workflow: { type, taskQueue } },
});

describe.concurrent.each(schedulers)('%s', (_, temporal) => {
  async function withWorker(context) {
    const made = await setUp(temporal, context);
    const { stop } = await startWorker(made.ns, { taskQueue: ORDERS });
    context.onTestFinished(stop);
    const request = { namespace: made.ns.name, taskQueue: { name: ORDERS }, taskQueueType: 1 };
    const isPolled = async () => (await made.ns.service.describeTaskQueue(request)).pollers.length > 0;
    await waitUntil('the worker to poll', isPolled);
    const skipping = () =>
      waitUntil('a skipped firing', async () => {
        const { info } = await made.handle.describe();
        return info.numActionsSkippedOverlap > 0 && info.runningActions[0]?.workflow.workflowId;
      });
    return { ...made, stop, isPolled, skipping };
  }

  test('names a mistyped queue, and the run that its revert leaves in the way', async (context) => {
    const { expect } = context;
    const { ns, repo, skipping } = await withWorker(context);
    const unpolled = [{ reason: 'schedule-unpolled', message: expect.stringContaining('No worker polls odrers') }];
    expect(await repo.commit(often('autoUpgradeIdle', 'odrers')).run()).toMatchObject({
      ...did('create'),
      health: 'Progressing',
      trouble: unpolled,
    });
    const workflowId = await skipping();
    expect(await repo.run('apply', LATER)).toMatchObject({ ...did(), health: 'Degraded', trouble: unpolled });

    const reverted = await repo.commit(often('autoUpgradeIdle', ORDERS)).run();
    expect(reverted).toMatchObject({ ...did('update'), health: 'Degraded', trouble: [{ reason: 'schedule-stuck' }] });
    expect(reverted.trouble[0].message).toContain('no worker polls odrers');
    expect(reverted.trouble[0].message).toContain(`terminate --namespace ${ns.name} --workflow-id ${workflowId}`);

    // The next run sleeps for a day, so the Schedule skips again, as it should.
    await ns.client.workflow.getHandle(workflowId).terminate();
    await waitUntil('the next run to sleep', async () => {
      const next = await skipping();
      return next !== workflowId && (await ns.client.workflow.getHandle(next).describe()).historyLength > 4;
    });
    expect(await repo.run('apply', LATER)).toMatchObject({ ...did(), health: 'Healthy', trouble: [] });
  });

  test('names the run of a mistyped workflow type, whose task fails for ever', async (context) => {
    const { expect } = context;
    const { ns, repo, skipping } = await withWorker(context);
    await repo.commit(often('typo', ORDERS)).run();
    const run = ns.client.workflow.getHandle(await skipping());
    await waitUntil('several failures', async () => (await run.describe()).raw.pendingWorkflowTask?.attempt > 3);
    expect(await repo.commit(often('autoUpgradeIdle', ORDERS)).run()).toMatchObject({
      ...did('update'),
      health: 'Degraded',
      trouble: [{ message: expect.stringContaining('its workflow task keeps failing') }],
    });
  });

  test('says nothing of a paused Schedule, or of idle workers that are scaled to zero', async (context) => {
    const { expect } = context;
    const { ns, repo, proxy, stop, isPolled } = await withWorker(context);
    await ns.client.workflow.execute('pinnedShort', { workflowId: 'proof', taskQueue: ORDERS });
    await stop();
    await waitUntil('the poller to be forgotten', async () => !(await isPolled()));
    const paused = { ...nightly, paused: true, workflow: { type: 'report', taskQueue: 'odrers' } };
    await repo.commit({ paused, first: nightly, second: nightly, third: nightly }).run();
    proxy.reset();
    expect(await repo.run('apply', LATER)).toMatchObject({ ...did(), health: 'Healthy', trouble: [] });
    const calls = (name: string) => proxy.calls.filter(({ method }) => method === name).length;
    expect(['DescribeSchedule', 'DescribeTaskQueue', 'DescribeWorkflowExecution'].map(calls)).toEqual([4, 1, 0]);
  });
});

import { afterAll, expect, onTestFinished, test } from 'vitest';
import { Pace } from '../../../../src/clients/temporal/pace.js';
import { runsOf } from '../../../../src/kinds/worker/analysis/backend/runs.js';
import { ORDERS } from '../../../support/package.js';
import { startTemporal, waitUntil } from '../../../support/temporal.js';
import { startWorker } from '../../../support/worker.js';

const temporal = await startTemporal();
afterAll(() => temporal.stop());

test('lists runs by stretches of time, and tells what each is doing and how long its activities took', async () => {
  const ns = await temporal.namespace();
  const worker = await startWorker(ns, { deployment: ORDERS, buildId: 'v2' });
  onTestFinished(() => worker.stop());
  await waitUntil('v2 to register', () => ns.describeVersion(ORDERS, 'v2'));
  await ns.setCurrent(ORDERS, 'v2');
  const since = Date.now();
  const orders = {
    ended: {},
    resting: { stays: true, takes: 300 },
    running: { takes: 50_000 },
    lost: { queue: 'nobodys' },
    queued: { queue: 'ours' },
    retrying: { outage: 'activity' },
  };
  for (const [workflowId, order] of Object.entries(orders))
    await ns.client.workflow.start('pinnedOrder', { workflowId, taskQueue: ORDERS, args: [order] });
  await ns.client.workflow.start('pinnedShort', { workflowId: 'unclaimed', taskQueue: 'ours' });
  await ns.client.workflow.start('pinnedShort', { workflowId: 'delayed', taskQueue: ORDERS, startDelay: '1 day' });

  const queues = [ORDERS, 'ours'];
  const step = { namespace: ns.name, deployment: ORDERS, buildId: 'v2', current: 'v1', since, ignoredTypes: [] };
  const connections = { call: (_, send) => send({ workflowService: ns.service }) };
  const runs = runsOf(connections as never, new Pace({ rate: 8, burst: 8 }), {
    ...step,
    queues,
    activityQueues: queues,
  } as never);
  const { where } = runs;
  const look = async () => {
    const { runs: listed } = await runs.list(where.anyBuild, where.started, where.live);
    const described = await Promise.all(listed.map(runs.describe));
    return Object.fromEntries(described.map((run) => [run.workflowId, run]));
  };
  const [side, someTime] = ['candidate', expect.any(Number)];
  await expect.poll(look, { timeout: 25_000, interval: 1000 }).toMatchObject({
    ended: { side, outcome: 'completed', closedAt: someTime },
    resting: { side, outcome: 'open', work: 'idle', pendingSince: [] },
    running: { side, work: 'busy', takenAt: someTime, pendingSince: [someTime], failure: undefined },
    lost: { side, work: 'busy', takenAt: undefined },
    queued: { side, work: 'queued' },
    retrying: { side, failure: 'activity' },
    unclaimed: { side: undefined, work: 'unclaimed' },
  });

  const { resting, running, ended, unclaimed, delayed } = await look();
  const [{ from, to }] = await runs.endedActivities(resting);
  expect(to - from).toBeGreaterThanOrEqual(300);
  expect(await runs.endedActivities(running)).toEqual([]);
  expect(delayed.dueAt - delayed.startedAt).toBe(24 * 3600_000);

  const around = ({ startedAt }) => ({ since: startedAt, until: startedAt + 1 });
  const stretches = runs.startedIn([around(ended), around(unclaimed), ...Array(48).fill(around({ startedAt: 1e12 }))]);
  const idsOf = async (...clauses) => (await runs.list(...clauses)).runs.map(({ workflowId }) => workflowId).sort();
  expect(await idsOf(stretches)).toEqual(['ended', 'unclaimed']);
  expect(await idsOf(stretches, where.notCandidate)).toEqual(['unclaimed']);
  expect(await runs.count(where.started, runs.typeNotIn(['pinnedOrder']))).toBe(2);
});

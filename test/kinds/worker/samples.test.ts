import { defaultPayloadConverter } from '@temporalio/client';
import { expect, test } from 'vitest';
import { OPEN } from '../../../src/clients/temporal/counts.js';
import { analysisReaders } from '../../../src/kinds/worker/analysis/backend.js';
import { judgeStep } from '../../../src/kinds/worker/analysis/verdict.js';

// Sampling at sizes that would cost a real server minutes. The stand-in has only open runs that started during the step.

const SINCE = Date.UTC(2026, 0, 1);

/** Samples `total` runs, one a second, of which every eleventh is on v2. `isStuck` is given how far into the step one began. */
async function analyse(total: number, isStuck: (progress: number, buildId: string) => boolean) {
  const runs = Array.from({ length: total }, (_, index) => {
    const buildId = index % 11 === 0 ? 'v2' : 'v1';
    return { id: `${index}`, buildId, startedAt: SINCE + index * 1000, stuck: isStuck(index / total, buildId) };
  });
  function matching(query: string) {
    if (!query.includes(OPEN) || !query.includes('StartTime >=')) return [];
    const end = /StartTime < '(.+?)'/.exec(query)?.[1];
    return runs.filter(({ startedAt }) => !end || startedAt < Date.parse(end)).reverse();
  }
  let described = 0;
  const workflowService = {
    countWorkflowExecutions: async ({ query }) => ({ count: matching(query).length }),
    async listWorkflowExecutions({ query, pageSize, nextPageToken }) {
      const [all, page] = [matching(query), nextPageToken?.[0] ?? 0];
      const executions = all.slice(page * pageSize, (page + 1) * pageSize).map(({ id, buildId, startedAt }) => ({
        execution: { workflowId: id, runId: id },
        startTime: { seconds: startedAt / 1000 },
        searchAttributes: {
          indexedFields: { TemporalWorkerDeploymentVersion: defaultPayloadConverter.toPayload(`orders:${buildId}`) },
        },
      }));
      return { executions, nextPageToken: (page + 1) * pageSize < all.length ? [page + 1] : [] };
    },
    async describeWorkflowExecution({ execution }) {
      described++;
      const { buildId, stuck } = runs[Number(execution.runId)];
      const versioningInfo = { deploymentVersion: { deploymentName: 'orders', buildId } };
      return {
        workflowExecutionInfo: { execution, versioningInfo },
        pendingActivities: stuck ? [{ lastFailure: {} }] : [],
      };
    },
  };
  const samples = await analysisReaders({ call: (_, send) => send({ workflowService }) } as never).samples({
    ...{ type: 'samples', connection: 'default', namespace: 'shop', deployment: 'orders' },
    ...{ buildId: 'v2', current: 'v1', since: SINCE, queues: ['orders'], ignoredTypes: [] },
  } as never);
  const step = { percentage: 9, isFirst: true, names: { candidate: 'v2', current: 'v1' } };
  const settings = { minSamples: 20, maxFailureIncrease: 5 };
  return { ...judgeStep(() => samples, { ...step, settings }).summary, described };
}

test.concurrent.for([1500, 20_000])('among %i open runs, an outage shows on both builds alike', async (total) => {
  const { verdict, candidate, current, described } = await analyse(total, (at) => at > 0.3 && at < 0.6);
  expect(verdict).toBe('passing');
  expect(candidate.failingActivities / candidate.runs).toBeGreaterThan(0.2);
  expect(candidate.failingActivities / candidate.runs).toBeCloseTo(current.failingActivities / current.runs, 1);
  expect((candidate.runs + current.runs) / total).toBeCloseTo(1, 2);
  expect(described).toBeLessThanOrEqual(400);
});

test.concurrent.for([1500, 20_000])('among %i open runs, the newest do not hide a late failure', async (total) => {
  const { verdict } = await analyse(total, (at, buildId) => buildId === 'v2' && at < 0.6);
  expect(verdict).toBe('rejected');
});

import { requirePresent } from '../../../core/require-fact.js';
import { count } from '../../../core/words.js';
import { queuesOfListed } from '../deployment/queues.js';
import { servingBuild, type WorkerState } from '../deployment/state.js';
import type { AnalysisSummary } from '../summary.js';
import type { Analysis } from './policy.js';
import { judgeSamples } from './verdict.js';

export interface Analysed {
  readonly summary: AnalysisSummary;
  /** Both builds' figures, and a few workflow IDs. */
  readonly figures: string;
  /** Why it is inconclusive, if it is. */
  readonly doubt?: string | undefined;
}

/** Compares the ramping build with Current over the present step. */
export function analyse(state: WorkerState, buildId: string, analysis: Analysis, isFirst: boolean): Analysed {
  const { context, ref, deployment } = state;
  const current = servingBuild(state);
  const queues = queuesOfListed(state, buildId).flatMap(({ queue, queueType }) =>
    queueType === 'workflow' ? queue : [],
  );
  const read = { ...ref, buildId, current, queues: queues.sort(), ignoredTypes: analysis.ignoreWorkflowTypes };
  const found = context.look({ type: 'samples', ...read, since: deployment.rampChangedAt ?? 0 });
  const step = { percentage: deployment.ramp?.percentage ?? 0, isFirst };
  const { why, samples, ...summary } = judgeSamples(requirePresent(found, `the runs of ${buildId}`), analysis, step);
  const examples = summary.workflowIds.length > 0 ? ` (such as ${summary.workflowIds.join(', ')})` : '';
  const figures = `${describeFigures(buildId, summary.candidate)}${examples}; ${describeFigures(current ?? 'unversioned workers', summary.current)}`;
  const doubts = {
    unseen: `it cannot see ${summary.unseen.join(', or ')}`,
    'few-runs': `${buildId} has had ${samples} of the ${count(analysis.minSamples, 'run')} that a step needs`,
    'replay-errors': `workflows that started before this step have failing tasks only on ${buildId}, which suggests replay errors`,
    'looks-worse': `${buildId} fails more often than maxFailureIncrease allows, but that may still be chance`,
  };
  return { summary, figures, doubt: why && doubts[why] };
}

function describeFigures(name: string, figures: AnalysisSummary['candidate']): string {
  const kinds = [
    [figures.failedWorkflows, 'failed or timed out'],
    [figures.failingTasks, 'with a failing workflow task'],
    [figures.failingActivities, 'with a failing activity'],
  ] as const;
  const parts = kinds.filter(([amount]) => amount > 0).map((kind) => kind.join(' '));
  return `${count(figures.runs, 'run')} on ${name}, ${parts.length > 0 ? parts.join(', ') : 'none failing'}`;
}

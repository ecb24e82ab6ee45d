import { groupBy } from '../../../core/groups.js';
import type { Side } from './facts.js';
import { inBatches, type Sampled } from './sampling.js';
import type { StepRef, StepRuns } from './signal.js';

/** How many histories are read for each build, of the runs that have one type and last ran on one build. */
const OF_A_KIND = 3;
const MOST = 40;

/** An earlier run whose task fails with a nondeterminism error. `build` is the last that completed a task of it. */
export interface Unreplayable {
  readonly workflowId: string;
  readonly runId: string;
  readonly type: string;
  readonly build?: string | undefined;
  readonly side: Side;
}

/** Only a run's history tells why its task fails, and since when. */
export function unreplayableAmong(runs: StepRuns, step: StepRef, earlier: readonly Sampled[]): Promise<Unreplayable[]> {
  const stuck = earlier.filter(({ failure, guessed }) => failure === 'task' && !guessed);
  const kinds = groupBy(stuck, ({ side, type, build }) => JSON.stringify([side, type, build]));
  const sample = [...kinds.values()].flatMap((kind) => kind.slice(0, OF_A_KIND)).slice(0, MOST);
  return inBatches(sample, async ({ workflowId, runId, type, build, side }) => {
    const since = side && (await runs.nondeterministicSince({ workflowId, runId }));
    if (!side || since === undefined) return [];
    // The ramp also takes over runs that were failing on Current already.
    return [{ workflowId, runId, type, build: build?.buildId, side: since < step.since ? 'current' : side }];
  });
}

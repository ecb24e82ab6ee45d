import * as z from 'zod';
import { type Resource, valueAt } from '../../../manifests/krm/index.js';
import { MARK } from '../../../manifests/labels.js';
import { duration } from '../../../manifests/sync/validate.js';
import { buildsNamed } from '../deployment/build-names.js';
import { unlessParked } from '../deployment/state.js';
import type { Package, Reported, Worker } from '../types.js';
import { type Rollout, withoutApprovals } from './policy.js';
import type { Transition } from './summary.js';
import { describeSteps } from './words.js';

// How traffic will reach a new build, for people who read a diff or a plan. No decision rests on this file.

const controllerRolloutSchema = z.object({
  strategy: z.enum(['Manual', 'AllAtOnce', 'Progressive']).default('AllAtOnce'),
  steps: z.array(z.object({ rampPercentage: z.number(), pauseDuration: duration })).nullish(),
  gate: z.looseObject({ workflowType: z.string() }).nullish(),
});

export function controllerResourceOf({ key }: Worker, { controllers }: Package): Resource | undefined {
  return controllers.find(({ worker }) => worker.key === key)?.resource;
}

/** The rollout that Git gives a worker, whether we run it or the controller does. */
export function rolloutInGit(worker: Worker, pkg: Package): Rollout | undefined {
  if (worker.routing) return worker.routing.rollout;
  const resource = controllerResourceOf(worker, pkg);
  const written = resource && valueAt(resource.value, ['spec', 'rollout']);
  const rollout = resource && controllerRolloutSchema.safeParse(written ?? {}).data;
  if (!rollout) return undefined;
  // A package that was rendered in place may still have the Manual that we patched in.
  const former = controllerRolloutSchema.shape.strategy.optional().catch(undefined);
  const mark = resource.annotations[MARK.formerStrategy];
  const strategy = (mark && former.parse(mark)) || rollout.strategy;
  const { workflowType, ...input } = rollout.gate ?? {};
  return {
    strategy,
    steps: strategy === 'Progressive' ? (rollout.steps ?? []) : [],
    gate: workflowType === undefined ? undefined : { workflowType, input },
    attempt: 1,
    retiredQueues: [],
  };
}

function approvesItsBuild(worker: Worker, row: Reported | undefined): boolean {
  const { buildId, routing } = worker;
  const name = routing?.rollout.approved;
  if (buildId === undefined || name === undefined) return false;
  const known = new Set([buildId, ...(row?.items ?? []).flatMap((item) => item.buildId ?? [])]);
  const [only, another] = buildsNamed(worker, name, [...known]);
  return only === buildId && another === undefined;
}

/**
 * The steps that will really be taken. With nothing serving, a ramp would only hold work back, so the steps are skipped
 * unless unversioned workers poll. That is known only once the build is ready, and until then `caveat` says so.
 */
export function expectedWay(
  transition: Transition,
  row: Reported | undefined,
  worker?: Worker,
): { readonly way: string; readonly caveat: string } {
  const isApproved = worker !== undefined && approvesItsBuild(worker, row);
  const steps = isApproved ? withoutApprovals(transition.steps) : transition.steps;
  const inSteps = { way: describeSteps({ ...transition, steps }, row?.isAnalysisBlind), caveat: '' };
  if (!row || steps.length === 0 || unlessParked(row.current) !== undefined || row.ramp) return inSteps;
  const isDue = (type: string) => row.items.some(({ action }) => action === type);
  if (isDue('set-ramp') || (worker?.pods?.migrate && !isDue('set-current'))) return inSteps;
  const unless = isDue('set-current') ? '' : ', unless unversioned workers poll its task queues';
  return {
    way: describeSteps({ kind: transition.kind, gate: transition.gate, group: transition.group, steps: [] }),
    caveat: `No build is Current, so the steps are skipped${unless}.`,
  };
}

// The runs of our own gates and checks. Temporal counts them as pinned to their build, but they are nobody's work.
import type { Fact } from '../../../core/facts.js';
import type { WorkerState } from '../deployment/state.js';
import type { Item } from '../types.js';

/** How the workflow ID of each gate and check of a build starts. */
export function probePrefix({ ref }: WorkerState, buildId: string): string {
  return `temporal-gitops:${ref.deployment}:${buildId}:`;
}

function pinnedTo({ context, ref }: WorkerState, buildId: string): Fact<number> {
  return context.look({ type: 'pinned', ...ref, buildId });
}

/** They are listed only if something is pinned to the build. Those that cannot be listed count as work. */
function openProbes(state: WorkerState, buildId: string): string[] {
  const pinned = pinnedTo(state, buildId);
  if (pinned.state !== 'known' || pinned.value === 0) return [];
  const open = state.context.look({ type: 'probes', ...state.ref });
  return (open.state === 'known' ? open.value : [])
    .filter((run) => run.buildId === buildId && run.workflowId.startsWith(probePrefix(state, buildId)))
    .map(({ workflowId }) => workflowId);
}

/** How many of the user's workflows are pinned to a build, for messages. A proof goes by Temporal's whole count. */
export function pinnedWork(state: WorkerState, buildId: string): Fact<number> {
  const pinned = pinnedTo(state, buildId);
  if (pinned.state !== 'known') return pinned;
  return { ...pinned, value: Math.max(0, pinned.value - openProbes(state, buildId).length) };
}

/** For a build that nothing asks for any more. A probe that hangs would keep its version and its pods for a day. */
export function endProbes(state: WorkerState, buildId: string): Item[] {
  const { context, ref, worker, authority } = state;
  if (!context.removals || worker.follower || authority.heldBy) return [];
  const { connection, namespace } = ref;
  return openProbes(state, buildId).flatMap((workflowId): Item[] => {
    // The list may be a few seconds behind.
    const run = context.look({ type: 'workflow', connection, namespace, workflowId });
    if (run.state !== 'known' || run.value?.status !== 'running') return [];
    const message = `Ends the gate or check that still runs on ${buildId} (workflow ${workflowId}), because Git no longer asks for that build.`;
    const action = { type: 'end-probe', ...ref, identity: context.intent.identity, workflowId } as const;
    return [{ reason: 'end-probe', message, buildId, action }];
  });
}

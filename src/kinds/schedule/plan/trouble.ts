// A Schedule can be as Git declares it and still get nothing done. None of this fails a sync, which may be the revert.

import { formatTime, MINUTE } from '../../../core/duration.js';
import type { Fact, Scope } from '../../../core/facts.js';
import type { Destination } from '../../../core/neighbours.js';
import { clip } from '../../../core/words.js';
import {
  type Context,
  type Item,
  type LiveSchedule,
  type OpenRun,
  type QueueRef,
  type QueueState,
  type Schedule,
  USUAL,
} from '../types.js';
import { wantedOf } from './changes.js';
import { nextTimes } from './times.js';

/** How long a worker may take to be deployed, or to be scaled up from zero. */
const PATIENCE = 5 * MINUTE;
/** Fewer failures of a workflow task may be no more than a worker's restart. */
const FAILED_TASKS = 3;
/** A cancellation needs a worker too. */
const HOLDING: readonly string[] = ['Skip', 'BufferOne', 'BufferAll', 'CancelOther'];

type Run = OpenRun & { readonly workflowId: string };

const shellWord = (text: string) => (/^[\w.:/@-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);

/** `live` is unset if it is about to be created. */
export function troubleOf(context: Context, git: Schedule, live: LiveSchedule | undefined, to: Destination): Item[] {
  if ((live ? wantedOf(git, live) : git).paused) return [];
  const scope: Scope = { connection: git.connection, namespace: git.temporalNamespace };
  const errors: string[] = [];
  function valueIn<T>(fact: Fact<T>): T | undefined {
    if (fact.state === 'failed') errors.push(fact.error);
    return fact.state === 'known' ? fact.value : undefined;
  }
  const queueAt = ({ queue, queueType }: QueueRef) =>
    valueIn(context.look({ type: 'schedule-queue', ...scope, queue, queueType }));

  const queue = queueAt({ queue: to.queue, queueType: 'workflow' });
  const workflowId = live && holdingWorkflow(context.now, git, live);
  const open = workflowId ? valueIn(context.look({ type: 'schedule-run', ...scope, workflowId })) : undefined;
  const run = workflowId && open ? { ...open, workflowId } : undefined;

  const unpolled = queue?.isPolled === false ? unpolledItem(context.now, git, live, queue, run) : undefined;
  // A workflow that waits on the Schedule's own queue needs only the worker that the other item asks for.
  const cause = run && !(unpolled && run.queue === to.queue) && whyStuck(context.now, git, run, queueAt);
  const unchecked = `Could not check that the work of Schedule ${git.name} gets done: ${errors[0]}`;
  return [
    ...(run && cause ? [stuckItem(git, run, cause)] : []),
    // A worker of this package that is on its way, or cannot serve, says so itself.
    ...(unpolled && !context.obstacleTo(to, !live) ? [unpolled] : []),
    ...(errors.length > 0 ? [{ reason: 'schedule-unchecked', message: unchecked } as const] : []),
  ];
}

/** The open workflow that the next one must wait for. A young one is not worth a call, unless a firing or an update has passed it. */
function holdingWorkflow(now: number, git: Schedule, live: LiveSchedule): string | undefined {
  if (!HOLDING.includes(git.overlap ?? USUAL.overlap)) return undefined;
  const isWorthACall = (startedAt: number) =>
    startedAt < Math.max(now - PATIENCE, live.changedAt) || (nextTimes(live.settings, startedAt, 1)?.[0] ?? now) < now;
  return live.running.find(({ startedAt = 0 }) => isWorthACall(startedAt))?.workflowId;
}

function unpolledItem(
  now: number,
  { name, workflow }: Schedule,
  live: LiveSchedule | undefined,
  { hasServed, backlogAge }: QueueState,
  run: Run | undefined,
): Item | undefined {
  const onQueue = live?.settings.workflow.taskQueue === workflow.taskQueue ? live : undefined;
  const wait = run?.waits.find(({ queue, queueType }) => queue === workflow.taskQueue && queueType === 'workflow');
  const waitingSince = wait?.since ?? (backlogAge === undefined ? undefined : now - backlogAge);
  const isProven = hasServed || onQueue?.hasCompletedRun;
  // Its workers may be scaled to zero between firings.
  if (isProven && waitingSince === undefined) return undefined;
  const since = Math.min(waitingSince ?? now, isProven ? now : (onQueue?.changedAt ?? now));
  const waiting = run && wait ? `, where its workflow ${clip(run.workflowId)} waits` : '';
  return {
    reason: 'schedule-unpolled',
    message: `No worker polls ${clip(workflow.taskQueue)}, the task queue of Schedule ${name}${waiting}. Correct workflow.taskQueue, or start a worker on that queue.`,
    health: now - since < PATIENCE ? 'Progressing' : 'Degraded',
  };
}

/** A run that sleeps, or that a worker is busy with, is only long. */
function whyStuck(
  now: number,
  { workflow }: Schedule,
  { failedTasks, waits }: Run,
  queueAt: (queue: QueueRef) => QueueState | undefined,
): string | undefined {
  if (failedTasks >= FAILED_TASKS) return 'its workflow task keeps failing';
  for (const wait of waits) {
    const isOverdue = now - wait.since >= PATIENCE;
    const isLeftBehind = wait.queueType === 'workflow' && wait.queue !== workflow.taskQueue;
    if ((isOverdue || isLeftBehind) && queueAt(wait)?.isPolled === false)
      return `no worker polls ${clip(wait.queue)}, where its ${wait.queueType} task waits`;
    // Activities may queue for long on purpose. A workflow task may be pinned to a version that has no workers.
    if (isOverdue && wait.queueType === 'workflow')
      return `no worker has taken its workflow task since ${formatTime(wait.since)}`;
  }
  return undefined;
}

function stuckItem(
  { name, temporalNamespace, overlap = USUAL.overlap }: Schedule,
  { workflowId }: Run,
  cause: string,
): Item {
  const command = `temporal workflow terminate --namespace ${shellWord(temporalNamespace)} --workflow-id ${shellWord(workflowId)}`;
  return {
    reason: 'schedule-stuck',
    message: `Schedule ${name} ${overlap === 'Skip' ? 'skips every firing' : 'starts nothing'} until its workflow ${clip(workflowId)} ends, which is stuck: ${cause}. Give it a worker that can run it, or end it: ${command}`,
  };
}

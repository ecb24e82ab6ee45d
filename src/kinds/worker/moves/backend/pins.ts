import proto, { type temporal } from '@temporalio/proto';
import { unlessGone } from '../../../../clients/temporal/errors.js';
import { millis } from '../../../../clients/temporal/time.js';
import { Run } from './run.js';

// A move's pin is known by the identity on the event that set it, in the run's own history. So the ledger need not list
// the runs. These identities are a stored format.

const PIN = 'temporal-gitops-move?';
export const UNPIN = 'temporal-gitops-unpin';

/** How many parents and earlier runs are followed to find where an inherited pin came from. */
const MOST_ANCESTORS = 200;
const { EventType } = proto.temporal.api.enums.v1;

export interface Pin {
  readonly from: string;
  /** The run was on `from` by an override, which it gets back if the move is undone. */
  readonly hadOverride: boolean;
}

/** Who set the override that a run has. */
export type Origin =
  | (Pin & {
      readonly by: 'us';
      /** It came from a parent, or from an earlier run of the workflow. */
      readonly inherited: boolean;
      /** The worst that has happened to a workflow task of the run since it was set. */
      readonly trouble: 'failed' | 'timed-out' | undefined;
    })
  | { readonly by: 'others' }
  /** Temporal holds the event back while a worker has the run's task. `former` is the override that the history shows. */
  | { readonly by: 'unknown'; readonly former: string | undefined };

/** A run that passed its override on. A parent did so at some time between its event `after` and the child's start. */
interface Ancestor {
  readonly run: Run;
  readonly child?: { readonly after: number; readonly startedAt: number };
}

export function pinIdentity({ from, hadOverride }: Pin): string {
  return PIN + new URLSearchParams({ from, ...(hadOverride && { override: 'true' }) });
}

export function pinOf(identity: string): Pin | undefined {
  if (!identity.startsWith(PIN)) return undefined;
  const fields = new URLSearchParams(identity.slice(PIN.length));
  return { from: fields.get('from') ?? '', hadOverride: fields.has('override') };
}

/** Finds who pinned a run to `buildId`, which its description shows as its override. */
export async function originOf(run: Run, buildId: string): Promise<Origin> {
  let next: Ancestor = { run };
  for (let hops = 0; hops <= MOST_ANCESTORS; hops++) {
    const found = await searchHistory(next, buildId).catch(unlessGone);
    if (!found) break;
    if ('run' in found) next = found;
    else if (hops === 0) return found;
    else return found.by === 'us' ? { ...found, inherited: true, trouble: undefined } : { by: 'others' };
  }
  return { by: 'others' };
}

/** Reads one history backwards, to the event that set the override or else to the run that it came from. */
async function searchHistory({ run, child }: Ancestor, buildId: string): Promise<Origin | Ancestor | undefined> {
  let trouble: 'failed' | 'timed-out' | undefined;
  /** What the later events say: nothing, that we put the override back, or that they may only have repeated it. */
  let later: 'nothing' | 'restored' | 'repeated' = 'nothing';
  for await (const event of run.eventsFromLast()) {
    const isLate = child !== undefined && Number(event.eventId) > child.after;
    if (isLate && (millis(event.eventTime) ?? 0) > child.startedAt) continue;
    if (event.eventType === EventType.EVENT_TYPE_WORKFLOW_TASK_FAILED) trouble = 'failed';
    if (event.eventType === EventType.EVENT_TYPE_WORKFLOW_TASK_TIMED_OUT) trouble ??= 'timed-out';
    const update = event.workflowExecutionOptionsUpdatedEventAttributes;
    const start = event.workflowExecutionStartedEventAttributes;
    if (!start && !update?.versioningOverride && !update?.unsetVersioningOverride) continue;

    const build = run.buildOf((start ?? update)?.versioningOverride?.pinned?.version);
    if (build !== buildId) {
      if (later === 'restored' || isLate) continue;
      return later === 'nothing' ? { by: 'unknown', former: build } : undefined;
    }
    if (start) return ancestorOf(run, event);
    const pin = pinOf(update?.identity ?? '');
    if (pin) return { ...pin, by: 'us', inherited: false, trouble };
    if (update?.identity === UNPIN) later = 'restored';
    // The event for a change of priority repeats the override, under the identity of whoever changed the priority.
    else if (update?.priority) later = 'repeated';
    else return undefined;
  }
  return undefined;
}

function ancestorOf(
  { connections, ref, id }: Run,
  started: temporal.api.history.v1.IHistoryEvent,
): Ancestor | undefined {
  const { continuedExecutionRunId, parentWorkflowExecution, parentInitiatedEventId } =
    started.workflowExecutionStartedEventAttributes ?? {};
  if (continuedExecutionRunId) return { run: new Run(connections, ref, { ...id, runId: continuedExecutionRunId }) };
  if (!parentWorkflowExecution) return undefined;
  const { workflowId, runId } = parentWorkflowExecution;
  return {
    run: new Run(connections, ref, { workflowId: workflowId ?? '', runId: runId ?? '' }),
    child: { after: Number(parentInitiatedEventId), startedAt: millis(started.eventTime) ?? 0 },
  };
}

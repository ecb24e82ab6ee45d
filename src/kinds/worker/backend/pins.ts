import proto from '@temporalio/proto';
import type { Connections } from '../../../clients/temporal/connections.js';
import { pagesOf } from '../../../clients/temporal/pages.js';
import type { Scope } from '../../../core/facts.js';
import type { RunRef } from '../facts.js';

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
  /** It came from a parent, or from an earlier run of the workflow. */
  readonly inherited?: boolean;
  /** A workflow task has failed since it was set. */
  readonly failedSince?: boolean;
}

export function pinIdentity({ from, hadOverride }: Pin): string {
  return PIN + new URLSearchParams({ from, ...(hadOverride && { override: 'true' }) });
}

function pinOf(identity: string): Pin | undefined {
  if (!identity.startsWith(PIN)) return undefined;
  const fields = new URLSearchParams(identity.slice(PIN.length));
  return { from: fields.get('from') ?? '', hadOverride: fields.has('override') };
}

async function* eventsFromLast(connections: Connections, scope: Scope, execution: RunRef) {
  const pages = pagesOf((nextPageToken) => {
    const request = { namespace: scope.namespace, execution, maximumPageSize: 50, nextPageToken };
    return connections.call(scope, (to) => to.workflowService.getWorkflowExecutionHistoryReverse(request));
  });
  for await (const { history } of pages) yield* history?.events ?? [];
}

/** Our pin behind the override that a run has, if it is ours. Each of our unpins cancels the pin before it. */
export async function findPin(connections: Connections, scope: Scope, run: RunRef): Promise<Pin | undefined> {
  let [next, until]: [RunRef | undefined, number] = [run, Number.POSITIVE_INFINITY];
  for (let hops = 0; next && hops <= MOST_ANCESTORS; hops++) {
    const events = eventsFromLast(connections, scope, next);
    let [unpins, failedSince] = [0, false];
    next = undefined;
    for await (const event of events) {
      // An ancestor counts as it stood when it started the next run, and its own pin may have been removed since.
      if (Number(event.eventId) > until) continue;
      failedSince ||= event.eventType === EventType.EVENT_TYPE_WORKFLOW_TASK_FAILED;
      const [update, start] = [
        event.workflowExecutionOptionsUpdatedEventAttributes,
        event.workflowExecutionStartedEventAttributes,
      ];
      if (update?.versioningOverride || update?.unsetVersioningOverride) {
        const pin = pinOf(update.identity ?? '');
        if (update.identity === UNPIN) unpins++;
        else if (!pin) return undefined;
        else if (unpins-- === 0) return { ...pin, inherited: hops > 0, failedSince };
      } else if (start?.versioningOverride) {
        const { continuedExecutionRunId: runId, parentWorkflowExecution: parent } = start;
        const workflowId: string = start.workflowId || run.workflowId;
        if (runId) [next, until] = [{ workflowId, runId }, Number.POSITIVE_INFINITY];
        else if (parent)
          [next, until] = [
            { workflowId: parent.workflowId ?? '', runId: parent.runId ?? '' },
            Number(start.parentInitiatedEventId),
          ];
      }
    }
  }
  return undefined;
}

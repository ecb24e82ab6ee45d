import proto from '@temporalio/proto';
import type { Connections } from '../../../clients/temporal/connections.js';
import type { Read } from '../../../core/facts.js';
import { shortHash } from '../../../core/hash.js';
import { clip } from '../../../core/words.js';

const { HistoryEventFilterType } = proto.temporal.api.enums.v1;

/** Reads the first and the last event of a run that failed. */
export async function readFailure(connections: Connections, read: Read<'failure'>) {
  const request = { namespace: read.namespace, execution: { workflowId: read.workflowId }, maximumPageSize: 1 };
  const event = async (historyEventFilterType: proto.temporal.api.enums.v1.HistoryEventFilterType) => {
    const { history } = await connections.call(read, ({ workflowService }) =>
      workflowService.getWorkflowExecutionHistory({ ...request, historyEventFilterType }),
    );
    return history?.events?.[0];
  };
  const [first, last] = await Promise.all([
    event(HistoryEventFilterType.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT),
    event(HistoryEventFilterType.HISTORY_EVENT_FILTER_TYPE_CLOSE_EVENT),
  ]);
  const started = first?.workflowExecutionStartedEventAttributes;
  let failure = last?.workflowExecutionFailedEventAttributes?.failure;
  // The outer failures only say such things as "Activity task failed".
  while (failure?.cause && !failure.encodedAttributes) failure = failure.cause;
  if (!started || !failure?.message || failure.encodedAttributes) return {};
  const input = started.input?.payloads?.[0]?.data;
  return {
    message: clip(failure.message),
    inputHash: input ? shortHash(Buffer.from(input).toString(), 32) : undefined,
  };
}

import proto from '@temporalio/proto';
import type { Connections } from '../../../../clients/temporal/connections.js';
import { closeEventOf } from '../../deployment/backend/runs.js';
import type { Read } from '../../types.js';
import type { RunFailure } from '../facts.js';

const { TimeoutType } = proto.temporal.api.enums.v1;

/** The name of a class or a code. A workflow may give any text as its failure's type, and other text is not shown. */
const TYPE_NAME = /^[A-Za-z_](?:[\w.$+-]|::){0,99}$/;

/** The type of a failed run's innermost failure. Its message is the user's data, and never leaves this function. */
export async function readFailure(connections: Connections, read: Read<'failure'>): Promise<RunFailure> {
  let failure = (await closeEventOf(connections, read))?.workflowExecutionFailedEventAttributes?.failure;
  // The outer failures only say such things as "an activity failed".
  while (failure?.cause) failure = failure.cause;
  const timeout = failure?.timeoutFailureInfo?.timeoutType;
  const type = timeout ? TimeoutType[timeout] : failure?.applicationFailureInfo?.type;
  return type && TYPE_NAME.test(type) ? { type } : {};
}

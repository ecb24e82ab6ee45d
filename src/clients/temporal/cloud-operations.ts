// Temporal Cloud accepts a write at once, and carries it out later as an operation.

import { status } from '@grpc/grpc-js';
import proto, { type temporal } from '@temporalio/proto';
import protobuf from 'protobufjs/light.js';
import type { Fact } from '../../core/facts.js';
import { known } from '../../core/facts.js';
import type { OperationResult } from '../../core/operation.js';
import { messageOf } from '../../core/problem.js';
import type { CloudService, Connections } from './connections.js';
import { hasCode } from './errors.js';
import { millis } from './time.js';

const { State } = proto.temporal.api.cloud.operation.v1.AsyncOperation;

const LENGTH_DELIMITED = 2;

const FAILURES: Readonly<Record<number, string>> = {
  [State.STATE_FAILED]: 'FAILED',
  [State.STATE_CANCELLED]: 'CANCELLED',
  [State.STATE_REJECTED]: 'REJECTED',
};

/** A state that is not known to be final counts as running. */
function decodeOperation(operation: temporal.api.cloud.operation.v1.IAsyncOperation): OperationResult {
  const ending = FAILURES[operation.state ?? 0];
  return {
    state: ending ? 'failed' : operation.state === State.STATE_FULFILLED ? 'fulfilled' : 'running',
    failure: ending && `${operation.failureReason || 'The operation did not finish'} (${ending})`,
    checkAfter: millis(operation.checkDuration),
    startedAt: millis(operation.startedTime),
    finishedAt: millis(operation.finishedTime),
  };
}

/** A create's `project_id`, which has this field number in API v0.18.0 and later. Our protos are older. */
export function inProject(project: string | undefined, field: number): object {
  if (project === undefined) return {};
  const tag = (field << 3) | LENGTH_DELIMITED;
  return { $unknowns: [protobuf.Writer.create().uint32(tag).string(project).finish()] };
}

export function cloudOperations(connections: Connections) {
  const accepted = new Set<string>();

  /** Credentials and grants go by the namespace's name without its account. */
  function call<T>(namespace: string, send: (cloud: CloudService) => Promise<T>): Promise<T> {
    return connections.callCloud(namespace.replace(/\..*/, ''), send);
  }

  async function read(namespace: string, asyncOperationId: string): Promise<Fact<OperationResult>> {
    try {
      const { asyncOperation } = await call(namespace, (cloud) => cloud.getAsyncOperation({ asyncOperationId }));
      if (asyncOperation) return known(decodeOperation(asyncOperation));
    } catch (error) {
      // An operation that cannot be found authorises no more than sending its request again.
      if (!hasCode(error, status.NOT_FOUND, status.PERMISSION_DENIED))
        return { state: 'failed', error: messageOf(error) };
    }
    return accepted.has(asyncOperationId) ? known({ state: 'untraced' }) : { state: 'absent' };
  }

  return { call, read, noteAccepted: (operationId: string) => void accepted.add(operationId) };
}

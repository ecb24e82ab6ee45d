import { status } from '@grpc/grpc-js';
import { isGrpcServiceError } from '@temporalio/client';
import proto from '@temporalio/proto';
import type { Fact } from '../../core/facts.js';
import { messageOf } from '../../core/problem.js';

/** A call that ended in a gRPC status. The message is the server's, with the name of the status. */
export class RpcError extends Error {
  constructor(
    readonly code: status,
    readonly words: string,
    /** The status's typed details, encoded, by short name, such as `NamespaceNotFoundFailure`. */
    readonly details: ReadonlyMap<string, Uint8Array>,
  ) {
    super(`${words || 'The call failed'} (${status[code]})`);
  }
}

function detailsOf(encoded: string | Buffer | undefined): Map<string, Uint8Array> {
  if (!Buffer.isBuffer(encoded)) return new Map();
  const { details } = proto.google.rpc.Status.decode(encoded);
  return new Map(details.map((each) => [each.type_url?.split('.').at(-1) ?? '', each.value ?? new Uint8Array()]));
}

/** Drops the SDK's error, which holds headers, and hides any of `secrets` that a server or proxy echoed. */
export function cleanError(error: unknown, secrets: Iterable<string>): Error {
  const hide = (text: string) => [...secrets].reduce((rest, secret) => rest.replaceAll(secret, '***'), text);
  if (!isGrpcServiceError(error)) return new Error(hide(messageOf(error)));
  const words = hide(error.details).replace(/\.? Resolution note:\s*$/, '');
  return new RpcError(error.code, words, detailsOf(error.metadata.get('grpc-status-details-bin')[0]));
}

export function hasCode(error: unknown, ...codes: readonly status[]): error is RpcError {
  return error instanceof RpcError && codes.includes(error.code);
}

/** Whether the credentials, or the lack of any, do not allow the call. */
export function isDenied(error: unknown): boolean {
  return hasCode(error, status.PERMISSION_DENIED, status.UNAUTHENTICATED);
}

export function isNamespaceMissing(error: unknown): boolean {
  return hasCode(error, status.NOT_FOUND) && error.details.has('NamespaceNotFoundFailure');
}

/** Whether the thing asked for is missing from a namespace that exists. */
export function isRecordMissing(error: unknown): boolean {
  return hasCode(error, status.NOT_FOUND) && !isNamespaceMissing(error);
}

/** For a `catch`: something that is no longer there is no error. */
export function unlessGone(error: unknown): undefined {
  if (!isRecordMissing(error)) throw error;
}

/** Runs a read. Only NOT_FOUND is `absent`. */
export async function factOf<T>(read: () => Promise<T>): Promise<Fact<T>> {
  try {
    return { state: 'known', value: await read() };
  } catch (error) {
    if (isNamespaceMissing(error)) return { state: 'absent', namespace: true };
    return isRecordMissing(error) ? { state: 'absent' } : { state: 'failed', error: messageOf(error) };
  }
}

/** Whether the call was lost on the way. It may still have taken effect. */
export function isLost(error: unknown): boolean {
  if (hasCode(error, status.INTERNAL)) return error.message.includes('RST_STREAM');
  return hasCode(error, status.CANCELLED, status.DEADLINE_EXCEEDED, status.UNAVAILABLE);
}

/** RESOURCE_EXHAUSTED also stands for hard caps, which no wait lifts. */
export function isThrottled(error: unknown): boolean {
  if (!hasCode(error, status.RESOURCE_EXHAUSTED)) return false;
  if (/too many requests|rate limit/i.test(error.message)) return true;
  if (/maximum|larger than max/i.test(error.message)) return false;
  const { enums, errordetails } = proto.temporal.api;
  const causes = enums.v1.ResourceExhaustedCause;
  const detail = error.details.get('ResourceExhaustedFailure');
  const cause = detail && errordetails.v1.ResourceExhaustedFailure.decode(detail).cause;
  return (
    cause !== causes.RESOURCE_EXHAUSTED_CAUSE_WORKER_DEPLOYMENT_LIMITS &&
    cause !== causes.RESOURCE_EXHAUSTED_CAUSE_PERSISTENCE_STORAGE_LIMIT
  );
}

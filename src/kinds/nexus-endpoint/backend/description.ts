// An endpoint has no place for a mark but its description. Temporal's UI shows that as Markdown, which hides a comment.
import type { temporal } from '@temporalio/proto';
import { fromPayload, toPayload } from '../../../clients/temporal/payloads.js';
import type { EndpointChange, LiveEndpoint } from '../types.js';

type Payload = temporal.api.common.v1.IPayload;

/** Stored on the server: this form never changes. */
const MARK = /(?:\r?\n){0,2}<!-- temporal-gitops\.dev (\S+) -->(?:\s*$)?/;

export function withMarks({ text, owner, creation }: NonNullable<EndpointChange['description']>): Payload {
  const marks = new URLSearchParams({ owner, ...(creation && { creation }) }).toString().replaceAll('%2F', '/');
  return toPayload(`${text}${text && '\n\n'}<!-- temporal-gitops.dev ${marks} -->`);
}

export function readDescription(
  payload: Payload | null | undefined,
  otherwise = '',
): Pick<LiveEndpoint, 'description' | 'owner' | 'creation'> {
  const text = (payload?.data?.length ? fromPayload(payload) : undefined) ?? otherwise;
  if (typeof text !== 'string') return {};
  const marks = new URLSearchParams(MARK.exec(text)?.[1]);
  return {
    description: text.replace(MARK, ''),
    owner: marks.get('owner') ?? undefined,
    creation: marks.get('creation') ?? undefined,
  };
}

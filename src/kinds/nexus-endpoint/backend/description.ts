// An endpoint has no place for a mark but its description. Temporal's UI shows that as Markdown, which hides a comment.
import type { temporal } from '@temporalio/proto';
import { fromPayload, toPayload } from '../../../clients/temporal/payloads.js';
import type { Strings } from '../../../core/labels.js';
import type { LiveEndpoint } from '../types.js';

type Payload = temporal.api.common.v1.IPayload;

/** Stored on the server: this form never changes. */
const MARK = /(?:\r?\n){0,2}<!-- temporal-gitops\.dev (\S+) -->(?:\s*$)?/;

export function withMarks(text: string, marks: Strings): Payload {
  const encoded = new URLSearchParams(marks).toString().replaceAll('%2F', '/');
  return toPayload(encoded ? `${text}${text && '\n\n'}<!-- temporal-gitops.dev ${encoded} -->` : text);
}

export function readDescription(
  payload: Payload | null | undefined,
  otherwise = '',
): Pick<LiveEndpoint, 'description' | 'marks'> {
  const text = (payload?.data?.length ? fromPayload(payload) : undefined) ?? otherwise;
  if (typeof text !== 'string') return { marks: {} };
  return { description: text.replace(MARK, ''), marks: Object.fromEntries(new URLSearchParams(MARK.exec(text)?.[1])) };
}

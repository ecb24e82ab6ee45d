// Our marks are comments on exclusions that match no time. That is the one place in a Schedule which can be updated, is
// listed, needs no set-up and is no payload, so no workflow or codec ever sees it.

import type { temporal } from '@temporalio/proto';
import { textIn } from '../../../clients/temporal/payloads.js';
import { canonicalJson } from '../../../core/canonical.js';
import { GROUP } from '../../../core/labels.js';
import { FIELDS } from '../plan/cron.js';
import type { Marks, Part } from '../types.js';

type Spec = temporal.api.schedule.v1.IScheduleSpec | null | undefined;
type Memo = temporal.api.common.v1.IMemo | null | undefined;
type Calendar = temporal.api.schedule.v1.IStructuredCalendarSpec;

/** Stored on the server: these never change. The comments that start with one of them hold one JSON value, in order. */
const PREFIX = { marks: `${GROUP}/marks `, kept: `${GROUP}/kept `, fromGit: `${GROUP}/exclusions-from-git ` } as const;

/** Version 0.1 put both in the memo of a Schedule that it created, and the owner in the workflow's memo of one that it adopted. */
export const MEMO = { owner: `${GROUP}/owner`, creation: `${GROUP}/creation` } as const;

/** The server accepted longer comments on exclusions, but need not go on doing so. Ten such comments are listed. */
const COMMENT_BYTES = 200;

/** A client that writes the Schedule back may fill an empty calendar in as every midnight. In a past year that is harmless. */
const NEVER = { year: [{ start: 2000, end: 2000, step: 1 }] };

function toComments(prefix: string, value: unknown): Calendar[] {
  const comments: string[] = [];
  let comment = prefix;
  for (const character of canonicalJson(value)) {
    if (Buffer.byteLength(comment + character) > COMMENT_BYTES) {
      comments.push(comment);
      comment = prefix;
    }
    comment += character;
  }
  return [...comments, comment].map((text) => ({ ...NEVER, comment: text }));
}

/** The strings in the value, by key or index. Undefined if there are no such comments, or an edit by hand has broken them. */
function fromComments(spec: Spec, prefix: string): Marks | undefined {
  const pieces = (spec?.excludeStructuredCalendar ?? []).flatMap(({ comment }) =>
    comment?.startsWith(prefix) ? comment.slice(prefix.length) : [],
  );
  if (pieces.length === 0) return undefined;
  try {
    const entries = Object.entries(JSON.parse(pieces.join('')));
    return Object.fromEntries(entries.filter((entry): entry is [string, string] => typeof entry[1] === 'string'));
  } catch {
    return undefined;
  }
}

/** A calendar that has an empty field never matches. */
export function canMatch(calendar: Calendar): boolean {
  return FIELDS.every(({ name }) => name === 'year' || calendar[name]?.length);
}

/** The exclusions that hold no mark. */
export function exclusionsOf(spec: Spec): Calendar[] {
  const isOurs = ({ comment }: Calendar) => Object.values(PREFIX).some((prefix) => comment?.startsWith(prefix));
  return (spec?.excludeStructuredCalendar ?? []).filter((calendar) => !isOurs(calendar));
}

/** A Schedule's own memo cannot be changed, so it counts only where there are no comments. */
export function marksOf(spec: Spec, memo: Memo, workflowMemo?: Memo): { marks: Marks; isFirstMark: true | undefined } {
  const written = fromComments(spec, PREFIX.marks);
  const first = Object.entries(MEMO).flatMap(([name, key]) => {
    const text = textIn(memo?.fields?.[key]);
    return text === undefined ? [] : [[name, text] as const];
  });
  const adopter = textIn(workflowMemo?.fields?.[MEMO.owner]);
  const marks: Marks = { ...(written ?? Object.fromEntries(first)), ...(adopter && { owner: adopter }) };
  return { marks, isFirstMark: (!written && !adopter && marks.owner !== undefined) || undefined };
}

/** The parts that were recorded as kept. Undefined if nothing was recorded, not even that there are none. */
export function keptIn(spec: Spec): readonly string[] | undefined {
  const parts = fromComments(spec, PREFIX.kept);
  return parts && Object.values(parts);
}

/** Without this mark they are a person's, whenever they were added. */
export function areExclusionsFromGit(spec: Spec): boolean {
  return fromComments(spec, PREFIX.fromGit) !== undefined;
}

/** Replaces the marks in place. They come first, because the list shows only a Schedule's first ten exclusions. */
export function setMarks(message: temporal.api.schedule.v1.ISchedule, marks: Marks, kept: readonly Part[]) {
  message.spec ??= {};
  const exclusions = exclusionsOf(message.spec);
  message.spec.excludeStructuredCalendar = [
    ...toComments(PREFIX.marks, marks),
    ...toComments(PREFIX.kept, kept),
    ...(exclusions.some(canMatch) && !kept.includes('exclude') ? toComments(PREFIX.fromGit, {}) : []),
    ...exclusions,
  ];
  const start = message.action?.startWorkflow;
  if (start?.memo?.fields?.[MEMO.owner]) {
    const { [MEMO.owner]: _, ...fields } = start.memo.fields;
    start.memo = Object.keys(fields).length > 0 ? { fields } : null;
  }
  return message;
}

// How a Schedule on the server differs from Git. Both sides are put in one normal form first.

import { canonicalJson } from '../../../core/canonical.js';
import { formatDuration, formatTime } from '../../../core/duration.js';
import { clip } from '../../../core/words.js';
import { type Field, type LiveSchedule, type Settings, USUAL } from '../types.js';
import { withKept } from './kept.js';
import { shortest } from './month-end.js';

const NONE = 'none';
const asSet = (texts: readonly string[]) => [...new Set(texts)].sort().join(', ') || NONE;
const asExpressions = (texts?: readonly string[]) => asSet(shortest(texts).map((text) => `"${text}"`));
const asTime = (time: number | undefined) => (time === undefined ? NONE : formatTime(time));
/** To the server, 0 and an empty list are the same as unset. */
const withoutEmpty = (record: object = {}) =>
  canonicalJson(Object.fromEntries(Object.entries(record).filter(([, value]) => value && value.length !== 0)));

/** Each field as text that is equal for equal settings. */
const NORMAL: Readonly<Record<Field, (settings: Settings) => string>> = {
  cron: ({ cron }) => asExpressions(cron),
  intervals: ({ intervals = [] }) =>
    asSet(
      intervals.map(
        ({ every, offset }) => `every ${formatDuration(every)}${offset ? ` at ${formatDuration(offset)}` : ''}`,
      ),
    ),
  exclude: ({ exclude }) => asExpressions(exclude),
  timeZone: ({ timeZone = USUAL.timeZone }) => timeZone,
  jitter: ({ jitter = 0 }) => formatDuration(jitter),
  startAt: ({ startAt }) => asTime(startAt),
  endAt: ({ endAt }) => asTime(endAt),
  overlap: ({ overlap = USUAL.overlap }) => overlap,
  catchupWindow: ({ catchupWindow = USUAL.catchupWindow }) => formatDuration(catchupWindow),
  pauseOnFailure: ({ pauseOnFailure = false }) => `${pauseOnFailure}`,
  paused: ({ paused = false }) => `${paused}`,
  'workflow.type': ({ workflow }) => workflow.type,
  'workflow.taskQueue': ({ workflow }) => workflow.taskQueue,
  'workflow.id': ({ workflow }) => workflow.id ?? NONE,
  'workflow.input': ({ workflow }) => canonicalJson(workflow.input ?? []),
  'workflow.timeouts': ({ workflow }) => withoutEmpty(workflow.timeouts),
  'workflow.retry': ({ workflow: { retry } }) => (retry ? withoutEmpty(retry) : NONE),
  'workflow.memo': ({ workflow }) => canonicalJson(workflow.memo ?? {}),
  // Some SDKs send each value as a list of one.
  'workflow.searchAttributes': ({ workflow }) =>
    canonicalJson(
      Object.fromEntries(
        Object.entries(workflow.searchAttributes ?? {}).map(([name, value]) => [name, [value].flat()]),
      ),
    ),
};

export const ALL_FIELDS = Object.keys(NORMAL) as Field[];

/** Their values are users' data or too long for a message, so only their names are shown. */
const UNSHOWN: readonly Field[] = [
  'workflow.input',
  'workflow.timeouts',
  'workflow.retry',
  'workflow.memo',
  'workflow.searchAttributes',
];

/** Git's settings, with what Git leaves to the server filled in: a person's pause, the workflow's ID, and what is kept. */
export function wantedOf(
  git: Settings,
  { settings, isPausedByUs, kept }: Pick<LiveSchedule, 'settings' | 'isPausedByUs' | 'kept'>,
): Settings {
  const wanted = withKept(git, settings, kept);
  return {
    ...wanted,
    paused: git.paused ?? (settings.paused && !isPausedByUs),
    workflow: { ...wanted.workflow, id: git.workflow.id ?? settings.workflow.id },
  };
}

export function changedFields(wanted: Settings, { settings }: Pick<LiveSchedule, 'settings'>): Field[] {
  return ALL_FIELDS.filter((field) => NORMAL[field](wanted) !== NORMAL[field](settings));
}

export function describeChange(field: Field, before: Settings, after: Settings): string {
  return UNSHOWN.includes(field)
    ? field
    : `${field} from ${clip(NORMAL[field](before))} to ${clip(NORMAL[field](after))}`;
}

/** Whether the change starts work that a build which is still rolling out may be the first to understand. */
export function isRedirecting(fields: readonly Field[], wanted: Settings): boolean {
  return fields.some(
    (field) =>
      field === 'workflow.type' ||
      field === 'workflow.taskQueue' ||
      field === 'workflow.input' ||
      (field === 'paused' && !wanted.paused),
  );
}

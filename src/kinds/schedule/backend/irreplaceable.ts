import type { temporal } from '@temporalio/proto';
import { listed } from '../../../core/words.js';
import { fieldOf } from '../plan/kept.js';
import type { LiveSchedule } from '../types.js';
import { MEMO } from './marks.js';

/** The search attributes that the server itself gives a Schedule. */
const SYSTEM_ATTRIBUTE = /^(Temporal|BuildIds$|BinaryChecksums$)/;

/** SDKs send an empty message for what the user did not set. */
function isSet(value: unknown): boolean {
  if (value instanceof Uint8Array) return value.length > 0;
  return typeof value === 'object' && value !== null ? Object.values(value).some(isSet) : Boolean(value);
}

/** What a delete and a create from Git would lose, as a clause. It names fields, and never their values. */
export function irreplaceableOf(
  { schedule, memo, searchAttributes }: temporal.api.workflowservice.v1.IDescribeScheduleResponse,
  { settings, isPausedByUs, kept, opaque, remainingActions }: LiveSchedule,
): string | undefined {
  const start = schedule?.action?.startWorkflow;
  const ourKeys: readonly string[] = Object.values(MEMO);
  const others = {
    'excluded times': kept.includes('exclude'),
    'a limit on its actions': remainingActions !== undefined,
    'its own time zone data': isSet(schedule?.spec?.timezoneData),
    'a policy to keep the workflow’s ID': schedule?.policies?.keepOriginalWorkflowId,
    headers: isSet(start?.header),
    'a summary or details': isSet(start?.userMetadata),
    'a priority': isSet(start?.priority),
    'a versioning override': isSet(start?.versioningOverride),
    'a memo of its own': Object.keys(memo?.fields ?? {}).some((key) => !ourKeys.includes(key)),
    'search attributes of its own': Object.keys(searchAttributes?.indexedFields ?? {}).some(
      (key) => !SYSTEM_ATTRIBUTE.test(key),
    ),
  };
  const things = [
    ...(settings.paused && !isPausedByUs ? ['a pause that Git did not make'] : []),
    ...[...new Set(kept.filter((part) => part !== 'exclude').map(fieldOf))].map((field) =>
      opaque.includes(field)
        ? `an encoded ${field}`
        : `${/^[aeiou]/.test(field) ? 'an' : 'a'} ${field} that Git did not give it`,
    ),
    ...Object.entries(others).flatMap(([thing, isThere]) => (isThere ? thing : [])),
  ];
  return things.length > 0 ? `it has ${listed(things)}` : undefined;
}

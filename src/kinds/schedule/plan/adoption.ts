// Whether a Schedule that has no owner mark is the one that Git describes, and what bringing it in line destroys.

import { canonicalJson } from '../../../core/canonical.js';
import { clip, listed } from '../../../core/words.js';
import { ADOPT, type LiveSchedule, type Schedule, type ScheduleEntry } from '../types.js';
import { changedFields, wantedOf } from './changes.js';
import { declares, fieldOf, valueOfPart } from './kept.js';

const jobOf = ({ workflow }: Pick<Schedule, 'workflow'>) => `${clip(workflow.type)} on ${clip(workflow.taskQueue)}`;

/** Why it looks like another job than Git's, as a clause. */
function whyAnothers(git: Schedule, { settings }: LiveSchedule): string | undefined {
  const isSame = git.workflow.type === settings.workflow.type && git.workflow.taskQueue === settings.workflow.taskQueue;
  return isSame ? undefined : `starts ${jobOf(settings)}, not ${jobOf(git)}`;
}

/** An entry alone proves nothing, since the `prepare` of a sync that then failed may have stored it. */
function wasNeverOurs(live: LiveSchedule, { owner, identity }: ScheduleEntry): boolean {
  return (live.marks.owner ?? owner) === undefined && identity?.acquired !== 'created';
}

export function whyNotAdopted(git: Schedule, live: LiveSchedule): string | undefined {
  if (git.adopt) return undefined;
  const annotate = `annotate it ${ADOPT}: "true" for one sync`;
  const objection = whyAnothers(git, live);
  if (objection)
    return `already exists and ${objection}, so it may be another team’s and is left alone. Use another name or, to overwrite it for good, ${annotate}.`;
  const hasEnd = live.remainingActions !== undefined || live.settings.endAt !== undefined;
  return hasEnd && git.endAt === undefined
    ? `already exists, and has an end that its manifest lacks, so it is left alone. Temporal deletes a Schedule that has ended, and one that is then made from Git would fire for ever. State its endAt or, to adopt it all the same, ${annotate}.`
    : undefined;
}

export function keptOnAdoption(git: Schedule, live: LiveSchedule): string | undefined {
  const staying = new Set(live.kept.filter((part) => !declares(git, part)).map(fieldOf));
  return staying.size === 0 ? undefined : `It keeps what the manifest lacks of ${listed([...staying])}.`;
}

/** What Git replaces that did not come from Git. */
export function overwrittenBy(git: Schedule, live: LiveSchedule, entry: ScheduleEntry): string | undefined {
  if (wasNeverOurs(live, entry) && whyAnothers(git, live)) return `a Schedule that starts ${jobOf(live.settings)}`;
  const replaced = live.kept
    .filter((part) => declares(git, part))
    .filter((part) => canonicalJson([valueOfPart(git, part)]) !== canonicalJson([valueOfPart(live.settings, part)]))
    .map(fieldOf);
  if (replaced.length === 0) return undefined;
  const fields = changedFields(wantedOf(git, live), live).filter((field) => replaced.includes(field));
  return fields.length > 0 ? `its ${listed(fields)}` : undefined;
}

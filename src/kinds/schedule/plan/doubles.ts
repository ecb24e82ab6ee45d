// A kustomize prefix renames a TemporalSync together with its Schedules. That makes a new package with an empty ledger, and
// the old one has no Jobs left to remove anything, so each job would fire under both names for good.

import { NAMESPACE_ANNOTATION } from '../../../core/labels.js';
import { defaultIdentity } from '../../../core/names.js';
import type { Context, Item, LiveSchedule, Schedule } from '../types.js';
import { wantedOf } from './changes.js';
import { isSameJobAndTimes } from './job.js';

/** A manifest may leave out an input that its Schedule has, if that is encoded or was there before the mark. */
function doesTheJobOf(live: LiveSchedule, schedule: Schedule): boolean {
  return !live.settings.paused && isSameJobAndTimes(wantedOf(schedule, live), live);
}

/** A new Schedule is refused while one of a package in the same Kubernetes namespace does its job at the same times. */
export function refusedAsDouble({ intent, look }: Context, schedule: Schedule): Item | undefined {
  const scope = { connection: schedule.connection, namespace: schedule.temporalNamespace };
  const list = look({ type: 'schedule-list', ...scope });
  if (list.state !== 'known' || schedule.paused) return undefined;
  const neighbours = defaultIdentity(intent.namespace, '');
  for (const { name, workflowType, marks } of list.value) {
    const { owner } = marks;
    if (workflowType !== schedule.workflow.type || owner === intent.identity || !owner?.startsWith(neighbours))
      continue;
    const fact = look({ type: 'schedule', ...scope, name });
    if (fact.state === 'failed') {
      const message = `Schedule ${schedule.name} is not created until ${name}, which may do the same job, can be read: ${fact.error}`;
      return { reason: 'schedule-unreadable', message };
    }
    if (fact.state !== 'known' || !doesTheJobOf(fact.value, schedule)) continue;
    const message = `Schedule ${schedule.name} is not created, because ${name} of the package ${owner} starts the same work at the same times. If that is this package’s former name, set spec.scheduleId to ${name} and annotate it ${NAMESPACE_ANNOTATION.takeOverFrom}: "${owner}". Otherwise pause or delete ${name}.`;
    return { reason: 'schedule-double', message };
  }
  return undefined;
}

import { parseDuration, SECOND } from '../../../core/duration.js';
import type { Problem } from '../../../core/problem.js';
import type { Resource } from '../../../manifests/krm/index.js';
import { problemAt } from '../../../manifests/krm/index.js';
import { parseCron } from '../plan/cron.js';
import { firesAfter, type Timing } from '../plan/times.js';
import { isTimeZone, NOT_A_ZONE } from './schema.js';

type Interval = NonNullable<Timing['intervals']>[number];

const FIRST_TIME = Date.UTC(2000, 0, 1);

/**
 * Checks when a Schedule fires, and moves `CRON_TZ=` and `@every` to the fields in which the server would report them.
 * A render must not depend on the day, so times that are merely in the past are left for the plan to find.
 */
export function readTiming(resource: Resource, written: Timing, problems: Problem[], warnings: Problem[]): Timing {
  const before = problems.length;
  const cron: string[] = [];
  const intervals = [...(written.intervals ?? [])];
  let { timeZone } = written;
  for (const [index, line] of (written.cron ?? []).entries()) {
    const at = (message: string, mend: string) => problemAt(resource, ['spec', 'cron', index], message, mend);
    const [, zone, text = ''] = /^(?:(?:CRON_)?TZ=(\S+) )?(.*)$/.exec(line.trim().replace(/\s+/g, ' ')) ?? [];
    if (zone !== undefined && !isTimeZone(zone)) problems.push(at(`has a zone that ${NOT_A_ZONE[0]}`, NOT_A_ZONE[1]));
    else if (
      zone !== undefined &&
      zone !== written.timeZone &&
      (written.timeZone !== undefined || written.cron?.some((other) => !other.includes(`TZ=${zone}`)))
    ) {
      problems.push(
        at('names a time zone that the rest of the Schedule does not have.', 'Name the zone once, in spec.timeZone.'),
      );
    }
    timeZone ??= zone;
    if (text.startsWith('@every')) {
      const interval = intervalOf(text);
      if (interval) intervals.push(interval);
      else
        problems.push(
          at('is not an interval of whole seconds.', 'Write it like "@every 90m", or "@every 1h/5m" with an offset.'),
        );
      continue;
    }
    const calendar = parseCron(text);
    if (typeof calendar === 'string')
      problems.push(at(calendar, 'Write minute, hour, day of month, month and day of week, such as "0 2 * * *".'));
    else if (!firesAfter({ cron: [text] }, FIRST_TIME - SECOND))
      problems.push(at('matches no date, so it would never fire.', 'Correct its day or its month.'));
    else if (calendar.dayOfMonth.length < 31 && calendar.dayOfWeek.length < 7) {
      const message =
        'limits both the day of the month and the day of the week. Unlike cron, Temporal fires only when both match.';
      warnings.push(at(message, 'To fire when either matches, write two expressions.'));
    }
    if (typeof calendar !== 'string' && /^([^\s#@]+ ){5}\* ?(#.*)?$/.test(text)) {
      const message = 'has six fields. Temporal reads the first as minutes, not seconds, and the last as years.';
      warnings.push(at(message, 'Remove the last field or, to start with seconds, add a seventh: "*".'));
    }
    cron.push(text);
  }
  const timing = {
    ...written,
    cron: cron.length > 0 ? cron : undefined,
    intervals: intervals.length > 0 ? intervals : undefined,
    timeZone,
  };
  if (problems.length > before) return timing;
  if (!timing.cron && !timing.intervals) {
    problems.push(
      problemAt(
        resource,
        ['spec', 'cron'],
        'is missing, and so is spec.intervals, so it would never fire.',
        'Give it one of the two.',
      ),
    );
  } else if (!firesAfter(timing, FIRST_TIME - SECOND)) {
    const path = ['spec', written.endAt === undefined ? 'startAt' : 'endAt'];
    problems.push(
      problemAt(resource, path, 'leaves no time at which it could fire.', 'Widen the span from startAt to endAt.'),
    );
  }
  return timing;
}

function intervalOf(text: string): Interval | undefined {
  const [, first = '', second = '0'] = /^@every ([^\s/#]+)(?:\/([^\s#]+))? ?(?:#.*)?$/.exec(text) ?? [];
  const [every = 0, offset = -1] = [parseDuration(first), parseDuration(second)];
  const isValid = offset >= 0 && offset < every && every % SECOND === 0 && offset % SECOND === 0;
  return isValid ? { every, offset: offset || undefined } : undefined;
}

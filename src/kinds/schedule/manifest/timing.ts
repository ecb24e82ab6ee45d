import type * as z from 'zod';
import { parseDuration, SECOND } from '../../../core/duration.js';
import { type Path, problemAt, type Resource } from '../../../manifests/krm/index.js';
import type { Context } from '../../../manifests/sync/context.js';
import { firesAfter, type Timing } from '../plan/times.js';
import { zoneNamed } from '../plan/zone.js';
import { excludesAll, idleExclusionDoubt, readExclusion } from './exclusions.js';
import { doubtsAbout, expressionOf, inTemporalsTerms, misreadingOf, type Words } from './expression.js';
import { isTimeZone, NOT_A_ZONE, type scheduleSpecSchema, usualZoneName } from './schema.js';
import { clockChangeDoubt, isOffTheClock } from './summer-time.js';

type Written = Pick<z.output<typeof scheduleSpecSchema>, keyof Timing | 'calendars'>;
type Interval = NonNullable<Timing['intervals']>[number];

const FIRST_TIME = Date.UTC(2000, 0, 1);

/**
 * Checks when a Schedule fires, and puts that in the fields in which the server would report it.
 * A render must not depend on the day, so times that are merely in the past are left for the plan to find.
 */
export function readTiming({ problems, warnings, misread }: Context, resource: Resource, written: Written): Timing {
  const before = problems.length;
  const at = (path: Path, words: Words | undefined) =>
    words ? [problemAt(resource, ['spec', ...path], ...words)] : [];
  const refuse = (path: Path, ...words: Words) => problems.push(...at(path, words));
  const expressions: { path: Path; cron: string[] }[] = [];
  const intervals = (written.intervals ?? []).map((interval, index) => ({ path: ['intervals', index], interval }));

  function readExpression(path: Path, text: string, mend: string): void {
    const cron = inTemporalsTerms(text);
    if (typeof cron === 'string') refuse(path, cron, mend);
    else if (!firesAfter({ cron }, FIRST_TIME - SECOND))
      refuse(path, 'matches no date, so it would never fire.', 'Correct its day or its month.');
    else {
      expressions.push({ path, cron });
      misread.push(...at(path, misreadingOf(text)));
    }
  }

  let { timeZone } = written;
  const lines = (written.cron ?? []).map((line) => {
    const [, zone, text = ''] = /^(?:(?:CRON_)?TZ=(\S+) )?(.*)$/.exec(line.trim().replace(/\s+/g, ' ')) ?? [];
    return { zone: zone && usualZoneName(zone), text };
  });
  for (const [index, { zone, text }] of lines.entries()) {
    const path = ['cron', index];
    const isShared =
      written.timeZone === undefined && !written.calendars?.length && lines.every((one) => one.zone === zone);
    if (zone !== undefined && !isTimeZone(zone)) refuse(path, `has a zone that ${NOT_A_ZONE[0]}`, NOT_A_ZONE[1]);
    else if (zone !== undefined && zone !== written.timeZone && !isShared)
      refuse(
        path,
        'names a time zone that the rest of the Schedule does not have.',
        'Name the zone once, in spec.timeZone.',
      );
    timeZone ??= zone;
    const interval = intervalOf(text);
    if (interval) intervals.push({ path, interval });
    else if (text.startsWith('@every'))
      refuse(
        path,
        'is not an interval of whole seconds.',
        'Write it like "@every 90m", or "@every 1h/5m" with an offset.',
      );
    else {
      readExpression(path, text, 'Write minute, hour, day of month, month and day of week, such as "0 4 * * *".');
      warnings.push(...doubtsAbout(text).flatMap((doubt) => at(path, doubt)));
    }
  }
  for (const [index, calendar] of (written.calendars ?? []).entries())
    readExpression(
      ['calendars', index],
      expressionOf(calendar),
      'Write it as in a cron expression, such as 9, 1-5 or MON,FRI.',
    );
  const exclusions = written.exclude?.map((line, index) => {
    const path = ['exclude', index];
    const excluded = readExclusion(line);
    if (excluded) misread.push(...at(path, misreadingOf(line.trim())));
    else
      refuse(
        path,
        'is neither a date nor a cron expression that matches one.',
        'Write it like "2030-12-25", or "* * 25 12 *" for every year.',
      );
    return { path, excluded: excluded ?? [] };
  });

  const zone = zoneNamed(timeZone ?? 'UTC');
  const timeOf = (time: Written['startAt']) => time && (time.isLocal && zone ? zone.timeOf(time.at) : time.at);
  const timing = {
    cron: expressions.length > 0 ? expressions.flatMap(({ cron }) => cron) : undefined,
    intervals: intervals.length > 0 ? intervals.map(({ interval }) => interval) : undefined,
    exclude: exclusions?.flatMap(({ excluded }) => excluded),
    timeZone,
    startAt: timeOf(written.startAt),
    endAt: timeOf(written.endAt),
  };
  if (problems.length > before) return timing;
  if (!timing.cron && !timing.intervals)
    refuse(
      ['cron'],
      'is missing, and so are spec.calendars and spec.intervals, so it would never fire.',
      'Give it one of them.',
    );
  else if (excludesAll(timing))
    refuse(['exclude'], 'leaves no time at which it could fire.', 'Exclude less, or set paused: true.');
  else if (!firesAfter({ ...timing, exclude: undefined }, FIRST_TIME - SECOND))
    refuse(
      [written.endAt === undefined ? 'startAt' : 'endAt'],
      'leaves no time at which it could fire.',
      'Widen the span from startAt to endAt.',
    );

  const inUtc: Words = [
    `is an interval, which counts in UTC and not in ${timeZone}.`,
    'For times on that zone’s clocks, write a cron expression. Otherwise remove the zone.',
  ];
  warnings.push(
    ...expressions.flatMap(({ path, cron }) => at(path, clockChangeDoubt({ ...timing, cron }))),
    ...intervals.flatMap(({ path, interval }) => (isOffTheClock(interval.every, timeZone) ? at(path, inUtc) : [])),
    ...(exclusions ?? []).flatMap(({ path, excluded }) => at(path, idleExclusionDoubt(timing, excluded))),
  );
  return timing;
}

function intervalOf(text: string): Interval | undefined {
  const [, first = '', second = '0'] = /^@every ([^/#]+)(?:\/([^#]+))?(?:#.*)?$/.exec(text) ?? [];
  const [every = 0, offset = -1] = [parseDuration(first.trim()), parseDuration(second.trim())];
  const isValid = offset >= 0 && offset < every && every % SECOND === 0 && offset % SECOND === 0;
  return isValid ? { every, offset: offset || undefined } : undefined;
}

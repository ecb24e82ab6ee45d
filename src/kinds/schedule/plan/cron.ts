// Cron expressions as Temporal reads them, and the one way in which we write each.

/** The values that each field matches, in order. A time matches if all its fields do. No `year` means any. */
export type Calendar = Readonly<Record<(typeof FIELDS)[number]['name'], readonly number[]>>;

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const DAYS = 'sunday monday tuesday wednesday thursday friday saturday'.split(' ');

export const LAST_YEAR = 2100;

export const FIELDS = [
  { name: 'second', least: 0, most: 59 },
  { name: 'minute', least: 0, most: 59 },
  { name: 'hour', least: 0, most: 23 },
  { name: 'dayOfMonth', least: 1, most: 31 },
  { name: 'month', least: 1, most: 12, words: MONTHS, shortest: 3 },
  // Sunday is both 0 and 7.
  { name: 'dayOfWeek', least: 0, most: 7, words: DAYS, shortest: 2 },
  { name: 'year', least: 2000, most: LAST_YEAR },
] as const;

type FieldRule = (typeof FIELDS)[number];

const SHORTHANDS = new Map([
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
  ['@monthly', '0 0 1 * *'],
  ['@weekly', '0 0 * * 0'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@hourly', '0 * * * *'],
]);

/** The calendar of an expression, or what is wrong with it, as the end of a sentence. */
export function parseCron(text: string): Calendar | string {
  const body = text.replace(/#.*/s, '').trim();
  const written = (SHORTHANDS.get(body) ?? body).split(/\s+/);
  if (written.length < 5 || written.length > 7) return 'does not have five, six or seven fields.';
  const parts = written.length === 7 ? written : ['0', ...written];
  const calendar: Record<string, number[]> = {};
  for (const [index, field] of FIELDS.entries()) {
    const part = parts[index] ?? '*';
    const terms = field.name === 'year' && part === '*' ? [] : part.split(',').map((term) => valuesOf(term, field));
    if (terms.includes(undefined)) {
      return `has ${field.name === 'hour' ? 'an' : 'a'} ${field.name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)} that is not a number, list, range or step within ${field.least}-${field.most}.`;
    }
    calendar[field.name] = inOrder(
      terms.flatMap((values) => values ?? []).map((value) => (field.name === 'dayOfWeek' ? value % 7 : value)),
    );
  }
  return calendar as unknown as Calendar;
}

function valuesOf(term: string, field: FieldRule): number[] | undefined {
  const match = /^(?:\*|(\w+)(?:-(\w+))?)(?:\/(\d{1,9}))?$/.exec(term);
  if (!match) return undefined;
  const [, from, to, step] = match;
  const start = from === undefined ? field.least : numberOf(from, field);
  const end = to !== undefined ? numberOf(to, field) : from === undefined || step !== undefined ? field.most : start;
  const isValid = field.least <= start && start <= end && end <= field.most && Number(step ?? 1) > 0;
  return isValid ? range(start, end, Number(step ?? 1)) : undefined;
}

function numberOf(word: string, field: FieldRule): number {
  if (/^\d+$/.test(word)) return Number(word);
  if (!('words' in field) || word.length < field.shortest) return Number.NaN;
  const index = field.words.findIndex((name) => name.startsWith(word.toLowerCase()));
  return index < 0 ? Number.NaN : field.least + index;
}

export function range(start: number, end: number, step: number): number[] {
  const values: number[] = [];
  for (let value = start; value <= end; value += step) values.push(value);
  return values;
}

export function inOrder(values: readonly number[]): number[] {
  return [...new Set(values)].sort((a, b) => a - b);
}

/** Equal for calendars that match the same values. It has five fields unless it needs seconds or years. */
export function formatCron(calendar: Calendar): string {
  const [second, ...rest] = FIELDS.map((field) => formatField(calendar[field.name], field));
  if (second !== '0') return [second, ...rest].join(' ');
  return (calendar.year.length > 0 ? rest : rest.slice(0, -1)).join(' ');
}

function formatField(values: readonly number[], { name, least, most }: FieldRule): string {
  if (values.length === 1) return `${values[0]}`;
  if (values.length === 0 || values.length === (name === 'dayOfWeek' ? 7 : most - least + 1)) return '*';
  const step = (values[1] ?? 0) - least;
  const isStepped =
    name !== 'dayOfWeek' && values.length > 2 && step > 1 && values.join() === range(least, most, step).join();
  if (isStepped) return `*/${step}`;
  return runsIn(values)
    .map(([start, end]) => (start === end ? start : `${start}-${end}`))
    .join(',');
}

/** The first and the last of each run of consecutive values. */
export function runsIn(values: readonly number[]): [start: number, end: number][] {
  const starts = values.filter((value, index) => values[index - 1] !== value - 1);
  const ends = values.filter((value, index) => values[index + 1] !== value + 1);
  return starts.map((start, index) => [start, ends[index] ?? start]);
}

/** A sweep looks at each expression about ten times. */
const parsed = new Map<string, Calendar | string>();

/** The calendars of expressions that were checked when they were read. */
export function calendarsOf(expressions: readonly string[] = []): Calendar[] {
  return expressions.flatMap((text) => {
    const calendar = parsed.get(text) ?? parseCron(text);
    parsed.set(text, calendar);
    return typeof calendar === 'string' ? [] : calendar;
  });
}

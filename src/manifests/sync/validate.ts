import * as z from 'zod';
import { parseDuration } from '../../core/duration.js';
import { GROUP } from '../../core/labels.js';
import { distance } from '../../core/nearest.js';
import type { Problem } from '../../core/problem.js';
import { groupOf, isMapping, type Path, problemAt, type Resource, valueAt } from '../krm/index.js';
import { respelt } from './respell.js';

/** Options for a zod check, so that its problem has a mend of its own. */
export function says(message: string, mend: string): { error: string } {
  return { error: `${message}\n${mend}` };
}

/** The reverse of `says`. */
function wordsOf(text: string): Pick<Problem, 'message' | 'mend'> {
  const [message = '', mend] = text.split('\n');
  return { message, mend };
}

/** The first thing wrong with a value that is in no manifest, such as a flag's. */
export function faultOf(schema: z.ZodType, value: unknown): Pick<Problem, 'message' | 'mend'> | undefined {
  const [issue] = schema.safeParse(value).error?.issues ?? [];
  return issue && wordsOf(issue.message);
}

const NOT_DURATION = says('is not a duration.', 'Write a number and a unit, such as 30s, 1h30m or 7d.');

/** Text in, milliseconds out. Give it a default with `.prefault('1h')`. */
export const duration = z
  .union([z.string(), z.literal(0)], NOT_DURATION)
  .refine((text) => parseDuration(String(text)) !== undefined, NOT_DURATION)
  .transform((text) => parseDuration(String(text)) ?? 0);

/** The parsed value at `path`. If it does not fit, every fault is added to `problems`, and the result is undefined. */
export function validate<T extends z.ZodType>(
  schema: T,
  resource: Resource,
  path: Path,
  problems: Problem[],
): z.output<T> | undefined {
  const written = valueAt(resource.value, path);
  // Any other kind goes on to a reader of its own, which would refuse another spelling.
  const value = groupOf(resource) === GROUP ? respelt(schema, written) : written;
  const parsed = schema.safeParse(value, { error: wordIssue, reportInput: true });
  if (parsed.success) return parsed.data;
  for (const issue of parsed.error.issues) {
    const at = [...path, ...(issue.path as Path)];
    if (issue.code === 'unrecognized_keys') {
      const [, fields = ''] = issue.message.split('\n');
      for (const key of issue.keys) {
        const mend = didYouMean(key, fields.split(', ')) ?? `Remove it. The fields here are ${fields}.`;
        problems.push(problemAt(resource, [...at, key], 'is not a known field.', mend));
      }
    } else {
      const text = issue.code === 'invalid_key' ? (issue.issues[0] ?? issue).message : issue.message;
      const { message, mend } = wordsOf(text);
      problems.push(problemAt(resource, at, message, mend));
    }
  }
  return undefined;
}

const SHAPES: Readonly<Record<string, string>> = {
  object: 'a mapping',
  record: 'a mapping',
  array: 'a list',
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
};

/** A message and a mend, on a line each. Values are never quoted: one may be a secret in the wrong place. */
function wordIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'is missing.\nAdd it.';
  switch (issue.code) {
    case 'unrecognized_keys':
      return `\n${issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape).join(', ') : ''}`;
    case 'invalid_type': {
      const shape = SHAPES[issue.expected] ?? issue.expected;
      if (issue.input === null) return `is empty.\nMake it ${shape}, or remove it.`;
      const isScalar = !isMapping(issue.input) && !Array.isArray(issue.input);
      if (issue.expected === 'string' && isScalar) return 'is not text to YAML.\nPut it in quotes.';
      return `has the wrong type.\nMake it ${shape}.`;
    }
    case 'invalid_value': {
      const choices = issue.values.map(String);
      return `is not allowed.\n${didYouMean(String(issue.input), choices) ?? `Use ${choices.join(', or ')}.`}`;
    }
    case 'too_small':
      if (issue.origin !== 'number' && issue.minimum === 1) return 'is empty.\nFill it in.';
      return `is too small.\nMake it ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}.`;
    case 'too_big':
      if (issue.origin === 'string') return `is too long.\nKeep it to ${issue.maximum} characters.`;
      return `is too large.\nMake it ${issue.inclusive ? 'at most' : 'less than'} ${issue.maximum}.`;
    default:
      return undefined;
  }
}

/** `Did you mean "x"?`, if a choice is near enough to what was written. */
export function didYouMean(written: string, choices: Iterable<string>): string | undefined {
  let best: string | undefined;
  let least = Math.max(1, Math.floor(written.length / 3)) + 1;
  for (const choice of choices) {
    if (Math.abs(choice.length - written.length) >= least) continue;
    const found = distance(written.toLowerCase(), choice.toLowerCase());
    if (found < least) [best, least] = [choice, found];
  }
  return best === undefined ? undefined : `Did you mean "${best}"?`;
}

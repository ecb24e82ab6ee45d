// Our own kinds take a value in any spelling that has only one meaning. What a schema takes as it stands is never changed.
import type * as z from 'zod';
import { deepCopy, isMapping, type Path, setAt, valueAt } from '../krm/index.js';

/** The value with each field that the schema refuses put as the schema wants it, where that is clear. */
export function respelt(schema: z.ZodType, value: unknown): unknown {
  const mends = (schema.safeParse(value).error?.issues ?? []).flatMap((issue) => {
    const path = issue.path as Path;
    const meant = path.length > 0 ? meantBy(valueAt(value, path), issue) : undefined;
    return meant === undefined ? [] : [{ path, meant }];
  });
  if (mends.length === 0) return value;
  const copy = deepCopy(value);
  for (const { path, meant } of mends) setAt(copy, path, meant);
  // What has become a list's item has not been looked at yet.
  return respelt(schema, copy);
}

const lettersOf = (text: string) => text.toLowerCase().replace(/[-_ ]/g, '');

function meantBy(written: unknown, issue: z.core.$ZodIssue): unknown {
  const text = typeof written === 'string' ? written : '';
  if (issue.code === 'invalid_value')
    return issue.values.find((choice) => typeof choice === 'string' && lettersOf(choice) === lettersOf(text));
  if (issue.code !== 'invalid_type') return undefined;
  switch (issue.expected) {
    case 'boolean':
      return /^(true|false)$/i.test(text) ? /^t/i.test(text) : undefined;
    case 'number':
      return /^-?(0|[1-9]\d{0,14})(\.\d+)?$/.test(text) ? Number(text) : undefined;
    case 'array': {
      // Text with a comma, a space or a bracket may be meant as several items, or as JSON.
      const isOneItem = isMapping(written) ? Object.keys(written).length > 0 : /^[^\s,;[{"]+$/.test(text);
      return isOneItem ? [written] : undefined;
    }
    default:
      return undefined;
  }
}

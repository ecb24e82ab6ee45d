import * as z from 'zod';
import { InputError, type Problem } from '../../core/problem.js';
import { kindOfDirectory, SOURCE_OPTIONS, type SourceOptions } from '../../manifests/source/index.js';

/** Only what Argo CD's form should offer for this kind of source. */
export function announceParameters(directory: string): object[] {
  const kind = kindOfDirectory(directory);
  return SOURCE_OPTIONS.filter(({ only = kind }) => only === kind).map(
    ({ name, description, placeholder, repeats }) => ({
      name,
      title: description,
      tooltip: `As --${name} <${placeholder}>`,
      collectionType: repeats ? 'array' : 'string',
    }),
  );
}

/** ARGOCD_APP_PARAMETERS, which anyone who can write to the repository controls. `loadSource` checks the values. */
export function readParameters(json: string | undefined): SourceOptions {
  const problems: Problem[] = [];
  const given = new Map<keyof SourceOptions, string[]>();
  for (const { name, string, array, map } of parse(json || 'null')) {
    const field = `plugin parameter ${JSON.stringify(name)}`;
    const option = SOURCE_OPTIONS.find((candidate) => candidate.name === name);
    if (!option) {
      problems.push({
        field,
        message: 'is not known.',
        mend: `Use ${SOURCE_OPTIONS.map((known) => known.name).join(', ')}.`,
      });
      continue;
    }
    const pairs = Object.entries(map ?? {}).map(([key, value]) => `${key}=${value}`);
    // Argo CD's form sends an empty string for a field that was cleared.
    const values = [...(given.get(option.key) ?? []), string ?? '', ...(array ?? []), ...pairs].filter(Boolean);
    if (values.length > 1 && !option.repeats)
      problems.push({ field, message: 'takes one value.', mend: 'Give it once, as a string.' });
    given.set(option.key, values);
  }
  if (problems.length > 0) throw new InputError(...problems);
  return Object.fromEntries(
    SOURCE_OPTIONS.map(({ key, repeats }) => [key, repeats ? given.get(key) : given.get(key)?.[0]]),
  );
}

function parse(json: string) {
  const parameter = z.object({
    name: z.string(),
    string: z.string().nullish(),
    array: z.array(z.string()).nullish(),
    map: z.record(z.string(), z.string()).nullish(),
  });
  try {
    return z.array(parameter).nullable().parse(JSON.parse(json)) ?? [];
  } catch {
    const mend = 'Give each parameter a name, and a string, array or map.';
    throw new InputError({ field: 'ARGOCD_APP_PARAMETERS', message: 'is not a JSON list of parameters.', mend });
  }
}

import * as z from 'zod';
import { InputError, type Problem } from '../../core/problem.js';
import { kindOfDirectory, SOURCE_OPTIONS, type SourceOptions } from '../../manifests/source/index.js';
import { didYouMean } from '../../manifests/sync/validate.js';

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

/** What Argo CD's own Helm source expands. No other variable is read, since the sidecar's may hold credentials. */
const BUILD_VARIABLES = [
  'ARGOCD_APP_NAME',
  'ARGOCD_APP_NAMESPACE',
  'ARGOCD_APP_PROJECT_NAME',
  'ARGOCD_APP_REVISION',
  'ARGOCD_APP_REVISION_SHORT',
  'ARGOCD_APP_REVISION_SHORT_8',
  'ARGOCD_APP_SOURCE_PATH',
  'ARGOCD_APP_SOURCE_REPO_URL',
  'ARGOCD_APP_SOURCE_TARGET_REVISION',
];

/** `$NAME` or `${NAME}`, perhaps after a second `$` that escapes it. Any other `$` is text, as in a password. */
const VARIABLE = /(\$?)\$(?:\{(ARGOCD_APP_\w*)\}|(ARGOCD_APP_\w*))/g;

function expand(text: string, isSet: boolean, env: NodeJS.ProcessEnv, field: string, problems: Problem[]): string {
  return text.replace(VARIABLE, (whole, escaped: string, braced?: string, bare?: string) => {
    if (escaped) return whole.slice(1);
    const name = braced ?? bare ?? '';
    if (!BUILD_VARIABLES.includes(name)) {
      const mend = didYouMean(name, BUILD_VARIABLES) ?? `Use one of ${BUILD_VARIABLES.join(', ')}.`;
      problems.push({ field, message: `uses $${name}, which is not one of Argo CD’s build variables.`, mend });
      return whole;
    }
    const value = env[name] ?? '';
    // A branch's name may hold a comma, at which Helm would start another assignment.
    return isSet ? value.replace(/[\\,{]/g, '\\$&') : value;
  });
}

/** Helm would start another assignment at a comma. As in Argo CD's own Helm source, `{a,b}` is still a list. */
function asOneValue(value: string): string {
  return /^\{.*\}$/s.test(value) ? value : value.replace(/(?<!\\),/g, '\\,');
}

/** ARGOCD_APP_PARAMETERS, which anyone who can write to the repository controls. `loadSource` checks the values. */
export function readParameters(env: NodeJS.ProcessEnv): SourceOptions {
  const problems: Problem[] = [];
  const given = new Map<keyof SourceOptions, string[]>();
  for (const { name, string, array, map } of parse(env.ARGOCD_APP_PARAMETERS || 'null')) {
    const field = `plugin parameter ${JSON.stringify(name)}`;
    const option = SOURCE_OPTIONS.find((candidate) => candidate.name === name);
    if (!option) {
      problems.push({
        field,
        message: 'is not known to this plugin.',
        mend: `Use ${SOURCE_OPTIONS.map((known) => known.name).join(', ')}.`,
      });
      continue;
    }
    const pairs = Object.entries(map ?? {}).map(
      ([key, value]) => `${key}=${option.key === 'set' ? asOneValue(value) : value}`,
    );
    // Argo CD's form sends an empty string for a field that was cleared.
    const written = [string ?? '', ...(array ?? []), ...pairs].filter(Boolean);
    const expanded = written.map((text) => expand(text, option.key === 'set', env, field, problems));
    const values = [...(given.get(option.key) ?? []), ...expanded];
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

import * as z from 'zod';
import { InputError, type Problem } from '../../core/problem.js';
import { deepCopy, eachString, setAt, toYaml } from '../krm/index.js';
import { didYouMean } from '../sync/validate.js';
import { inlineValues, SOURCE_OPTIONS, type SourceOptions } from './options.js';

// An Application's `plugin.parameters`, and the variables in them. Anyone who can write to the repository controls both.

export const parametersSchema = z.array(
  z.object({
    name: z.string(),
    string: z.string().nullish(),
    array: z.array(z.string()).nullish(),
    map: z.record(z.string(), z.string()).nullish(),
  }),
);

/** Has every option, also those that are not given. `loadSource` checks the values. */
export function optionsOf(parameters: z.output<typeof parametersSchema>, file?: string): SourceOptions {
  const problems: Problem[] = [];
  const given = new Map<keyof SourceOptions, string[]>();
  for (const { name, string, array, map } of parameters) {
    const field = `plugin parameter ${JSON.stringify(name)}`;
    const option = SOURCE_OPTIONS.find((candidate) => candidate.name === name);
    if (!option) {
      const mend = `Use ${SOURCE_OPTIONS.map((known) => known.name).join(', ')}.`;
      problems.push({ file, field, message: 'is not known to this plugin.', mend });
      continue;
    }
    const pairs = Object.entries(map ?? {}).map(
      ([key, value]) => `${key}=${option.key === 'set' ? asOneValue(value) : value}`,
    );
    // Argo CD's form sends an empty string for a field that was cleared.
    const values = [...(given.get(option.key) ?? []), string ?? '', ...(array ?? []), ...pairs].filter(Boolean);
    if (values.length > 1 && !option.repeats)
      problems.push({ file, field, message: 'takes one value.', mend: 'Give it once, as a string.' });
    given.set(option.key, values);
  }
  if (problems.length > 0) throw new InputError(...problems);
  return Object.fromEntries(
    SOURCE_OPTIONS.map(({ key, repeats }) => [key, repeats ? given.get(key) : given.get(key)?.[0]]),
  );
}

/** Helm would start another assignment at a comma. As in Argo CD's own Helm source, `{a,b}` is still a list. */
function asOneValue(value: string): string {
  return /^\{.*\}$/s.test(value) ? value : value.replace(/(?<!\\),/g, '\\,');
}

/** What Argo CD's own Helm source expands. Only these and `plugin.env` are read, since the sidecar's may hold credentials. */
export const BUILD_VARIABLES = [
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

/** What Argo CD puts before each name in `plugin.env`. */
export const ENV_PREFIX = 'ARGOCD_ENV_';

/** `$NAME` or `${NAME}`, perhaps after a second `$` that escapes it. Any other `$` is text, as in a password. */
const VARIABLE = /(\$?)\$(?:\{(ARGOCD_(?:APP|ENV)_[\w.-]*)\}|(ARGOCD_(?:APP|ENV)_\w*))/g;

/** The options with Argo CD's variables filled in, and the entries of `plugin.env` that none of them uses. */
export function expandOptions(options: SourceOptions, env: NodeJS.ProcessEnv, file?: string) {
  const problems: Problem[] = [];
  const unused = new Set(Object.keys(env).filter((name) => name.startsWith(ENV_PREFIX)));

  function expand(text: string, option: string): string {
    return text.replace(VARIABLE, (whole, escaped: string, braced?: string, bare?: string) => {
      if (escaped) return whole.slice(1);
      const name = braced ?? bare ?? '';
      const value = name.startsWith(ENV_PREFIX) || BUILD_VARIABLES.includes(name) ? env[name] : undefined;
      unused.delete(name);
      if (value === undefined) problems.push({ file, field: `parameter "${option}"`, ...whyUnset(name) });
      // A branch's name may hold a comma, at which Helm would start another assignment.
      return (option === 'set' ? value?.replace(/[\\,{]/g, '\\$&') : value) ?? whole;
    });
  }

  /** In its texts alone, so that a variable can add no key. */
  function expandValues(text: string, option: string): string {
    const values = deepCopy(inlineValues(text));
    eachString(values, (inner, path) => setAt(values, path, expand(inner, option)));
    return text.includes('ARGOCD_') ? toYaml(values) : text;
  }

  const entries = SOURCE_OPTIONS.map(({ key, name }) => {
    const written = options[key];
    if (typeof written !== 'string') return [key, written?.map((text) => expand(text, name))];
    return [key, key === 'valuesObject' ? expandValues(written, name) : expand(written, name)];
  });
  if (problems.length > 0) throw new InputError(...problems);
  const warnings = [...unused].map(
    (name): Problem => ({
      file,
      field: 'plugin.env',
      message: `sets ${name.slice(ENV_PREFIX.length)}, which no parameter uses, so it changes nothing.`,
      mend: `Use $${name} in one of the Application’s parameters. On the command line, give those as flags.`,
    }),
  );
  return { options: Object.fromEntries(entries) as SourceOptions, warnings };
}

function whyUnset(name: string): Pick<Problem, 'message' | 'mend'> {
  const byHand = `On the command line, export ${name}.`;
  if (name.startsWith(ENV_PREFIX)) {
    const mend = `Set ${name.slice(ENV_PREFIX.length)} in plugin.env, of the Application or of its .argocd-source file. ${byHand}`;
    return { message: `uses $${name}, which is not set.`, mend };
  }
  if (BUILD_VARIABLES.includes(name)) return { message: `uses $${name}, which only Argo CD sets.`, mend: byHand };
  const mend = didYouMean(name, BUILD_VARIABLES) ?? `Use one of ${BUILD_VARIABLES.join(', ')}.`;
  return { message: `uses $${name}, which is not one of Argo CD’s build variables.`, mend };
}

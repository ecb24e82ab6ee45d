import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { InputError, type Problem } from '../../core/problem.js';
import { formatPath, type Path, readValues } from '../krm/index.js';
import type { Files } from './files.js';
import { SOURCE_OPTIONS } from './options.js';
import { ENV_PREFIX, expandOptions, optionsOf, parametersSchema } from './parameters.js';
import type { LoadOptions } from './source.js';

// Argo CD merges these files into an Application's source before it calls the plugin, and Image Updater commits to them.
// On the command line the flags stand for the Application, so the merge is ours to do.

const FOR_ALL = '.argocd-source.yaml';
const FOR_ONE = /^\.argocd-source-(.+)\.yaml$/;

const schema = z
  .object({
    helm: z.unknown().optional(),
    kustomize: z.unknown().optional(),
    plugin: z
      .object({
        env: z.array(z.object({ name: z.string(), value: z.string().nullish() })).nullish(),
        parameters: parametersSchema.nullish(),
      })
      .nullish(),
  })
  .nullish();

/** The options that Argo CD would give the plugin. `directory` is unset for a file or a stream. */
export function withOverrides(directory: string | undefined, options: LoadOptions, files: Files) {
  const { app } = options;
  const overrides = directory === undefined ? [] : overridesIn(directory, options, files);
  const warnings = overrides.flatMap(({ file, helm, kustomize }): Problem[] => {
    if (!helm && !kustomize) return [];
    const mend = 'Write it as plugin.env or plugin.parameters. In Image Updater, use manifestTargets.plugin.';
    return [
      {
        file,
        field: helm ? 'helm' : 'kustomize',
        message: 'is not read, and Argo CD allows none beside a plugin.',
        mend,
      },
    ];
  });

  // As in a JSON merge patch, a later list replaces the whole of an earlier one.
  const [ofEnv, ofParameters] = (['env', 'parameters'] as const).map((field) =>
    overrides.findLast(({ plugin }) => plugin?.[field] !== undefined),
  );
  const parameters = ofParameters ? optionsOf(ofParameters.plugin?.parameters ?? [], ofParameters.file) : options;
  const dropped = SOURCE_OPTIONS.filter(({ key }) => ofParameters && key !== 'namespace' && options[key] !== undefined);
  if (dropped.length > 0) {
    const message = `replaces all of the Application’s, so ${dropped.map(({ name }) => `--${name}`).join(', ')} is not used.`;
    const mend = 'If the file is for another Application, name yours with --app.';
    warnings.push({ file: ofParameters?.file, field: 'plugin.parameters', message, mend });
  }

  const own = Object.entries(process.env).filter(([name]) => !(ofEnv && name.startsWith(ENV_PREFIX)));
  const env: NodeJS.ProcessEnv = Object.fromEntries(own);
  env.ARGOCD_APP_NAME = app ?? env.ARGOCD_APP_NAME;
  env.ARGOCD_APP_NAMESPACE = options.namespace ?? env.ARGOCD_APP_NAMESPACE;
  for (const { name, value } of ofEnv?.plugin?.env ?? []) {
    // Argo CD fills in its own variables here, and nothing for any other.
    env[ENV_PREFIX + name] = (value ?? '').replace(/\$(?:\$|\{(\w+)\}|(\w+))/g, (whole, braced = '', bare = '') =>
      whole === '$$' ? '$' : (`${braced}${bare}`.startsWith('ARGOCD_APP_') && env[braced + bare]) || '',
    );
  }
  const expanded = expandOptions(parameters, env, (ofParameters ?? ofEnv)?.file);
  const merged: LoadOptions = {
    ...options,
    ...expanded.options,
    namespace: expanded.options.namespace ?? options.namespace,
    destination: { releaseName: releaseNameOf(app), ...options.destination },
  };
  return { options: merged, warnings: [...warnings, ...(ofEnv ? expanded.warnings : [])] };
}

/** An Application outside Argo CD's own namespace is called <namespace>_<name>. */
export function releaseNameOf(app: string | undefined): string | undefined {
  return app?.replace(/^.*_/, '') || undefined;
}

function overridesIn(directory: string, { app, guessesApp }: LoadOptions, files: Files) {
  const present = readdirSync(directory).sort();
  const ofApps = present.filter(
    (name) => FOR_ONE.test(name) && (app ?? FOR_ONE.exec(name)?.[1]) === FOR_ONE.exec(name)?.[1],
  );
  const overrides = [...present.filter((name) => name === FOR_ALL), ...ofApps].map((name) => {
    const file = files.name(join(directory, name));
    const parsed = schema.safeParse(readValues(files.read(join(directory, name)), file)[0]);
    if (parsed.success) return { name, file, ...parsed.data };
    const mend = 'Write it as in an Application’s source, with every value in quotes.';
    throw new InputError(
      ...parsed.error.issues.map(({ path, message }) => ({
        file,
        field: formatPath(path as Path),
        message: `${message}.`,
        mend,
      })),
    );
  });
  const rivals = overrides.flatMap(({ name, plugin }) => (plugin && FOR_ONE.exec(name)?.[1]) ?? []);
  // Staging and production may share a directory in which only one of them has a file.
  if (app !== undefined || rivals.length <= (guessesApp ? 1 : 0)) return overrides;
  const message = `has an .argocd-source file for ${rivals.length > 1 ? 'several Applications' : 'one Application'}: ${rivals.join(', ')}.`;
  const mend = 'Name one with --app. It may be one that has no file.';
  throw new InputError({ file: files.name(directory), message, mend });
}

import { existsSync, readFileSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import * as z from 'zod';
import type { Grant } from '../../clients/temporal/credentials.js';
import { matchesGlob } from '../../core/glob.js';
import { InputError } from '../../core/problem.js';
import { formatPath, type Path, readValues } from '../../manifests/krm/index.js';
import { isUnder, PLAIN_URL, type Sources } from '../../manifests/source/remote.js';

const globs = z.array(z.string().min(1)).min(1);

const absolutePath = z.string().refine(isAbsolute, 'Expected an absolute path');

const schema = z.strictObject({
  connections: z
    .array(
      z.strictObject({
        hostPort: z.string().regex(/^(\[[\da-f:.]+\]|[\w.-]+):\d+$/i, 'Expected host:port, with no wildcard'),
        profile: z.string().min(1).optional(),
        projects: globs,
        temporalNamespaces: globs,
      }),
    )
    .nullish(),
  sources: z
    .array(
      z.strictObject({
        url: z.string().regex(PLAIN_URL, 'Expected an https:// or oci:// URL, with no wildcard and no login'),
        projects: globs,
        login: z.strictObject({ username: z.string().min(1), passwordFile: absolutePath }).optional(),
      }),
    )
    .nullish(),
});

/** What the operator's file lets this Application's project dial. Undefined if that is nothing. */
export function readGrant(env: NodeJS.ProcessEnv): Grant | undefined {
  const entries = ofProject(
    env,
    readAllowFile(env).flatMap(({ connections }) => connections ?? []),
  );
  if (entries.length === 0) return undefined;
  return (hostPort, temporalNamespace) =>
    entries.find(
      (entry) =>
        entry.hostPort.toLowerCase() === hostPort.toLowerCase() &&
        entry.temporalNamespaces.some((glob) => matchesGlob(glob, temporalNamespace)),
    );
}

/** What it lets the project fetch. The file is read only then, so that a mistake in it stops no other Application. */
export function grantedSources(env: NodeJS.ProcessEnv): Sources {
  return (url) => {
    const entries = ofProject(
      env,
      readAllowFile(env).flatMap(({ sources }) => sources ?? []),
    );
    const entry = entries.find((one) => isUnder(one.url, url));
    if (!entry?.login) return entry && {};
    const { username, passwordFile } = entry.login;
    if (existsSync(passwordFile)) return { login: { username, password: readFileSync(passwordFile, 'utf8').trim() } };
    const message = `of ${entry.url} does not exist.`;
    const mend = 'Add that file to the Secret temporal-gitops-profiles, or check its path.';
    throw new InputError({ file: env.TEMPORAL_GITOPS_PLUGIN_CONFIG, field: 'login.passwordFile', message, mend });
  };
}

function ofProject<T extends { projects: string[] }>(env: NodeJS.ProcessEnv, entries: readonly T[]): T[] {
  return entries.filter(({ projects }) =>
    projects.some((glob) => matchesGlob(glob, env.ARGOCD_APP_PROJECT_NAME ?? '')),
  );
}

function readAllowFile(env: NodeJS.ProcessEnv): z.output<typeof schema>[] {
  const file = env.TEMPORAL_GITOPS_PLUGIN_CONFIG;
  if (!file) return [];
  if (!isAbsolute(file)) {
    // It would be looked for in the repository.
    throw new InputError({
      field: 'TEMPORAL_GITOPS_PLUGIN_CONFIG',
      message: 'is a relative path.',
      mend: 'Make it absolute.',
    });
  }
  if (!existsSync(file)) return [];
  return readValues(readFileSync(file), file).map((document) => {
    const parsed = schema.safeParse(document);
    if (parsed.success) return parsed.data;
    const problems = parsed.error.issues.map(({ path, message }) => ({
      file,
      field: formatPath(path as Path),
      message: `${message}.`,
    }));
    throw new InputError(...problems);
  });
}

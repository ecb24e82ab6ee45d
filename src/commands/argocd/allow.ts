import { existsSync, readFileSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import * as z from 'zod';
import type { Grant } from '../../clients/temporal/credentials.js';
import { matchesGlob } from '../../core/glob.js';
import { InputError } from '../../core/problem.js';
import { formatPath, type Path, readValues } from '../../manifests/krm/index.js';

const globs = z.array(z.string().min(1)).min(1);

const schema = z.strictObject({
  connections: z.array(
    z.strictObject({
      hostPort: z.string().regex(/^(\[[\da-f:.]+\]|[\w.-]+):\d+$/i, 'Expected host:port, with no wildcard'),
      profile: z.string().min(1).optional(),
      projects: globs,
      temporalNamespaces: globs,
    }),
  ),
});

/** What the operator's file lets this Application's project dial. Undefined if that is nothing. */
export function readGrant(env: NodeJS.ProcessEnv): Grant | undefined {
  const file = env.TEMPORAL_GITOPS_PLUGIN_CONFIG;
  if (!file) return undefined;
  if (!isAbsolute(file)) {
    // It would be looked for in the repository.
    throw new InputError({
      field: 'TEMPORAL_GITOPS_PLUGIN_CONFIG',
      message: 'is a relative path.',
      mend: 'Make it absolute.',
    });
  }
  if (!existsSync(file)) return undefined;
  const project = env.ARGOCD_APP_PROJECT_NAME ?? '';
  const entries = readEntries(file).filter(({ projects }) => projects.some((glob) => matchesGlob(glob, project)));
  if (entries.length === 0) return undefined;
  return (hostPort, temporalNamespace) =>
    entries.find(
      (entry) =>
        entry.hostPort.toLowerCase() === hostPort.toLowerCase() &&
        entry.temporalNamespaces.some((glob) => matchesGlob(glob, temporalNamespace)),
    );
}

function readEntries(file: string): z.output<typeof schema>['connections'] {
  return readValues(readFileSync(file), file).flatMap((document) => {
    const parsed = schema.safeParse(document);
    if (parsed.success) return parsed.data.connections;
    const problems = parsed.error.issues.map(({ path, message }) => ({
      file,
      field: formatPath(path as Path),
      message: `${message}.`,
    }));
    throw new InputError(...problems);
  });
}

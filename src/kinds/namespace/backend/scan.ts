import type { Connections } from '../../../clients/temporal/connections.js';
import { isDenied } from '../../../clients/temporal/errors.js';
import type { Scope } from '../../../core/facts.js';
import { matchesGlob } from '../../../core/glob.js';
import { InputError, messageOf } from '../../../core/problem.js';
import { decodeMarks } from '../../owned/marks.js';
import { marksInData } from '../marks.js';
import { listSelfHosted } from './list.js';

type Mark = { owner: string | undefined; borrowers: string[] | undefined } | undefined;

/** The namespaces to scan, by name, each with its owner mark if the list gave that. Exact names need no list. */
export async function findNamespaces(
  connections: Connections,
  connection: string,
  patterns: readonly string[],
): Promise<[name: string, mark: Mark][]> {
  const globs = patterns.filter((pattern) => /[*?]/.test(pattern));
  const exact = patterns.filter((pattern) => !globs.includes(pattern));
  const listed = globs.length > 0 ? await listMarks(connections, connection) : new Map<string, Mark>();
  const matched = [...listed.keys()].filter((name) => globs.some((glob) => matchesGlob(glob, name)));
  const names = [...new Set([...exact, ...matched])].sort();
  if (names.length > 0) return names.map((name) => [name, listed.get(name)]);
  throw new InputError({ message: `The server lists no namespace that matches ${globs.join(' or ')}.` });
}

/** Undefined if the namespace cannot be described. Its deployments may be readable all the same. */
export function readMark(connections: Connections, scope: Scope): Promise<Mark> {
  return connections
    .call(scope, (to) => to.workflowService.describeNamespace({ namespace: scope.namespace }))
    .then(
      ({ namespaceInfo }) => markOf(namespaceInfo?.data),
      () => undefined,
    );
}

async function listMarks(connections: Connections, connection: string): Promise<Map<string, Mark>> {
  try {
    const listed = await listSelfHosted(connections, { connection, namespace: '' });
    return new Map(listed.map(({ name, data }) => [name, markOf(data)]));
  } catch (error) {
    throw new InputError({
      message: `Could not list the namespaces: ${messageOf(error)}`,
      mend: isDenied(error) ? 'Give each one’s exact name with --temporal-namespace.' : undefined,
    });
  }
}

function markOf(data: Readonly<Record<string, string>> | null | undefined): Mark {
  const { owner, borrowers } = decodeMarks(marksInData(data ?? {}));
  return { owner, borrowers: borrowers.length > 0 ? [...borrowers] : undefined };
}

import type { Connections } from '../../clients/temporal/connections.js';
import { isDenied } from '../../clients/temporal/errors.js';
import { pagesOf } from '../../clients/temporal/pages.js';
import { matchesGlob } from '../../core/glob.js';
import { InputError, messageOf } from '../../core/problem.js';
import { marksInData } from '../../kinds/namespace/marks.js';
import { decodeMarks } from '../../kinds/owned/marks.js';
import type { ScannedNamespace } from './schema.js';
import { CONNECTION } from './server.js';

/** The server's own namespace, which no glob matches. */
const SYSTEM = 'temporal-system';
const PAGE = 1000;

type Mark = ScannedNamespace['mark'];

/** The namespaces to scan, by name, each with its owner mark if the list gave that. Exact names need no list. */
export async function findNamespaces(
  connections: Connections,
  patterns: readonly string[],
): Promise<[name: string, mark: Mark][]> {
  const globs = patterns.filter((pattern) => /[*?]/.test(pattern));
  const exact = patterns.filter((pattern) => !globs.includes(pattern));
  const listed = globs.length > 0 ? await listNamespaces(connections) : new Map<string, Mark>();
  const matched = [...listed.keys()].filter((name) => name !== SYSTEM && globs.some((glob) => matchesGlob(glob, name)));
  const names = [...new Set([...exact, ...matched])].sort();
  if (names.length > 0) return names.map((name) => [name, listed.get(name)]);
  throw new InputError({ message: `The server lists no namespace that matches ${globs.join(' or ')}.` });
}

/** Undefined if the namespace cannot be described. Its deployments may be readable all the same. */
export function readMark(connections: Connections, namespace: string): Promise<Mark> {
  return connections
    .call({ connection: CONNECTION, namespace }, (to) => to.workflowService.describeNamespace({ namespace }))
    .then(
      ({ namespaceInfo }) => markOf(namespaceInfo?.data),
      () => undefined,
    );
}

async function listNamespaces(connections: Connections): Promise<Map<string, Mark>> {
  const pages = pagesOf((nextPageToken) =>
    connections.call({ connection: CONNECTION, namespace: '' }, (to) =>
      to.workflowService.listNamespaces({ pageSize: PAGE, nextPageToken }),
    ),
  );
  const marks = new Map<string, Mark>();
  try {
    for await (const { namespaces } of pages) {
      for (const { namespaceInfo: info } of namespaces) if (info?.name) marks.set(info.name, markOf(info.data));
    }
  } catch (error) {
    throw new InputError({
      message: `Could not list the namespaces: ${messageOf(error)}`,
      mend: isDenied(error) ? 'Give each one’s exact name with --temporal-namespace.' : undefined,
    });
  }
  return marks;
}

function markOf(data: Readonly<Record<string, string>> | null | undefined): Mark {
  const { owner, borrowers } = decodeMarks(marksInData(data ?? {}));
  return { owner, borrowers: borrowers.length > 0 ? [...borrowers] : undefined };
}

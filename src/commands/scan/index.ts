import pLimit from 'p-limit';
import { type Connections, openConnections } from '../../clients/temporal/connections.js';
import { isDenied, isNamespaceMissing } from '../../clients/temporal/errors.js';
import { formatTime } from '../../core/duration.js';
import type { Connection } from '../../core/intent.js';
import type { Backend, Env } from '../../core/ports.js';
import { messageOf } from '../../core/problem.js';
import type { ReportItem, World } from '../../kinds/index.js';
import { perKind } from '../../kinds/registry.js';
import { listDeployments } from '../../kinds/worker/deployment/backend/index.js';
import type { Sunset } from '../../kinds/worker/versions/policy.js';
import { type Contents, listingOf, readContents } from './contents.js';
import { scanDeployments } from './deployments.js';
import { intentFor, type PolicyOptions, sunsetFor } from './intent.js';
import { findNamespaces, readMark } from './namespaces.js';
import { isFinding, type Scan, type ScannedNamespace } from './schema.js';
import { chooseServer, type ServerOptions } from './server.js';

/** The server limits each namespace's calls apart from the others'. This only bounds our own memory. */
const NAMESPACES_AT_ONCE = 16;

export interface ScanOptions extends ServerOptions, PolicyOptions {
  /** Names or globs. Unset, every namespace that may be listed. */
  readonly temporalNamespace?: readonly string[] | undefined;
}

interface Target {
  readonly connection: Connection;
  readonly connections: Connections;
  readonly world: World;
  readonly sunset: Sunset;
}

export interface Scanned {
  readonly scan: Scan;
  /** In full, for each namespace that was read. */
  readonly contents: readonly Contents[];
}

/** Reads a server's Worker Deployments, Schedules and Nexus endpoints. A namespace that cannot be read is reported, and the rest go on. */
export async function scan(options: ScanOptions, env: Env): Promise<Scanned> {
  const { connection, credentials } = chooseServer(options, env);
  const connections = openConnections({ connections: [connection] }, credentials);
  const target = { connection, connections, world: readOnlyWorld(connections), sunset: sunsetFor(options) };
  try {
    const found = await findNamespaces(connections, options.temporalNamespace ?? ['*']);
    const results = await pLimit(NAMESPACES_AT_ONCE).map(found, async ([name, listedMark]) => {
      const [mark, { warnings, access, ...rest }] = await Promise.all([
        listedMark ?? readMark(connections, name),
        scanNamespace(target, name),
      ]);
      const scope = { connection: connection.name, namespace: name };
      const contents = access === 'read' ? await readContents(target.world, scope) : undefined;
      return { warnings, contents, namespace: { name, access, mark, ...rest, ...(contents && listingOf(contents)) } };
    });
    const namespaces = results.map(({ namespace }) => namespace);
    const warnings = new Map(results.flatMap((one) => one.warnings).map(({ reason, message }) => [reason, message]));
    const scan: Scan = {
      format: 1,
      time: formatTime(Date.now()),
      address: connection.hostPort,
      connections: connections.dialled(),
      outcome: outcomeOf(namespaces),
      maxVersions: target.sunset.maxVersions,
      warnings: [...warnings.values()],
      namespaces,
    };
    return { scan, contents: results.flatMap(({ contents }) => contents ?? []) };
  } finally {
    await connections.close();
  }
}

function readOnlyWorld(temporal: Connections): World {
  return perKind((kind): Backend => {
    let opened: Promise<Backend> | undefined;
    return {
      async read(read) {
        opened ??= kind.backend({ temporal, now: Date.now });
        return (await opened).read(read);
      },
      write: () => Promise.reject(new Error('A scan never writes.')),
    };
  });
}

async function scanNamespace(
  { connection, connections, world, sunset }: Target,
  namespace: string,
): Promise<Omit<ScannedNamespace, 'name' | 'mark'> & { readonly warnings: readonly ReportItem[] }> {
  let names: string[];
  try {
    names = await listDeployments(connections, { connection: connection.name, namespace });
  } catch (error) {
    const access = isDenied(error) ? 'denied' : isNamespaceMissing(error) ? 'missing' : 'failed';
    return { access, error: messageOf(error), deployments: [], warnings: [] };
  }
  const places = names.map((deploymentName) => ({ temporalNamespace: namespace, deploymentName }));
  return { access: 'read', ...(await scanDeployments(world, intentFor(connection, places, sunset))) };
}

function outcomeOf(namespaces: readonly ScannedNamespace[]): Scan['outcome'] {
  const states = namespaces.flatMap(({ deployments }) => deployments.flatMap((one) => one.states));
  const hasFailed =
    namespaces.every(({ access }) => access !== 'read') ||
    namespaces.some(({ access }) => access === 'failed' || access === 'missing') ||
    states.includes('unreadable');
  if (hasFailed) return 'failed';
  return states.some(isFinding) ? 'findings' : 'clean';
}

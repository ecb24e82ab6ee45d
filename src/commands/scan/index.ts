import pLimit from 'p-limit';
import { type Connections, openConnections } from '../../clients/temporal/connections.js';
import { isDenied, isNamespaceMissing } from '../../clients/temporal/errors.js';
import { formatTime } from '../../core/duration.js';
import type { Scope } from '../../core/facts.js';
import type { Backend, Env } from '../../core/ports.js';
import { messageOf } from '../../core/problem.js';
import { Observer } from '../../engine/observer.js';
import { openContext } from '../../engine/plan/by-row.js';
import { plan } from '../../engine/plan/index.js';
import { toReport } from '../../engine/plan/outcome.js';
import type { Intent, World } from '../../kinds/index.js';
import { findNamespaces, readMark } from '../../kinds/namespace/backend/scan.js';
import { scanEndpoints } from '../../kinds/nexus-endpoint/scan.js';
import type { Declarable } from '../../kinds/owned/init.js';
import { perKind } from '../../kinds/registry.js';
import { scanSchedules } from '../../kinds/schedule/scan.js';
import { listDeployments } from '../../kinds/worker/deployment/backend/index.js';
import { describeDeployments } from '../../kinds/worker/scan/describe.js';
import { intentFor, type PolicyOptions, sunsetFor } from '../../kinds/worker/scan/intent.js';
import { isFinding } from '../../kinds/worker/scan/schema.js';
import { EMPTY_LEDGER } from '../../stored/ledger.js';
import type { Scan, ScannedNamespace } from './schema.js';
import { chooseServer, type ServerOptions } from './server.js';

/** The server limits each namespace's calls apart from the others'. This only bounds our own memory. */
const NAMESPACES_AT_ONCE = 16;

export interface ScanOptions extends ServerOptions, PolicyOptions {
  /** Names or globs. Unset, every namespace that may be listed. */
  readonly temporalNamespace?: readonly string[] | undefined;
}

export interface Scanned {
  readonly scan: Scan;
  /** For `init --from-server`. They hold users' payloads. */
  readonly declarable: readonly Declarable<Intent>[];
}

/** Reads a server's Worker Deployments, Schedules and Nexus endpoints. A namespace that cannot be read is reported, and the rest go on. */
export async function scan(options: ScanOptions, env: Env): Promise<Scanned> {
  const { connection, credentials } = chooseServer(options, env);
  const connections = openConnections({ connections: [connection] }, credentials);
  const [world, sunset] = [readOnlyWorld(connections), sunsetFor(options)];
  async function read(scope: Scope) {
    let names: string[];
    try {
      names = await listDeployments(connections, scope);
    } catch (error) {
      const access = isDenied(error) ? 'denied' : isNamespaceMissing(error) ? 'missing' : 'failed';
      return { access, error: messageOf(error), deployments: [], warnings: [], declarable: [] } as const;
    }
    const places = names.map((deploymentName) => ({ temporalNamespace: scope.namespace, deploymentName }));
    return { access: 'read', ...(await scanNamespace(world, intentFor(connection, places, sunset), scope)) } as const;
  }
  try {
    const found = await findNamespaces(connections, connection.name, options.temporalNamespace ?? ['*']);
    const results = await pLimit(NAMESPACES_AT_ONCE).map(found, async ([name, listedMark]) => {
      const scope = { connection: connection.name, namespace: name };
      const [mark, { warnings, declarable, access, ...rest }] = await Promise.all([
        listedMark ?? readMark(connections, scope),
        read(scope),
      ]);
      return { warnings, declarable, namespace: { name, access, mark, ...rest } };
    });
    const namespaces = results.map(({ namespace }) => namespace);
    const warnings = new Map(results.flatMap((one) => one.warnings).map(({ reason, message }) => [reason, message]));
    const scan: Scan = {
      format: 1,
      time: formatTime(Date.now()),
      address: connection.hostPort,
      connections: connections.dialled(),
      outcome: outcomeOf(namespaces),
      maxVersions: sunset.maxVersions,
      warnings: [...warnings.values()],
      namespaces,
    };
    return { scan, declarable: results.flatMap((one): Scanned['declarable'] => one.declarable) };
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

/** Plans the intent's workers as `plan` would, and lists what else the namespace has. */
export async function scanNamespace(world: World, intent: Intent, scope: Scope) {
  const observer = new Observer(world);
  const [planned, { schedules, endpoints }] = await Promise.all([
    observer.settle((observed) => plan(intent, observed, EMPTY_LEDGER, Date.now(), { only: 'workers' })),
    observer.forRow().settle((observed) => {
      const { context, reads } = openContext({ intent, observed, ledger: EMPTY_LEDGER, now: Date.now(), options: {} });
      return { schedules: scanSchedules(context, scope), endpoints: scanEndpoints(context, scope), reads: reads() };
    }),
  ]);
  const { workers } = toReport(intent, planned, { phase: 'plan', now: Date.now(), connections: [], actions: [] });
  const declarable = [...schedules.declarable, ...endpoints.declarable];
  return { ...describeDeployments(workers), ...schedules.listing, ...endpoints.listing, declarable };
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

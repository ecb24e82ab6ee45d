import { isDeepStrictEqual } from 'node:util';
import type { KeyRef } from '../../core/intent.js';
import type { FoundConnection } from '../../kinds/worker/init/settings.js';
import type { FoundWorker, Survey } from '../../kinds/worker/init/survey.js';
import { blank, block, filled, scalar } from './lines.js';
import type { Rendering } from './rendering.js';

const credentialsOf = ({ apiKey, clientCertificate }: FoundConnection) => [apiKey, clientCertificate];
const isBare = (connection: FoundConnection) => credentialsOf(connection).every((one) => one === undefined);

/** One connection for each server and credential that the workers use, unless a controller's resource describes it. */
export function connectionsFor(found: Survey, address: string | undefined, rendering: Rendering) {
  const used = new Set([...found.connections.map(({ name }) => name), ...found.missingConnections]);
  const named = [...found.workers.map(({ connection }) => connection), ...found.connections];
  const known = new Set(named.flatMap(({ hostPort }) => hostPort ?? []));
  const lines = found.missingConnections.flatMap((name) =>
    block(scalar(name), connectionLines({ hostPort: address }, rendering)),
  );
  const added = new Map<string, FoundConnection>();

  function nameFor(wanted: FoundConnection): string {
    const existing = found.connections.find(({ hostPort }) => hostPort && hostPort === wanted.hostPort)?.name;
    const fits = (other: FoundConnection) =>
      (other.hostPort ?? other.doubt) === (wanted.hostPort ?? wanted.doubt) &&
      (isBare(wanted) || isDeepStrictEqual(credentialsOf(other), credentialsOf(wanted)));
    const shared = existing ?? [...added].find(([, other]) => fits(other))?.[0];
    if (shared !== undefined) return shared;
    let name = 'default';
    for (let number = 2; used.has(name); number++) name = `server-${number}`;
    used.add(name);
    added.set(name, wanted);
    lines.push(...block(name, connectionLines(wanted, rendering)));
    return name;
  }

  function choose({ connection, onServer }: FoundWorker): { name: string; doubt?: string } {
    const doubt = connection.doubt ?? (onServer ? undefined : rendering.doubt);
    if (connection.hostPort) return { name: nameFor({ ...connection, doubt }) };
    if (address) return { name: nameFor({ ...connection, hostPort: address, doubt: undefined }) };
    if (known.size !== 1 || connection.doubt) return { name: nameFor(connection) };
    const guess = 'the package gives this worker no address, and this is the only server that it names';
    return { name: nameFor({ ...connection, hostPort: String([...known][0]), doubt: guess }), doubt: guess };
  }

  // A worker that shows no credentials shares the connection of one that does, so those go first.
  const inOrder = [...found.workers].sort((a, b) => Number(isBare(a.connection)) - Number(isBare(b.connection)));
  const chosen = new Map(inOrder.map((worker) => [worker, choose(worker)]));
  if (used.size === 0 && (address !== undefined || found.temporalNamespaces > 0)) nameFor({ hostPort: address });
  const server = found.needsServer ? nameFor({ hostPort: address }) : undefined;
  return {
    lines,
    /** The connection to the scanned server, where it has to be named. */
    server: used.size > 1 ? server : undefined,
    /** The line of a worker's entry that names its connection, where one is needed. */
    lineFor(worker: FoundWorker): string[] {
      const choice = chosen.get(worker);
      return choice && (used.size > 1 || choice.doubt) ? [filled('connection', choice.name, choice.doubt)] : [];
    },
  };
}

function connectionLines(connection: FoundConnection, { sourceName, doubt: renderDoubt }: Rendering): string[] {
  const { hostPort, doubt, tls, serverName, ca, clientCertificate: certificate, apiKey } = connection;
  const name = (secret: KeyRef) => filled('name', sourceName(secret.name), renderDoubt);
  function keyLines(secret: KeyRef | null | undefined, what: string): string[] {
    if (secret) return [name(secret), filled('key', secret.key)];
    return secret === null ? [blank('name', `a Secret with ${what}`), blank('key', 'its key in that Secret')] : [];
  }
  const tlsLines = [
    ...(serverName ? [filled('serverName', serverName, renderDoubt)] : []),
    ...block('caSecretRef', keyLines(ca, 'the server’s CA certificate')),
  ];
  const certificateLine =
    certificate?.key === 'tls.crt'
      ? name(certificate)
      : blank('name', 'the Secret with the client’s tls.crt and tls.key');
  return [
    hostPort === undefined
      ? blank('hostPort', 'Temporal’s address as pods reach it, such as temporal.example.com:7233', doubt)
      : filled('hostPort', hostPort, doubt),
    ...block('apiKeySecretRef', keyLines(apiKey, 'the API key')),
    ...block('mutualTLSSecretRef', certificate === undefined ? [] : [certificateLine]),
    ...(tls && isBare(connection) && tlsLines.length === 0 ? ['tls: {}'] : block('tls', tlsLines)),
  ];
}

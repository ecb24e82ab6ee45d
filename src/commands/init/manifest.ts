import { API_VERSION, MARK } from '../../core/package.js';
import { LOCAL_CONFIG, toYaml } from '../../manifests/krm/index.js';
import type { Source } from '../../manifests/source/index.js';
import type { FoundConnection, FoundWorker, Survey } from './survey.js';

/** Ends a line whose value could not be found. The value is empty, so that nothing runs until it is filled in. */
export const BLANK = '"" # FILL IN: ';

interface Choices {
  readonly name: string;
  readonly kind: Source['kind'];
  readonly jobImage: string;
  readonly namespace?: string | undefined;
  /** These two stand in where the package does not say. */
  readonly address?: string | undefined;
  readonly temporalNamespace?: string | undefined;
}

const scalar = (value: unknown) => toYaml(value, { flow: typeof value !== 'string' || value.includes('\n') }).trimEnd();
/** Helm would run `{{` and drop `<no value>`, so a name that holds either is written with YAML's escapes. */
const nameScalar = (name: string) =>
  /\{\{|<no value>/.test(name)
    ? toYaml(name, { flow: true }).trimEnd().replaceAll('{', '\\u007b').replaceAll('<', '\\u003c')
    : scalar(name);
const indent = (lines: readonly string[]) => lines.map((line) => `  ${line}`);
const block = (key: string, lines: readonly string[]) => (lines.length > 0 ? [`${key}:`, ...indent(lines)] : []);

/** A `TemporalSync` in dry run, with comments for a first reader. */
export function manifestFor(found: Survey, choices: Choices): string {
  const { connections, nameOf } = connectionsFor(found, choices);
  const workers = found.workers.flatMap((worker) =>
    block(scalar(worker.key), workerLines(worker, nameOf(worker), found, choices)),
  );
  const isEmpty = workers.length + found.controllers.length === 0;
  const spec = [
    `image: ${scalar(choices.jobImage)} # what the Jobs run; the cluster must be able to pull it`,
    'dryRun: true # every pass reports and changes nothing; remove it once the plan looks right',
    ...block('connections', connections),
    ...(isEmpty && connections.length + found.connections.length === 0
      ? ['# connections:', '#   default: {hostPort: "temporal.example.com:7233"}']
      : []),
    ...(found.controllers.length > 0
      ? ['# The controller’s workers need no entry: their old versions are pruned as they stand.']
      : []),
    ...(found.workers.some(({ onServer }) => onServer)
      ? [
          '# An external worker’s pods and traffic are left alone, and its old versions are pruned. With retain, taking its',
          '# entry out changes nothing in Temporal. Without retain, that retires the whole Worker Deployment.',
        ]
      : []),
    ...block('workers', workers),
    ...(isEmpty
      ? ['# workers:', '#   orders: {external: true, temporalNamespace: default, deploymentName: orders}']
      : []),
  ];
  const lines = [
    `apiVersion: ${API_VERSION}`,
    'kind: TemporalSync',
    ...block('metadata', metadataLines(found, choices)),
    ...block('spec', spec),
  ];
  return `${lines.join('\n')}\n`;
}

function metadataLines(found: Survey, { name, kind, namespace: given }: Choices): string[] {
  const namespace = found.namespace ?? given;
  const followsRelease = kind === 'helm' && (namespace ?? 'default') === (given ?? 'default');
  const place = followsRelease
    ? 'namespace: {{ .Release.Namespace | quote }}'
    : namespace === undefined
      ? '# namespace: where the Jobs run; unset, it is --namespace or Argo CD’s destination'
      : `namespace: ${scalar(namespace)}`;
  const isLocal = kind === 'kpt' || kind === 'kustomize';
  return [
    `name: ${scalar(name)} # no other package in the namespace may have this name`,
    place,
    ...(isLocal ? block('annotations', [`${LOCAL_CONFIG}: "true"`]) : []),
  ];
}

/** One connection for each address that the workers use and no controller resource describes. */
function connectionsFor(found: Survey, { address }: Choices) {
  const names = new Map<unknown, string>(found.connections.map(({ name, hostPort }) => [hostPort, name]));
  const used = new Set([...found.connections.map(({ name }) => name), ...found.missingConnections]);
  const addresses = new Set(found.workers.flatMap(({ connection }) => connection.hostPort ?? []));
  const known = [...new Set([...addresses, ...names.keys()])];
  const fallback = address ?? (known.length === 1 ? String(known[0]) : undefined);
  const addressOf = ({ connection }: FoundWorker) => connection.hostPort ?? fallback;

  const connections = found.missingConnections.flatMap((name) =>
    block(scalar(name), connectionLines({ hostPort: address })),
  );
  const add = (connection: FoundConnection) => {
    if (names.has(connection.hostPort)) return;
    let name = 'default';
    for (let number = 2; used.has(name); number++) name = `server-${number}`;
    used.add(name);
    names.set(connection.hostPort, name);
    connections.push(...block(name, connectionLines(connection)));
  };
  for (const worker of found.workers) add({ ...worker.connection, hostPort: addressOf(worker) });
  if (used.size === 0 && (address !== undefined || found.temporalNamespaces > 0)) add({ hostPort: address });
  return { connections, nameOf: (worker: FoundWorker) => (used.size > 1 ? names.get(addressOf(worker)) : undefined) };
}

function connectionLines({ hostPort, tls, apiKeySecretRef, mutualTls }: FoundConnection): string[] {
  return [
    `hostPort: ${hostPort === undefined ? `${BLANK}Temporal’s address as pods reach it, such as temporal.example.com:7233` : scalar(hostPort)}`,
    ...(apiKeySecretRef ? [`apiKeySecretRef: ${scalar(apiKeySecretRef)}`] : []),
    ...(mutualTls
      ? block('mutualTLSSecretRef', [`name: ${BLANK}the Secret with the client’s tls.crt and tls.key`])
      : []),
    ...(tls && !apiKeySecretRef && !mutualTls ? ['tls: {}'] : []),
  ];
}

function workerLines(worker: FoundWorker, connection: string | undefined, found: Survey, choices: Choices): string[] {
  const temporalNamespace = worker.temporalNamespace ?? choices.temporalNamespace;
  const deploymentName =
    worker.deploymentName ?? (worker.key.includes('.') ? worker.key.replaceAll('.', '-') : undefined);
  return [
    ...sortLines(worker),
    ...(connection === undefined ? [] : [`connection: ${scalar(connection)}`]),
    ...(temporalNamespace === undefined && found.temporalNamespaces === 1
      ? []
      : [
          `temporalNamespace: ${temporalNamespace === undefined ? `${BLANK}the Temporal namespace that it polls` : nameScalar(temporalNamespace)}`,
        ]),
    ...(deploymentName === undefined ? [] : [`deploymentName: ${nameScalar(deploymentName)}`]),
  ];
}

/** The lines that say which sort of worker it is. */
function sortLines({ annotated, onServer }: FoundWorker): string[] {
  if (onServer) return ['external: true', 'deletionPolicy: retain'];
  if (annotated) {
    return [
      'migrate: true # keeps the unversioned Deployment running; remove it once the first version is Current',
      '# A new build takes all traffic at once. To ramp it instead, and back it out if it fails more than Current:',
      '# rollout: {strategy: Progressive, steps: [{rampPercentage: 10, pauseDuration: 10m}], analysis: {}}',
    ];
  }
  return [
    '# Its pods are left alone, and its old versions are pruned. To run one Deployment per version instead,',
    `# annotate it with "${MARK.worker}: <this key>" and replace the next line with "migrate: true".`,
    'external: true',
  ];
}

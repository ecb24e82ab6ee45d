import manifest from '../../../package.json' with { type: 'json' };
import type { FoundWorker, Survey } from '../../kinds/worker/init/survey.js';
import { LOCAL_CONFIG } from '../../manifests/krm/index.js';
import { API_VERSION, MARK } from '../../manifests/labels.js';
import type { Source } from '../../manifests/source/index.js';
import { connectionsFor } from './connections.js';
import { schemaLines } from './editor.js';
import { blank, block, filled, fillIn, scalar } from './lines.js';
import type { Rendering } from './rendering.js';

/** On unless it is turned off, so that a render without us fails on our kind, and prunes nothing. */
const CHART_CONDITION = [
  '{{- if ne (toString (.Values.temporalGitops).enabled) "false" }}',
  '# No cluster knows this kind. To install the chart without temporal-gitops, set temporalGitops.enabled=false.',
];

/**
 * With `inconclusive: proceed` a quiet worker would not wait, but a bad build that had had no work would pass. A bake or
 * a step at 100% would leave Current no work beside the new build's, and so take a dependency's outage for a bad build.
 */
const ROLLOUT = [
  '# A build that fails, hangs, crashes or is far slower than Current is backed out.',
  'rollout:',
  '  strategy: Progressive',
  '  steps:',
  '    - {rampPercentage: 25, pauseDuration: 5m}',
  '    - {rampPercentage: 50, pauseDuration: 5m}',
  '  # Each step also waits until the new build has finished minSamples runs, which takes about 120 workflows in all.',
  '  # With little traffic the rollout stays Progressing, and warns with analysis-inconclusive. "promote" ends that wait.',
  '  analysis: {minSamples: 20}',
];

export const fileOf = (kind: Source['kind'], lines: readonly string[]) =>
  `${(kind === 'helm' ? [...CHART_CONDITION, ...lines, '{{- end }}'] : lines).join('\n')}\n`;

/** Only kpt needs the annotation. kustomize would drop what has it, and so hide a render without the plugin. */
export const isLocalIn = (kind: Source['kind']) => kind === 'kpt';

interface Choices {
  readonly name: string;
  readonly kind: Source['kind'];
  readonly rendering: Rendering;
  readonly jobImage?: string | undefined;
  readonly namespace?: string | undefined;
  /** These two stand in where the package does not say. */
  readonly address?: string | undefined;
  readonly temporalNamespace?: string | undefined;
}

/** A `TemporalSync` in dry run, with comments for a first reader, and the connection that a scan's manifests must name. */
export function manifestFor(found: Survey, choices: Choices): { content: string; connection: string | undefined } {
  const { lines: connections, lineFor, server } = connectionsFor(found, choices.address, choices.rendering);
  const workers = found.workers.flatMap((worker) => {
    const entry = [...sortLines(worker), ...lineFor(worker), ...nameLines(worker, found, choices)];
    const [key = '', ...rest] = block(scalar(worker.key), entry);
    const doubt = choices.kind === 'helm' && !worker.onServer ? choices.rendering.doubt : undefined;
    return [doubt ? `${key} ${fillIn(doubt)}` : key, ...rest];
  });
  const isEmpty = workers.length + found.controllers.length === 0;
  const spec = [
    imageLine(choices),
    'dryRun: true # the Jobs only report what they would do; remove this once the plan looks right',
    'jobs: {role: minimal} # the Jobs get rights to KEDA and the worker controller only if the package uses those',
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
    ...schemaLines('TemporalSync', choices.kind),
    '# In Argo CD, name the plugin in the Application: spec.source.plugin.name: temporal-gitops',
    `apiVersion: ${API_VERSION}`,
    'kind: TemporalSync',
    ...block('metadata', metadataLines(found, choices)),
    ...block('spec', spec),
  ];
  return { content: fileOf(choices.kind, lines), connection: server };
}

function imageLine({ jobImage, kind }: Choices): string {
  if (jobImage !== undefined) return filled('image', jobImage);
  if (kind !== 'kpt')
    return '# image: what the Jobs run; unset, it is the Argo CD plugin’s own, and any other render needs it';
  return filled(
    'image',
    `${manifest.name}:${manifest.version}`,
    'the Jobs run this image, so name the one in your registry',
  );
}

function metadataLines(found: Survey, { name, kind, namespace: given }: Choices): string[] {
  const namespace = found.namespace ?? given;
  const followsRelease = kind === 'helm' && (namespace ?? 'default') === (given ?? 'default');
  const place = followsRelease
    ? 'namespace: {{ .Release.Namespace | quote }}'
    : namespace === undefined
      ? '# namespace: where the Jobs run; unset, it is --namespace or Argo CD’s destination'
      : `namespace: ${scalar(namespace)}`;
  return [
    `name: ${scalar(name)} # no other package in the namespace may have this name`,
    place,
    ...(isLocalIn(kind) ? block('annotations', [`${LOCAL_CONFIG}: "true"`]) : []),
  ];
}

/** The lines that say where the worker is in Temporal. */
function nameLines(worker: FoundWorker, found: Survey, choices: Choices): string[] {
  const { key, doubts = {} } = worker;
  const renderDoubt = worker.onServer ? undefined : choices.rendering.doubt;

  function namespaceLine(): string {
    const { temporalNamespace: value } = worker;
    if (value !== undefined) return filled('temporalNamespace', value, doubts.temporalNamespace ?? renderDoubt);
    if (choices.temporalNamespace !== undefined) return filled('temporalNamespace', choices.temporalNamespace);
    if (found.temporalNamespaces === 1 && !doubts.temporalNamespace)
      return fillIn('temporalNamespace, unless it polls the package’s one TemporalNamespace');
    return blank('temporalNamespace', 'the Temporal namespace that it polls', doubts.temporalNamespace);
  }

  function deploymentLines(): string[] {
    const { deploymentName: value } = worker;
    if (value !== undefined) return [filled('deploymentName', value, doubts.deploymentName ?? renderDoubt)];
    if (doubts.deploymentName) return [blank('deploymentName', 'its Worker Deployment’s name', doubts.deploymentName)];
    // We tell an annotated worker its name, but the code of any other has chosen one.
    const doubt = worker.annotated ? undefined : 'the package does not say under which name it registers';
    if (key.includes('.')) return [filled('deploymentName', key.replaceAll('.', '-'), doubt)];
    return doubt ? [fillIn(`deploymentName, unless it is <Kubernetes namespace>/${key}: ${doubt}`)] : [];
  }
  return [namespaceLine(), ...deploymentLines()];
}

/** The lines that say which sort of worker it is. */
function sortLines({ annotated, onServer, kind }: FoundWorker): string[] {
  if (onServer) return ['external: true', 'deletionPolicy: retain'];
  if (annotated) {
    return [
      'migrate: true # keeps the unversioned Deployment running; remove it once the first version is Current',
      ...ROLLOUT,
    ];
  }
  if (kind !== 'Deployment') {
    return ['# Its old versions are pruned. Its pods are left alone, since no Deployment runs them.', 'external: true'];
  }
  return [
    '# Its pods are left alone, and its old versions are pruned. To run one Deployment per version instead,',
    `# annotate it with "${MARK.worker}: <this key>" and replace the next line with "migrate: true".`,
    'external: true',
  ];
}

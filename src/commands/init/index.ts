import { existsSync, rmSync, statSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import { defaultIdentity, fitName } from '../../core/names.js';
import { InputError, type Problem } from '../../core/problem.js';
import { count, listed } from '../../core/words.js';
import { type Survey, survey } from '../../kinds/worker/init/survey.js';
import { isSync, problemAt, type Resource } from '../../manifests/krm/index.js';
import { loadSource, type Source, type SourceOptions } from '../../manifests/source/index.js';
import { EmptySource, kindOfDirectory } from '../../manifests/source/source.js';
import { dnsLabel, hostPort, temporalNamespace, text } from '../../manifests/sync/fields.js';
import { faultOf } from '../../manifests/sync/validate.js';
import { createFile } from '../shared/new-file.js';
import { contentsFile } from './contents.js';
import { writeSchemas } from './editor.js';
import { type FromServer, withScan } from './from-server.js';
import { includeIn } from './kustomization.js';
import { FILL_IN } from './lines.js';
import { manifestFor } from './manifest.js';
import { renderingOf } from './rendering.js';

const FILE = 'temporal-sync.yaml';
const CONTENTS_FILE = 'temporal-resources.yaml';
const TAKEN = 'exists, so nothing was written.';

export interface InitOptions extends SourceOptions {
  readonly name?: string | undefined;
  readonly address?: string | undefined;
  readonly temporalNamespace?: string | undefined;
  readonly jobImage?: string | undefined;
  readonly fromServer?: boolean | undefined;
  readonly profile?: string | undefined;
}

interface Initialised {
  /** What was found and done, a sentence each. */
  readonly done: readonly string[];
  /** What must be done before it plans. */
  readonly blanks: readonly string[];
  /** Values that let it plan, but may be wrong. */
  readonly guesses: readonly string[];
  /** What can wait. */
  readonly later: readonly string[];
  /** Whether `plan` has to be given `--namespace`. */
  readonly needsNamespace: boolean;
}

/** Adds a `TemporalSync` to the package in `directory`. It overwrites nothing; a kustomization gains an entry for each file. */
export async function initialise(directory: string, options: InitOptions): Promise<Initialised> {
  checkOptions(directory, options);
  const kind = kindOfDirectory(directory);
  const resources = await resourcesOf(directory, options);
  const existing = resources.find(isSync);
  if (existing)
    throw new InputError(problemAt(existing, [], 'is here already, so nothing was written.', 'Edit that one.'));

  const rendering = renderingOf(directory, kind, resources);
  const inPackage = survey(resources, rendering.sourceName);
  const { name = nameFor(directory) } = options;
  const server = options.fromServer ? await askServer(inPackage, resources, name, options) : undefined;
  const found = server?.found ?? inPackage;
  // A glob chooses what is scanned, and is no namespace for a worker of the package.
  const temporalNamespace =
    server && /[*?]/.test(options.temporalNamespace ?? '') ? undefined : options.temporalNamespace;
  const address = server?.address ?? options.address;
  const { content, connection } = manifestFor(found, { ...options, name, kind, rendering, address, temporalNamespace });
  const file = join(directory, kind === 'helm' ? 'templates' : '', FILE);
  const second = server?.found.needsServer
    ? { file: join(dirname(file), CONTENTS_FILE), ...contentsFile(server.contents, kind, connection, resources) }
    : undefined;
  createFile(file, content, TAKEN);
  try {
    if (second) createFile(second.file, second.content, TAKEN);
  } catch (error) {
    rmSync(file);
    throw error;
  }
  const include = (one: string) => (kind === 'kustomize' ? includeIn(directory, one) : {});
  const [included, alsoIncluded] = [include(FILE), second && include(CONTENTS_FILE)];
  const schemas = writeSchemas(directory, [content, second?.content ?? '']);

  const { blanks, guesses } = marksIn(content, file);
  return {
    done: [
      server?.done ?? describeFound(found),
      `Wrote ${file}, in dry run.`,
      included.done ?? [],
      second ? `Wrote ${second.holds} to ${second.file}.` : [],
      alsoIncluded?.done ?? [],
      schemas,
    ].flat(),
    blanks: [blanks, included.todo ?? [], alsoIncluded?.todo ?? []].flat(),
    guesses,
    later: [
      second
        ? `Review ${second.file} before you commit it: the inputs, memos, search attributes and descriptions in it are copied from the server, and may hold secrets. Remove any manifest that is not yours to manage.`
        : [],
      server?.later ?? [],
      laterSteps(found, kind, options),
    ].flat(),
    needsNamespace:
      options.namespace === undefined &&
      (found.namespace === undefined || (kind === 'helm' && found.namespace === 'default')),
  };
}

/** The lines of the written file that say FILL IN, as sentences. */
function marksIn(content: string, file: string): Pick<Initialised, 'blanks' | 'guesses'> {
  const [blanks, guesses]: [string[], string[]] = [[], []];
  for (const [index, line] of content.split('\n').entries()) {
    const at = line.lastIndexOf(FILL_IN);
    if (at < 0) continue;
    const [place, field, hint] = [`${file}:${index + 1}`, line.slice(0, at).trim(), line.slice(at + FILL_IN.length)];
    if (field.endsWith(': ""')) blanks.push(`${place}: fill in ${field.slice(0, -3)} ${hint}.`);
    else guesses.push(field ? `${place}: check ${field.split(':')[0]}: ${hint}.` : `${place}: add ${hint}.`);
  }
  return { blanks, guesses };
}

/** The scan is loaded on demand, so that a plain `init` never pays for gRPC. */
async function askServer(
  inPackage: Survey,
  resources: readonly Resource[],
  name: string,
  options: InitOptions,
): Promise<FromServer> {
  const { scan } = await import('../scan/index.js');
  const { address, profile, temporalNamespace: glob } = options;
  const globs = glob === undefined ? undefined : [glob];
  const result = await scan({ address, profile, temporalNamespace: globs }, process.env);
  const namespace = inPackage.namespace ?? options.namespace;
  const identity = namespace && defaultIdentity(namespace, name);
  return withScan(inPackage, result, options.namespace, { resources, identity });
}

function checkOptions(directory: string, options: InitOptions): void {
  const flags = [
    ['--name', options.name, dnsLabel],
    ['--address', options.address, hostPort],
    ['--temporal-namespace', options.temporalNamespace, temporalNamespace],
    ['--job-image', options.jobImage, text.regex(/^[\w.:/@-]+$/, 'is not an image.')],
    ['--namespace', options.namespace, dnsLabel],
  ] as const;
  const problems: Problem[] = flags.flatMap(([field, value, schema]) => {
    const fault = faultOf(schema.optional(), value);
    return fault ? { field, ...fault } : [];
  });
  if (options.profile !== undefined && !options.fromServer) {
    problems.push({
      field: '--profile',
      message: 'has no use without --from-server.',
      mend: 'Add that, or remove it.',
    });
  }
  if (directory === '-' || (existsSync(directory) && !statSync(directory).isDirectory())) {
    problems.push({ file: directory, message: 'is not a directory.', mend: 'Give the directory of the package.' });
  }
  if (problems.length > 0) throw new InputError(...problems);
}

async function resourcesOf(directory: string, options: SourceOptions): Promise<readonly Resource[]> {
  if (!existsSync(directory)) return [];
  try {
    return (await loadSource(directory, options)).resources;
  } catch (error) {
    if (error instanceof EmptySource) return [];
    throw error;
  }
}

const GENERIC =
  /^(\.?(k8s|kubernetes|kustomize|helm|kpt)|(deploy|deployment|manifest|chart|config|base|overlay|env|app|worker)s?|prod(uction)?|stag(e|ing)|dev|test|qa)$/i;

/** Two packages of one name in a namespace share a ledger and retire each other's workers, so `prod` will not do. */
function nameFor(directory: string): string {
  const [own = '', ...parents] = resolve(directory).split(sep).reverse();
  const project = GENERIC.test(own) ? parents.find((parent) => !GENERIC.test(parent)) : undefined;
  const words = `${project ?? ''} ${own}`.toLowerCase().match(/[a-z\d]+/g);
  return fitName(words?.join('-') ?? 'workers', '', 63);
}

function describeFound({ controllers, workers }: Survey): string {
  const keys = (annotated: boolean) => workers.flatMap((worker) => (worker.annotated === annotated ? worker.key : []));
  const groups = [
    [controllers, 'controller worker'],
    [keys(true), 'annotated worker'],
    [keys(false), 'other worker'],
  ] as const;
  const parts = groups.flatMap(([names, noun]) =>
    names.length > 0 ? `${count(names.length, noun)} (${listed(names)})` : [],
  );
  return `Found ${parts.join(' and ') || 'no workers'}.`;
}

function laterSteps({ workers: all, others }: Survey, kind: Source['kind'], { jobImage }: InitOptions): string[] {
  const workers = all.filter(({ onServer }) => !onServer);
  const plain = workers.filter(({ annotated }) => !annotated).map(({ key }) => key);
  const leftOut = [...new Set(others.map(({ why }) => why))].map((why) => {
    const labels = others.filter((other) => other.why === why).map(({ label }) => label);
    return `Left out, because ${why}: ${listed(labels)}.`;
  });
  return [
    plain.length > 0 &&
      `These are declared as external, so their old versions are pruned and their pods are left alone: ${listed(plain)}. Remove the entry of any that is only a client.`,
    plain.length < workers.length &&
      'dryRun holds back only the Jobs. A sync still starts the versioned pods, and moves any autoscaler from the unversioned ones to them.',
    plain.length < workers.length &&
      'Each new build is rolled out in steps, and is backed out if it does worse than Current. It needs about 120 workflows to pass, so a quiet worker’s rollout waits, and warns, until it has had them or you run promote. For such a worker, lower minSamples.',
    ...leftOut,
    leftOut.length > 0 && 'If something that was left out is a worker, give it an entry with external: true.',
    kind === 'helm' &&
      'Plain helm install now fails on the TemporalSync, unless you set temporalGitops.enabled=false. If two releases share a Kubernetes namespace, template its name.',
    kind === 'kpt' && 'To render it with kpt, add the temporal-gitops functions to the Kptfile’s pipeline.',
    kind !== 'kpt' &&
      jobImage === undefined &&
      'Unless the Argo CD plugin renders it, set spec.image to the temporal-gitops image in your registry.',
    'In Argo CD, set spec.source.plugin.name to temporal-gitops in the Application. Without the plugin, a sync fails on the TemporalSync.',
  ].filter((step) => step !== false);
}

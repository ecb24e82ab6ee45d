import { realpathSync, writeFileSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { InputError, type Problem } from '../../core/problem.js';
import { isSync, type Resource, valueAt } from '../krm/index.js';
import { API_VERSION, MARK } from '../labels.js';
import { failsOpen, syncForPlugin } from './fail-closed.js';
import { type Files, withTempDirectory } from './files.js';
import { readChartFile, withDependencies } from './helm-dependencies.js';
import { markUnstable, readHelmOutput } from './helm-output.js';
import { run, scrubbedEnvironment } from './program.js';
import { mentions } from './search.js';
import type { Loaded, LoadOptions } from './source.js';

/** A chart may ask for our version, to tell that we run Helm. */
const OUR_VERSION = `--api-versions=${API_VERSION}`;

export const ASSUMED_NAMESPACE: Problem = {
  field: '--namespace',
  message:
    'is not given, so the chart puts its TemporalSync in "default". Its workers’ names in Temporal may depend on that.',
  mend: 'Give the namespace of the release, or of the Application’s destination.',
};

export function loadHelm(chart: string, options: LoadOptions, files: Files): Promise<Loaded> {
  return withTempDirectory(async (temp) => {
    const { namespace = 'default', values = [], set = [], destination = {} } = options;
    const name = String(valueAt(readChartFile(chart, files), ['name']))
      .toLowerCase()
      .replace(/[^a-z\d]+/g, '-');
    const whole = await withDependencies(chart, temp, options, files);
    writeFileSync(join(temp, 'values-object'), options.valuesObject ?? '');
    const args = [
      'template',
      '--include-crds',
      '--skip-tests',
      `--namespace=${namespace}`,
      ...values.flatMap((file, index) => {
        const path = findValues(file, chart, options, files);
        if (path === undefined) return [];
        // Helm would split the path at commas, and take `-` for its input.
        writeFileSync(join(temp, `values-${index}.yaml`), files.read(path));
        return `--values=values-${index}.yaml`;
      }),
      '--values=values-object',
      ...set.map((assignment) => `--set=${assignment}`),
      ...(destination.kubeVersion ? [`--kube-version=${destination.kubeVersion}`] : []),
      OUR_VERSION,
      ...(destination.apiVersions ?? []).map((version) => `--api-versions=${version}`),
      // A schema's $ref can name any URL or file, and Helm would fetch it.
      ...(files.confined ? ['--skip-schema-validation'] : []),
      '--',
      options.releaseName ?? destination.releaseName ?? name,
      whole.path,
    ];

    const helm = (all: string[]) => run('helm', all, temp, files.confined ? scrubbedEnvironment(temp) : process.env);

    async function render(): Promise<Resource[]> {
      const outcome = await helm(args);
      if (outcome.ok) return readHelmOutput(outcome.stdout, chart, files);
      const said = withoutValues(outcome.stderr).replace(
        /values-(\d+)\.yaml/g,
        (whole, index) => values[Number(index)] ?? whole,
      );
      const mend = said.includes('missing in charts/')
        ? 'Give the dependency a repository in Chart.yaml, or commit it under charts/.'
        : undefined;
      throw new InputError({ file: files.name(chart), message: `helm template failed: ${said}`, mend });
    }

    async function conditionWarnings(sync: Resource | undefined): Promise<Problem[]> {
      if (!sync || !mentions(chart, /APIVersions\b.{0,200}temporal-gitops\.dev/, options)) return [];
      const outcome = await helm(args.filter((arg) => arg !== OUR_VERSION));
      const isLeftOut = outcome.ok && !readHelmOutput(outcome.stdout, chart, files).some(isSync);
      return isLeftOut ? [failsOpen(sync, 'chart-condition')] : [];
    }

    const resources = await render();
    if (options.rendersOnce) return { resources, warnings: [] };
    const warnings = [...whole.warnings, ...(await conditionWarnings(syncForPlugin(resources)))];
    if (options.namespace === undefined && isInDefault(resources) && mentions(chart, /\.Release\.Namespace\b/, options))
      warnings.push(ASSUMED_NAMESPACE);
    if (!resources.some(givesBuildId)) return { resources, warnings };
    // A second render shows which values the chart makes up. A timestamp shows only in another second.
    if (mentions(chart, /\{\{[^}]{0,200}\bnow\b/, options)) await setTimeout(1010 - (Date.now() % 1000));
    return { resources: markUnstable(resources, await render()), warnings };
  });
}

function isInDefault(resources: readonly Resource[]): boolean {
  const sync = resources.find(isSync);
  if (!sync) return false;
  return (sync.namespace === undefined ? resources : [sync]).some(({ namespace }) => namespace === 'default');
}

function givesBuildId(resource: Resource): boolean {
  const { annotations, kind, text } = resource;
  return MARK.worker in annotations || kind.endsWith('WorkerDeployment') || (isSync(resource) && /buildId/.test(text));
}

/** The ways in which Helm, its templates, its YAML parser and its schema check quote a value, which may be a password. */
const QUOTATIONS: readonly (readonly [RegExp, string])[] = [
  [/\s*Use --debug flag.*/s, ''],
  [/(failed parsing --set data).*/s, '$1. Write key=value, and \\, for a comma in a value.'],
  [/(unknown anchor|!!\w+) ['`].*['`]/gs, '$1 (value left out)'],
  [
    /(invalid map key:|can't iterate over|unsupported map key|incompatible types for comparison|can't print).*/s,
    '$1 (value left out)',
  ],
  [/(error calling (?!include|required|fail)\w+): .*/s, '$1.'],
  [/^( *- at '.*?': )['"].*['"](?= (?:does not match|is not valid))(.*?)(: .*)?$/gm, '$1the value$2'],
];

function withoutValues(stderr: string): string {
  return QUOTATIONS.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), stderr);
}

/** The path of a values file. Undefined if it is missing and that is allowed. */
function findValues(file: string, chart: string, options: LoadOptions, files: Files): string | undefined {
  const { confineTo, ignoreMissingValueFiles } = options;
  // To Argo CD, an absolute path starts at the top of the repository.
  const inRepository = (root: string) => (isAbsolute(file) ? join(realpathSync(root), file) : resolve(chart, file));
  const path = confineTo === undefined ? besideChartOrCwd(file, chart, files) : inRepository(confineTo);
  if (files.find(path)) return path;
  // These mean something to Argo CD's own Helm source. To skip them as missing would drop their values in silence.
  if (/[*?[]|^\$/.test(file)) {
    const message = 'does not exist. Patterns are not expanded, and the files of another source cannot be read.';
    throw new InputError({ file: files.name(path), message, mend: 'Name each file, in this repository.' });
  }
  if (ignoreMissingValueFiles === 'true') return undefined;
  const mend = 'Check the path. If the file is optional, set ignore-missing-value-files to true.';
  throw new InputError({ file: files.name(path), message: 'does not exist.', mend });
}

/** Beside the chart, as Argo CD has it, or from the working directory, as Helm has it. */
function besideChartOrCwd(file: string, chart: string, files: Files): string {
  const besideChart = resolve(chart, file);
  const fromCwd = resolve(files.cwd, file);
  const [first, second] = [files.find(besideChart), files.find(fromCwd)];
  if (first && second && first.real !== second.real) {
    const message = `could be ${files.name(besideChart)} or ${files.name(fromCwd)}.`;
    throw new InputError({ field: '--values', message, mend: 'Give a path that fits only one.' });
  }
  return first ? besideChart : fromCwd;
}

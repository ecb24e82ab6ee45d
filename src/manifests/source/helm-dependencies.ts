import { cpSync, mkdirSync, mkdtempSync, readdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { InputError, type Problem } from '../../core/problem.js';
import { readValues, valueAt } from '../krm/index.js';
import type { Files } from './files.js';
import { run } from './program.js';
import { basicAuthorization, fetchingEnvironment, grantFor } from './remote.js';
import type { LoadOptions } from './source.js';

interface Dependency {
  readonly name: string;
  readonly version: string;
  readonly repository: string;
  readonly field: string;
}

const EXACT_VERSION = /^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/;

export function readChartFile(chart: string, files: Files, name = 'Chart.yaml'): unknown {
  const path = join(chart, name);
  return readValues(files.read(path), files.name(path))[0];
}

function dependenciesIn(document: unknown): Dependency[] {
  const listed = valueAt(document, ['dependencies']);
  return (Array.isArray(listed) ? listed : []).map((dependency, index) => {
    const text = (field: string) => String(valueAt(dependency, [field]) ?? '');
    return {
      name: text('name'),
      version: text('version'),
      repository: text('repository'),
      field: `dependencies[${index}]`,
    };
  });
}

/** Helm goes by the name in a subchart's own Chart.yaml. An archive's is taken from the name of its file. */
function committedCharts(chart: string, files: Files): unknown[] {
  const charts = join(chart, 'charts');
  return (files.find(charts) ? readdirSync(charts) : []).map((entry) =>
    files.find(join(charts, entry))?.stats.isDirectory() && files.find(join(charts, entry, 'Chart.yaml'))
      ? valueAt(readChartFile(join(charts, entry), files), ['name'])
      : entry.replace(/(-v?\d+\.\d.*)?\.tgz$/, ''),
  );
}

/** The chart itself, or a copy in `temp` that also holds the dependencies that are not committed under `charts/`. */
export async function withDependencies(top: string, temp: string, options: LoadOptions, files: Files) {
  const warnings: Problem[] = [];

  async function gather(chart: string, stage: string, parents: readonly string[]): Promise<string> {
    const real = files.find(chart)?.real ?? chart;
    if (parents.includes(real))
      throw new InputError({ file: files.name(chart), message: 'depends on itself.', mend: 'Break the cycle.' });
    checkLinks(chart, files, []);
    const committed = committedCharts(chart, files);
    const missing = dependenciesIn(readChartFile(chart, files)).filter(
      ({ name, repository }) => repository !== '' && !committed.includes(name),
    );
    if (missing.length === 0 && parents.length === 0) return chart;
    cpSync(real, stage, { recursive: true, dereference: true });
    mkdirSync(join(stage, 'charts'), { recursive: true });
    const isLocal = ({ repository }: Dependency) => repository.startsWith('file://');
    const local = new Set(
      missing.filter(isLocal).map(({ repository }) => resolve(chart, repository.slice('file://'.length))),
    );
    for (const [index, dependency] of [...local].entries())
      await gather(dependency, join(stage, 'charts', `local-dependency-${index}`), [...parents, real]);

    const file = files.name(join(chart, 'Chart.yaml'));
    const remote = missing
      .filter((dependency) => !isLocal(dependency))
      .map((dependency) => pinned(dependency, chart, file));
    if (remote.length > 0)
      cpSync(await download(remote, file, temp, options), join(stage, 'charts'), { recursive: true });
    return stage;
  }

  /** Helm then checks that the locked version is still in the range. */
  function pinned(dependency: Dependency, chart: string, file: string): Dependency {
    const { name, version, repository, field } = dependency;
    if (EXACT_VERSION.test(version)) return dependency;
    const lock = files.find(join(chart, 'Chart.lock')) ? dependenciesIn(readChartFile(chart, files, 'Chart.lock')) : [];
    const namesakes = lock.filter((one) => one.name === name && one.repository === repository);
    const locked = namesakes.find((one) => one.field === field) ?? namesakes[0];
    const ranges = (version || '*').split('||');
    if (locked) return { ...dependency, version: ranges.map((range) => `${range}, =${locked.version}`).join(' || ') };
    const message = 'is a range, so a new release of that chart can change a build with no commit.';
    warnings.push({ file, field: `${field}.version`, message, mend: 'Write one version, or commit Chart.lock.' });
    return dependency;
  }

  return { path: await gather(top, join(temp, 'chart'), []), warnings };
}

/** Has Helm fetch them for a chart of ours that holds nothing else, and gives the directory of their archives. */
async function download(
  dependencies: readonly Dependency[],
  file: string,
  temp: string,
  options: LoadOptions,
): Promise<string> {
  const home = mkdtempSync(join(temp, 'download-'));
  const env = options.confineTo === undefined ? process.env : grantedEnvironment(dependencies, file, home, options);
  const listed = dependencies.map(({ name, version, repository }, index) => ({
    name,
    version,
    repository,
    alias: `a${index}`,
  }));
  mkdirSync(join(home, 'chart'));
  const chart = { apiVersion: 'v2', name: 'dependencies', version: '0.0.0', dependencies: listed };
  writeFileSync(join(home, 'chart', 'Chart.yaml'), JSON.stringify(chart));
  const outcome = await run('helm', ['dependency', 'update', 'chart'], home, env);
  if (outcome.ok) return join(home, 'chart', 'charts');
  const message = `cannot be downloaded: ${outcome.stderr.replace(/(?<=:\/\/)[^\s/]+@/g, '')}`;
  const mend = 'Check each repository, version and login, and that Chart.lock is up to date.';
  throw new InputError({ file, field: 'dependencies', message, mend });
}

/** Throws unless every repository is granted. The logins go in files, since any process can read a command line. */
function grantedEnvironment(dependencies: readonly Dependency[], file: string, home: string, { sources }: LoadOptions) {
  const repositories = new Map<string, object>();
  const auths: Record<string, object> = {};
  for (const { name, repository: url, field } of dependencies) {
    // In a registry, the name is a part of the URL.
    if (!/^\w[\w.-]*$/.test(name))
      throw new InputError({
        file,
        field: `${field}.name`,
        message: 'is not a chart’s name.',
        mend: 'Put any path in repository.',
      });
    const isRegistry = url.startsWith('oci://');
    const grant = grantFor(isRegistry ? url.replace(/\/?$/, `/${name}`) : url, sources, {
      file,
      field: `${field}.repository`,
    });
    const auth = basicAuthorization(grant)?.slice('Basic '.length);
    if (isRegistry && auth) auths[new URL(url).host] = { auth };
    if (!isRegistry && !repositories.has(url))
      repositories.set(url, { name: `source-${repositories.size}`, url, ...grant.login });
  }
  const configs = {
    HELM_REPOSITORY_CONFIG: join(home, 'repositories.yaml'),
    HELM_REGISTRY_CONFIG: join(home, 'registry.json'),
  };
  writeFileSync(configs.HELM_REPOSITORY_CONFIG, JSON.stringify({ repositories: [...repositories.values()] }));
  writeFileSync(configs.HELM_REGISTRY_CONFIG, JSON.stringify({ auths }));
  return { ...fetchingEnvironment(home), ...configs };
}

/** Helm follows links wherever they lead, and a template can print any file of its chart. */
function checkLinks(directory: string, files: Files, parents: readonly string[]): void {
  const found = files.confined ? files.find(directory) : undefined;
  if (!found?.stats.isDirectory()) return;
  if (parents.includes(found.real)) {
    throw new InputError({
      file: files.name(directory),
      message: 'links to a directory that holds it.',
      mend: 'Remove the link.',
    });
  }
  for (const entry of readdirSync(directory, { withFileTypes: true })) {
    if (!entry.isFile()) checkLinks(join(directory, entry.name), files, [...parents, found.real]);
  }
}

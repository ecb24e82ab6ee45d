import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { shortHash } from '../../core/hash.js';
import { InputError, messageOf, type Problem } from '../../core/problem.js';
import { type Mapping, readAll, readValues, toYaml } from '../krm/index.js';
import { type Files, openFiles } from './files.js';
import { type Remote, surveyKustomization } from './kustomization.js';
import { run } from './program.js';
import { basicAuthorization, fetchingEnvironment, grantFor, type Sources } from './remote.js';
import type { LoadOptions } from './source.js';

type Place = Pick<Problem, 'file' | 'field'>;

const MOST_DOWNLOADS = 30;
const MOST_REDIRECTS = 5;

/**
 * Surveys the kustomization in `directory`. If it is confined and has remote bases, that is done in a copy of the repository in
 * `temp`, in which they are local. kustomize would fetch whatever a base names in its turn, so it is never shown a URL.
 */
export async function withRemoteBases(directory: string, temp: string, options: LoadOptions, given: Files) {
  let [root, files] = [directory, given];
  let survey = surveyKustomization(root, files);
  if (options.confineTo === undefined || survey.remotes.length === 0) return { root, files, survey };

  const [repository, stage] = [realpathSync(options.confineTo), join(temp, 'repository')];
  cpSync(repository, stage, { recursive: true, verbatimSymlinks: true });
  root = join(stage, relative(repository, directory));
  const downloaded = new Set<string>();

  async function localise({ path, field, entry }: Remote): Promise<void> {
    const place = { file: files.name(path), field };
    const { url, ref, inside } = locate(entry, place);
    const copy = join(stage, `.remote-${url.replace(/\W+/g, '-').slice(-80)}-${shortHash(`${url} ${ref}`, 8)}`);
    if (!downloaded.has(copy)) {
      if (downloaded.add(copy).size > MOST_DOWNLOADS)
        throw new InputError({
          ...place,
          message: `leads to more than ${MOST_DOWNLOADS} downloads.`,
          mend: 'Commit copies of some.',
        });
      // The repository may have a link of this name.
      rmSync(copy, { recursive: true, force: true });
      if (ref === undefined) writeFileSync(copy, await downloadFile(url, options.sources, place));
      else await checkOut(url, ref, copy, mkdtempSync(join(temp, 'git-')), options.sources, place);
    }
    const local = relative(dirname(path), join(copy, inside));
    const kustomization = readValues(files.read(path), place.file)[0] as Mapping;
    const entries = [kustomization[field]].flat().map((one) => (one === entry ? local : one));
    rmSync(path);
    writeFileSync(path, toYaml({ ...kustomization, [field]: entries }));
  }

  for (;;) {
    files = openFiles({ ...options, cwd: root, confineTo: stage });
    survey = surveyKustomization(root, files);
    if (survey.remotes.length === 0) return { root, files, survey };
    for (const remote of survey.remotes) await localise(remote);
  }
}

/** Splits a URL as kustomize does. `ref` is unset for a single file. */
function locate(entry: string, place: Place): { url: string; ref?: string; inside: string } {
  const [address = '', query] = entry
    .replace(/^git::/i, '')
    .replace(/^(?=github\.com\/)/i, 'https://')
    .split('?');
  const [, origin = '', path = ''] = /^(https?:\/\/[^/]+)(\/.*)$/.exec(address) ?? [];
  if (query === undefined && !/\/\/|\.git\//.test(path) && /\.(ya?ml|json)$/.test(path))
    return { url: address, inside: '' };
  const [, repository = path, inside = ''] =
    [/^(.*\/_git\/[^/]+)(.*)$/, /^(.*?)\/\/(.*)$/, /^(.*?\.git)(\/.*)?$/, /^(\/[^/]+\/[^/]+)(.*)$/]
      .map((pattern) => pattern.exec(path))
      .find(Boolean) ?? [];
  const parameters = new URLSearchParams(query);
  const ref = parameters.get('ref') || parameters.get('version') || 'HEAD';
  if (/^\w[\w./+-]*$/.test(ref) && /^[\w./+ -]*$/.test(inside) && !inside.split('/').includes('..'))
    return { url: origin + repository, ref, inside };
  const mend = 'Write it as https://host/repository//directory?ref=tag.';
  throw new InputError({ ...place, message: 'names a remote base whose directory or ref is not valid.', mend });
}

async function checkOut(
  url: string,
  ref: string,
  copy: string,
  home: string,
  sources: Sources | undefined,
  place: Place,
) {
  const authorization = basicAuthorization(grantFor(url, sources, place));
  const env = {
    ...fetchingEnvironment(home),
    GIT_DIR: join(home, 'git'),
    GIT_WORK_TREE: copy,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_TERMINAL_PROMPT: '0',
    GIT_ALLOW_PROTOCOL: 'http:https',
  };
  // A redirect could lead to a place that is not granted.
  const settings = [
    '[http]',
    'followRedirects = false',
    ...(authorization ? [`extraHeader = Authorization: ${authorization}`] : []),
  ];
  writeFileSync(join(home, '.gitconfig'), `${settings.join('\n')}\n`);
  mkdirSync(copy);
  for (const args of [['init'], ['fetch', '--depth=1', '--no-auto-gc', '--', url, ref], ['checkout', 'FETCH_HEAD']]) {
    const outcome = await run('git', args, copy, env);
    if (!outcome.ok) throw unfetched(`${ref} of ${url}`, outcome.stderr, place);
  }
}

async function downloadFile(first: string, sources: Sources | undefined, place: Place): Promise<Buffer> {
  let grant = grantFor(first, sources, place);
  let url = new URL(first);
  for (let redirects = 0; ; redirects++) {
    const authorization = basicAuthorization(grant);
    const response = await fetch(url, { redirect: 'manual', headers: authorization ? { authorization } : {} }).catch(
      (error: Error) => {
        throw unfetched(first, messageOf(error.cause ?? error), place);
      },
    );
    if (response.ok && response.body) return readAll(response.body, first);
    await response.body?.cancel();
    const location = response.headers.get('location');
    if (!location || redirects === MOST_REDIRECTS)
      throw unfetched(first, `the answer is HTTP ${response.status}`, place);
    url = new URL(location, url);
    // The query of a redirect often holds a signature.
    grant = grantFor(url.origin + url.pathname, sources, place);
  }
}

function unfetched(what: string, cause: string, place: Place): InputError {
  return new InputError({
    ...place,
    message: `names ${what}, which cannot be fetched (${cause}).`,
    mend: 'Check the URL, and the login that the allow file gives it.',
  });
}

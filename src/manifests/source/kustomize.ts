import { mkdirSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { GROUP } from '../../core/labels.js';
import { InputError, type Problem } from '../../core/problem.js';
import { annotate, isLocalConfig, isSync, LOCAL_CONFIG, type Resource, readStream, toYaml } from '../krm/index.js';
import { failsOpen, syncForPlugin } from './fail-closed.js';
import { type Files, withTempDirectory } from './files.js';
import { configurations, type Reference, staleReferences } from './kustomize-config.js';
import { run, scrubbedEnvironment } from './program.js';
import { withRemoteBases } from './remote-bases.js';
import type { Loaded, LoadOptions } from './source.js';
import { EmptySource } from './source.js';

/** Stands in for local-config during the build, which would otherwise drop those objects. */
const WAS_LOCAL = `${GROUP}/was-local-config`;
const ORIGIN = 'config.kubernetes.io/origin';

/** Builds the user's kustomization as the only base of an overlay of ours, in a temporary directory. */
export function loadKustomize(directory: string, options: LoadOptions, given: Files): Promise<Loaded> {
  return withTempDirectory(async (temp) => {
    const { root, files, survey } = await withRemoteBases(
      given.find(directory)?.real ?? directory,
      temp,
      options,
      given,
    );
    const { top, ownFunctions, manifests } = survey;
    const overlay = join(temp, 'overlay');
    const base = relative(overlay, root);
    const pointer = (key: string) => `/metadata/annotations/${key.replace('/', '~1')}`;
    const kustomization = {
      resources: [base],
      configurations: ['configurations.yaml'],
      nameSuffix: options.nameSuffix,
      images: options.image?.map(imageOverride),
      // kustomize heeds these two only at the top.
      buildMetadata: top.buildMetadata,
      sortOptions: top.sortOptions,
      patches: [
        {
          target: { annotationSelector: LOCAL_CONFIG },
          patch: JSON.stringify([{ op: 'move', from: pointer(LOCAL_CONFIG), path: pointer(WAS_LOCAL) }]),
        },
      ],
    };
    mkdirSync(overlay);
    writeFileSync(join(overlay, 'kustomization.yaml'), toYaml(kustomization));

    async function build(references: readonly Reference[]): Promise<Resource[]> {
      writeFileSync(join(overlay, 'configurations.yaml'), toYaml(configurations(references)));
      // Without --enable-exec, this flag makes kustomize pass over our own function instead of failing on it.
      const args = ['build', ...(ownFunctions.length > 0 ? ['--enable-alpha-plugins'] : []), '.'];
      const outcome = await run('kustomize', args, overlay, files.confined ? scrubbedEnvironment(temp) : process.env);
      const file = given.name(directory);
      if (outcome.ok) return readStream(outcome.stdout, { file, lines: false });
      const message = `kustomize build failed: ${explain(outcome.stderr, root, file)}`;
      if (outcome.stderr.includes('kustomization.yaml is empty')) throw new EmptySource({ file, message });
      throw new InputError({ file, message }, ...manifests.flatMap((manifest) => faultsOf(manifest, files)));
    }

    const first = await build([]);
    const stale = staleReferences(first);
    const built = (stale.length > 0 ? await build(stale) : first).map((resource) => {
      const { [WAS_LOCAL]: local, [ORIGIN]: origin } = resource.annotations;
      return annotate(resource, {
        [WAS_LOCAL]: undefined,
        [LOCAL_CONFIG]: local,
        [ORIGIN]: origin && rebase(origin, overlay, root),
      });
    });
    const configured = built.some(isSync) ? [] : ownFunctions.filter(isSync).slice(-1);
    // Argo CD cannot build a kustomization that runs our function, with or without the plugin.
    const sync = ownFunctions.length === 0 ? syncForPlugin(built) : undefined;
    const warnings = sync && isLocalConfig(sync) ? [failsOpen(sync, 'local-config')] : [];
    return { resources: [...built, ...configured], warnings };
  });
}

/** kustomize often names neither the file nor the line. */
function faultsOf(manifest: string, files: Files): readonly Problem[] {
  try {
    readStream(files.read(manifest), { file: files.name(manifest) });
    return [];
  } catch (error) {
    if (error instanceof InputError) return error.problems;
    throw error;
  }
}

function imageOverride(text: string) {
  const [, old, name = '', newTag, digest] = /^(?:(.*)=)?(.*?)(?::([^:/@]+))?(?:@(.*))?$/.exec(text) ?? [];
  return { name: old ?? name, newName: old === undefined ? undefined : name, newTag, digest };
}

/** An origin annotation's paths as they would be without our overlay, whose place differs from run to run. */
function rebase(origin: string, overlay: string, root: string): string {
  return origin.replace(
    /^(path|configuredIn): (\.\..*)/gm,
    (_, key, path) => `${key}: ${relative(root, join(overlay, path))}`,
  );
}

/** kustomize's complaint, less our overlay's part in it and the patches, literals and objects that it quotes. */
function explain(stderr: string, root: string, name: string): string {
  return stderr
    .replace(/^# Warning.*\n/gm, '')
    .replace(/^accumulating resources: accumulation err=.*?': recursed accumulation of path '[^']*': /, '')
    .replace('map[string]interface {}(nil): ', '')
    .replace(/(unknown anchor) '.*?'/g, '$1')
    .replace(/with config: `.*`:/s, 'with its config:')
    .replace(/\[patch: ".*"\]/s, 'an inline patch')
    .replace(/(literal sources|invalid literal source|invalid utf8 bytes|is not a valid key name).*/s, '$1')
    .replace(/(map\[string\]interface ?\{\}|map\[\w|\{"|node contents:|\n\s*apiVersion:).*/s, '(content left out)')
    .replace(/`[^`]*`/g, '(content left out)')
    .replaceAll(root, name);
}

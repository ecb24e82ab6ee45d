import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shortHash } from '../../core/hash.js';
import { fitName } from '../../core/names.js';
import { InputError } from '../../core/problem.js';
import type { Package } from '../../kinds/index.js';
import { codeDigest } from '../../kinds/worker/restored/objects.js';
import type { Source } from '../../manifests/source/index.js';
import { includeIn } from '../init/kustomization.js';
import { kustomizationIn } from '../init/rendering.js';
import { createFile } from '../shared/new-file.js';
import { documentFor, type Restoration } from './document.js';

/**
 * Gives each version a new file in the package, and then reads the package again. Unless that shows every one of them as
 * it was meant, all is put back as it was.
 */
export async function writeVersions<R extends Restoration>(
  directory: string,
  kind: Source['kind'],
  versions: readonly R[],
  reread: () => Promise<Package>,
): Promise<{ readonly written: readonly (R & { readonly file: string })[]; readonly todo: readonly string[] }> {
  const folder = join(directory, kind === 'helm' ? 'templates' : '');
  const kustomization = kind === 'kustomize' ? kustomizationIn(directory) : undefined;
  const before = kustomization === undefined ? undefined : readFileSync(kustomization);
  const written: (R & { file: string })[] = [];
  const todo: string[] = [];
  try {
    for (const version of versions) {
      const name = nameFor(version, folder);
      const file = join(folder, `${name}.yaml`);
      createFile(file, documentFor(kind, name, version), 'exists.');
      written.push({ ...version, file });
      if (kustomization) todo.push(...[includeIn(directory, `${name}.yaml`).todo ?? []].flat());
    }
    if (todo.length === 0) checkRead(await reread(), written);
    return { written, todo };
  } catch (error) {
    for (const { file } of written) rmSync(file, { force: true });
    if (kustomization && before && !before.equals(readFileSync(kustomization))) writeFileSync(kustomization, before);
    if (!(error instanceof InputError)) throw error;
    throw new InputError(...error.problems, { message: 'Nothing was written.' });
  }
}

/** Another build may read the same, and another environment may have restored this one into the same chart. */
function nameFor({ worker, buildId, objects }: Restoration, folder: string): string {
  const words = `${worker} ${buildId}`.toLowerCase().match(/[a-z\d]+/g) ?? [];
  const name = fitName(words.join('-'), '', 54);
  return existsSync(join(folder, `${name}.yaml`)) ? `${name}-${shortHash(objects[0]?.name ?? '', 8)}` : name;
}

function checkRead({ restored }: Package, written: readonly (Restoration & { readonly file: string })[]): void {
  for (const { worker, buildId, objects, file } of written) {
    const read = restored.find((one) => one.of.worker.key === worker && one.buildId === buildId);
    if (read && codeDigest(read.objects) === codeDigest(objects)) continue;
    const message = `would be ${read ? 'changed' : 'left out'} when the package is rendered.`;
    throw new InputError({
      file,
      message,
      mend: 'Check .krmignore, .helmignore and temporalGitops.enabled, or the patches.',
    });
  }
}

import { existsSync } from 'node:fs';
import { GROUP } from '../../core/labels.js';
import { InputError, type Problem } from '../../core/problem.js';
import type { Package } from '../../kinds/index.js';
import { isLocalConfig, isOurNamespace, isSync, type Resource } from '../../manifests/krm/index.js';
import { readIntent } from '../../manifests/package/read.js';
import { renderPackage, withDefaultImage } from '../../manifests/package/render.js';
import { loadRevision, loadSource, type Source, type SourceOptions } from '../../manifests/source/index.js';

export interface SideOptions extends SourceOptions {
  /** With it, a side is a Git revision, and this is the package's path. */
  readonly path?: string | undefined;
}

/** Only the sidecar knows its image, and it is the same for both sides. */
const PLUGIN_IMAGE = '(the image of the Argo CD plugin)';

/** The package at BASE or at HEAD. */
export interface Side {
  readonly exists: boolean;
  /** As written. Unset if it does not load. */
  readonly written?: readonly Resource[];
  /** What a sync applies. Unset if it does not render. */
  readonly rendered?: readonly Resource[];
  /** Unset if it does not render, or has no `TemporalSync`. */
  readonly pkg?: Package;
  readonly warnings: readonly Problem[];
  readonly errors: readonly Problem[];
}

/**
 * Reads BASE, or else HEAD as it will be when it is merged `into` BASE.
 * Faults in the package are returned, since a change may be what fixes them. A revision that does not exist throws.
 */
export async function readSide(where: string, options: SideOptions, into?: string, base?: Side): Promise<Side> {
  let source: Source | undefined;
  try {
    source = await load(where, options, into);
    if (!source) return { exists: false, written: [], rendered: [], warnings: [], errors: [] };
    const { resources: written, warnings } = source;
    // The change that adopts this tool has a BASE that was applied as it stood, and the one that leaves it such a HEAD.
    if (base ? base.pkg && !written.some(isOurs) : !written.some(isSync)) {
      const rendered = written.filter((resource) => !isLocalConfig(resource) && !isOurNamespace(resource));
      return { exists: true, written, rendered, warnings, errors: [] };
    }
    const pkg = readIntent(written, { namespace: source.namespace, isPast: !base });
    const rendered = renderPackage(pkg.jobs.engine === 'argocd' ? withDefaultImage(pkg, PLUGIN_IMAGE) : pkg);
    return { exists: true, written, rendered, pkg, warnings: [...warnings, ...pkg.warnings], errors: [] };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const isInPackage = options.path === undefined || error.problems.some(({ file }) => file?.startsWith(`${where}:`));
    if (!source && !isInPackage) throw error;
    return { exists: true, ...(source && { written: source.resources }), warnings: [], errors: error.problems };
  }
}

/** Whatever is left of ours shows that the `TemporalSync` went by mistake. */
function isOurs({ apiVersion, annotations }: Resource): boolean {
  return [apiVersion, ...Object.keys(annotations)].some((name) => name.startsWith(`${GROUP}/`));
}

function load(where: string, given: SideOptions, into?: string): Promise<Source | undefined> | undefined {
  const options = { ...given, guessesApp: true };
  if (options.path !== undefined) return loadRevision(where, options.path, options, into);
  return where === '-' || existsSync(where) ? loadSource(where, options) : undefined;
}

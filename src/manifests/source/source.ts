import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { InputError, type Problem } from '../../core/problem.js';
import type { Resource } from '../krm/index.js';
import type { SourceKind, SourceOptions } from './options.js';
import type { Sources } from './remote.js';

export interface Loaded {
  /** Local-config objects are among them, still marked so. */
  readonly resources: readonly Resource[];
  readonly warnings: readonly Problem[];
}

export interface Source extends Loaded {
  readonly kind: SourceKind;
  /** Where resources that name no Kubernetes namespace go, if that was said. */
  readonly namespace?: string | undefined;
}

export interface LoadOptions extends SourceOptions {
  /** For untrusted input: nothing outside this directory is read, and only `sources` are fetched from. */
  readonly confineTo?: string | undefined;
  readonly sources?: Sources | undefined;
  /** What relative paths start from. */
  readonly cwd?: string | undefined;
  /** Put before file names in messages, such as `main:`. */
  readonly label?: string | undefined;
  /** Called before a path is looked at, for a source whose files are written only when they are needed. */
  readonly provide?: ((path: string) => void) | undefined;
  /** A chart is not rendered again to find what to warn of. */
  readonly rendersOnce?: boolean | undefined;
  /** Nothing is applied, so the only Application that has an override file may be taken for the one that is meant. */
  readonly guessesApp?: boolean | undefined;
  /** What a chart is told about its destination. */
  readonly destination?: {
    /** Used where `releaseName` is not given. Without either, the release is named after the chart. */
    readonly releaseName?: string | undefined;
    readonly kubeVersion?: string | undefined;
    readonly apiVersions?: readonly string[] | undefined;
  };
}

/** The path holds nothing yet, which is a fault to every command but `init`. */
export class EmptySource extends InputError {}

const HEADER_FIELDS: readonly unknown[] = ['apiVersion', 'kind', 'metadata.name'];

/** Why a document lacks its type or name depends on the kind of source, so each loader adds its own advice. */
export function advising(problems: readonly Problem[], advice: string): Problem[] {
  return problems.map((problem) =>
    HEADER_FIELDS.includes(problem.field) ? { ...problem, mend: `${problem.mend} ${advice}` } : problem,
  );
}

export const KUSTOMIZATION_FILES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

/** Helm goes before kustomize, as in Argo CD. */
export function kindOfDirectory(directory: string): Exclude<SourceKind, 'file' | 'stdin'> {
  const has = (name: string) => existsSync(join(directory, name));
  if (has('Chart.yaml')) return 'helm';
  if (KUSTOMIZATION_FILES.some(has)) return 'kustomize';
  return has('Kptfile') ? 'kpt' : 'directory';
}

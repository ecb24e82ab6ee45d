import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { SourceKind } from './options.js';

export const KUSTOMIZATION_FILES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

/** Helm goes before kustomize, as in Argo CD. */
export function kindOfDirectory(directory: string): Exclude<SourceKind, 'file' | 'stdin'> {
  const has = (name: string) => existsSync(join(directory, name));
  if (has('Chart.yaml')) return 'helm';
  if (KUSTOMIZATION_FILES.some(has)) return 'kustomize';
  return has('Kptfile') ? 'kpt' : 'directory';
}

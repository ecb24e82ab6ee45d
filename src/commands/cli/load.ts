import { readIntent } from '../../manifests/package/read.js';
import { loadSource, type SourceOptions } from '../../manifests/source/index.js';
import { printProblems } from '../shared/print.js';

/** Reads the package at `PATH`, and prints its warnings. */
export async function loadPackage(path: string, options: SourceOptions) {
  const source = await loadSource(path, options);
  const read = readIntent(source.resources, { namespace: options.namespace });
  printProblems([...source.warnings, ...read.warnings], 'warning');
  return { ...read, source };
}

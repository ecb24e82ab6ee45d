import { readIntent } from '../intent/index.js';
import { loadSource, type SourceOptions } from '../source/index.js';
import { printProblems } from './print.js';

/** Reads the package at `PATH`, and prints its warnings. */
export async function loadPackage(path: string, options: SourceOptions) {
  const source = await loadSource(path, options);
  const read = readIntent(source.resources, { namespace: options.namespace });
  printProblems([...source.warnings, ...read.warnings], 'warning');
  return { ...read, source };
}

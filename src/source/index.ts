export { loadRevision } from './git.js';
export { loadSource } from './load.js';
export { addSourceOptions, SOURCE_OPTIONS, type SourceOptions } from './options.js';
export type { Source } from './source.js';

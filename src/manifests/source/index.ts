export { loadRevision } from './git.js';
export { ASSUMED_NAMESPACE } from './helm.js';
export { loadSource } from './load.js';
export { addSourceOptions, SOURCE_OPTIONS, type SourceOptions } from './options.js';
export { mentions } from './search.js';
export type { LoadOptions, Source } from './source.js';
export { kindOfDirectory } from './source.js';

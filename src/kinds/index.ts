// The only list of kinds. A new kind is a folder beside this file, and a line here.
export { namespaces } from './namespace/index.js';
export { nexusEndpoints } from './nexus-endpoint/index.js';
export { schedules } from './schedule/index.js';
export { workers } from './worker/index.js';

export { annotate, clone, isBookkeeping, isLocalConfig, replace } from './annotations.js';
export { type Bare, bareInSpec } from './bare.js';
export { decode, readAll } from './decode.js';
export { type Edit, edit } from './edit.js';
export {
  groupOf,
  identityOf,
  isCloudNamespace,
  isDeclaration,
  isKind,
  isOfPodsGroup,
  isOurNamespace,
  isSync,
  LOCAL_CONFIG,
  namesakesFirst,
} from './kinds.js';
export { InputTooLarge, LIMITS, Totals, tooLarge } from './limits.js';
export { deepCopy, eachString, formatPath, isMapping, type Mapping, type Path, setAt, valueAt } from './path.js';
export { toYaml } from './print.js';
export { createResource, problemAt, type Resource, refOf } from './resource.js';
export { type ResourceList, readResourceList, writeResourceList } from './resource-list.js';
export { type Result, resultOf } from './result.js';
export { readStream, readValues, writeStream } from './stream.js';

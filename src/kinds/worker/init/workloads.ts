import { isKind, isMapping, type Mapping, type Resource, valueAt } from '../../../manifests/krm/index.js';

/** A container that keeps running, with the pod template that it is in. */
export interface Container {
  readonly resource: Resource;
  readonly template: Mapping;
  readonly fields: Mapping;
}

export function listAt(value: unknown, ...path: string[]): Mapping[] {
  return [valueAt(value, path) ?? []].flat().filter(isMapping);
}

/** Pod templates are found by their shape, so that a custom resource, such as a Rollout, needs no entry here. */
export function containersOf(resource: Resource): Container[] {
  if (isKind(resource, '', 'ConfigMap', 'Secret') || resource.kind === 'CustomResourceDefinition') return [];
  return templatesIn(resource.value).flatMap((template) => {
    const sidecars = listAt(template, 'spec', 'initContainers').filter((one) => one.restartPolicy === 'Always');
    return [...listAt(template, 'spec', 'containers'), ...sidecars].map((fields) => ({ resource, template, fields }));
  });
}

function templatesIn(value: unknown): Mapping[] {
  if (typeof value !== 'object' || value === null) return [];
  if (isMapping(value) && Array.isArray(valueAt(value, ['spec', 'containers']))) return [value];
  return Object.values(value).flatMap(templatesIn);
}

/** Temporal's own server, UI and tools have the same variables as a worker. */
export function isTemporalItself({ fields }: Container): boolean {
  const name = /(?:^|\/)temporalio\/([\w-]+)(?:[:@]|$)/.exec(String(fields.image))?.[1] ?? '';
  return ['server', 'auto-setup', 'ui', 'web', 'admin-tools', 'temporal', 'temporal-worker-controller'].includes(name);
}

export function runsToCompletion({ template }: Container): boolean {
  return ['Never', 'OnFailure'].includes(String(valueAt(template, ['spec', 'restartPolicy'])));
}

import { eachString, type Path, problemAt, type Resource, valueAt } from '../../../../manifests/krm/index.js';
import type { Context } from '../../../../manifests/sync/context.js';
import type { Entry } from '../../manifest/policy.js';
import type { Template } from '../../types.js';
import { WORKER_VARIABLES } from '../variables.js';
import { configMapField, isIgnored, templateField } from './hashed-fields.js';
import { podTemplatesOf } from './pod-templates.js';

// A value that a chart makes up afresh, such as a random text or the time, gives each render a build ID of its own.

const TEMPLATE = ['spec', 'template'];
const CHANGES = 'changes each time the chart is rendered';
const MAKE_STABLE = 'Give it a value that depends only on Git.';

function startsWith(path: Path, start: Path): boolean {
  return start.every((step, index) => path[index] === step);
}

function unstableUnder({ origin }: Resource, start: Path): Path[] {
  return (origin.unstable ?? []).filter((path) => startsWith(path, start));
}

/** Warns of each unstable field that a managed worker's build ID is made from. */
export function checkHashedFields(
  { warnings }: Context,
  key: string,
  entry: Entry,
  template: Template<Resource>,
): void {
  const { deployment, configMaps } = template;
  const pod = valueAt(deployment.value, TEMPLATE);
  const inPod = unstableUnder(deployment, TEMPLATE).flatMap((path) => {
    // The hash has a ConfigMap's content in the place of its name, and none of the variables that we set.
    if (configMaps.some((use) => startsWith(path, [...TEMPLATE, ...use.path]))) return [];
    const field = templateField(pod, path.slice(TEMPLATE.length));
    const [, , , list, variable] = field;
    if (list !== 'env') return { resource: deployment, path, field };
    return WORKER_VARIABLES.some((ours) => ours === variable)
      ? []
      : { resource: deployment, path, field: field.slice(0, 5) };
  });
  const inConfigMaps = configMaps.flatMap(({ configMap }) =>
    [...unstableUnder(configMap, ['data']), ...unstableUnder(configMap, ['binaryData'])].map((path) => ({
      resource: configMap,
      path,
      field: configMapField(configMap, String(path[1] ?? '*')),
    })),
  );
  for (const { resource, path, field } of [...inPod, ...inConfigMaps]) {
    if (isIgnored(entry.fields.buildIdIgnores ?? [], field)) continue;
    const message = `${CHANGES}, so every render is a new version of the worker "${key}".`;
    const ignore = `If it cannot affect workflow code, you can instead add ${JSON.stringify(field.join('.'))} to spec.workers.${key}.buildIdIgnores.`;
    warnings.push(problemAt(resource, path, message, isImage(field) ? MAKE_STABLE : `${MAKE_STABLE} ${ignore}`));
  }
}

function isImage(field: readonly string[]): boolean {
  return field.length === 4 && /^spec\.(initC|c)ontainers\..*\.image$/.test(field.join('.'));
}

function textFieldsOf({ deployment, configMaps }: Template<Resource>): string[][] {
  const pod = valueAt(deployment.value, TEMPLATE);
  const fields = configMaps.flatMap(({ configMap }) =>
    [configMap.value.data, configMap.value.binaryData]
      .flatMap((content) => Object.keys(content ?? {}))
      .map((key) => configMapField(configMap, key)),
  );
  eachString(pod, (_, path) => fields.push(templateField(pod, path)));
  return fields;
}

/** Refuses a glob that would hide new code from the build ID, and warns of one of the worker's own that matches nothing. */
export function checkIgnores(
  { problems, warnings }: Context,
  { own, fields: { buildIdIgnores }, at }: Entry,
  templates: readonly Template<Resource>[],
): boolean {
  if (!buildIdIgnores) return true;
  const fields = templates.flatMap(textFieldsOf);
  let isSound = true;
  for (const [index, glob] of buildIdIgnores.entries()) {
    const covered = fields.filter((field) => isIgnored([glob], field));
    if (covered.some(isImage)) {
      const message = 'covers a container’s image, so new code could replace the pods of a version in use.';
      problems.push(at(['buildIdIgnores', index], message, 'Name only the fields that change with each render.'));
      isSound = false;
    } else if (own.buildIdIgnores && covered.length === 0) {
      const message = 'matches no text in the worker’s pod templates or their ConfigMaps.';
      const mend =
        'Write it like metadata.annotations.rollme, spec.containers.worker.env.NONCE or configMaps.settings.nonce.';
      warnings.push(at(['buildIdIgnores', index], message, mend));
    }
  }
  return isSound;
}

/** The controller hashes the whole pod template, unless it is given a build ID. */
export function checkControllerFields({ warnings }: Context, resource: Resource): void {
  const customId = ['spec', 'workerOptions', 'unsafeCustomBuildID'];
  const sources = valueAt(resource.value, customId) ? [customId] : podTemplatesOf(resource);
  for (const path of sources.flatMap((source) => unstableUnder(resource, source))) {
    const message = `${CHANGES}, so the controller makes a new version for every render.`;
    warnings.push(problemAt(resource, path, message, MAKE_STABLE));
  }
}

/** A `buildId` in the `TemporalSync` may be unstable too. */
export function checkStatedBuildIds({ sync, warnings }: Context): void {
  for (const path of unstableUnder(sync, ['spec']).filter((one) => one.at(-1) === 'buildId' && one.length <= 4)) {
    warnings.push(problemAt(sync, path, `${CHANGES}, so every render is a new version.`, MAKE_STABLE));
  }
}

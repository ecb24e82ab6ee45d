import * as z from 'zod';
import { sortedBy } from '../../../core/canonical.js';
import { GROUP } from '../../../core/labels.js';
import { InputError, type Problem } from '../../../core/problem.js';
import { isKind, problemAt, type Resource, readStream, refOf, Totals, valueAt } from '../../../manifests/krm/index.js';
import { COPY_ANNOTATION } from '../../../manifests/labels.js';
import { checkLayout } from '../../../manifests/sync/layout.js';
import { says, validate } from '../../../manifests/sync/validate.js';
import type { PackageReading } from '../../kind.js';
import { suspends } from '../deployment/build-names.js';
import { isScaler } from '../pods/manifest/attachments.js';
import { mutableTags } from '../pods/manifest/image.js';
import { deploymentSpec } from '../pods/manifest/managed.js';
import { namingOf, VERSION_LABEL } from '../pods/render/version.js';
import type { ManagedWorker, RestoredVersion, Worker } from '../types.js';
import { codeDigest, isScaled, ofKind, placeOf, sourceOf } from './objects.js';
import type { Restored } from './policy.js';
import { KIND, RESTORED_AS, specSchema } from './schema.js';

const MANIFESTS = ['spec', 'manifests'];

const ANOTHERS = 'If it is another environment’s, do nothing. Otherwise remove it.';

const restoredDeployment = deploymentSpec.extend({
  replicas: z
    .int()
    .min(1, says('would leave the version’s workflows with no pods.', 'To stop them, list the build under suspend.'))
    .nullish(),
});

/** The package's `TemporalWorkerVersion`s. They are read even as local-config, which an in-place render makes them. */
export function readRestored(
  reading: PackageReading,
  managed: readonly ManagedWorker<Resource>[],
): RestoredVersion<Resource>[] {
  const { resources, problems } = reading;
  // A worker that could not be read would seem to be missing.
  if (problems.length > 0) return [];
  const totals = new Totals();
  const versions = resources
    .filter((resource) => isKind(resource, GROUP, KIND))
    .flatMap((resource) => readVersion(reading, managed, resource, totals) ?? []);
  checkDistinct(versions, problems);
  return sortedBy(versions, ({ buildId }) => buildId);
}

function readVersion(
  { problems, warnings }: PackageReading,
  managed: readonly ManagedWorker<Resource>[],
  resource: Resource,
  totals: Totals,
): RestoredVersion<Resource> | undefined {
  const before = problems.length;
  checkLayout(resource, problems);
  const spec = validate(specSchema, resource, ['spec'], problems);
  if (!spec) return undefined;
  const { buildId } = spec;
  const objects = objectsIn(resource, spec.manifests, totals, problems);
  for (const object of objects) checkObject(object, buildId, problems, warnings);
  if (problems.length === before && ofKind(objects, 'Deployment').length === 0)
    problems.push(
      problemAt(resource, MANIFESTS, 'holds no Deployment.', 'Remove this manifest, and run restore again.'),
    );
  if (problems.length > before) return undefined;

  const of = managed.find(({ worker }) => worker.key === spec.worker);
  if (!of) {
    const meant = managed.find((one) => !whyElsewhere(objects, one))?.worker.key;
    const [message, mend] = meant
      ? ['is not a managed worker of this package.', `Did you mean "${meant}"?`]
      : ['is not a managed worker here, so this version is not rendered.', ANOTHERS];
    (meant ? problems : warnings).push(problemAt(resource, ['spec', 'worker'], message, mend));
    return undefined;
  }
  const elsewhere = whyElsewhere(objects, of);
  if (elsewhere) {
    warnings.push(elsewhere);
    return undefined;
  }
  problems.push(...objects.flatMap((object) => misnamed(object, { ...of, buildId })));
  if (buildId === of.buildId) {
    const message = `is the build in Git too. Its pods and ConfigMaps come from here, and only its size from the worker’s Deployment.`;
    const mend = 'Carry any hotfix over to that Deployment, and remove this manifest.';
    warnings.push(problemAt(resource, ['spec', 'buildId'], message, mend));
  }
  const isEdited = resource.annotations[RESTORED_AS] !== codeDigest(objects);
  return { of, buildId, resource, objects, isEdited, stored: storedOf(of.worker, buildId, objects) };
}

function objectsIn(resource: Resource, text: string, totals: Totals, problems: Problem[]): Resource[] {
  const { file, line } = problemAt(resource, MANIFESTS, '');
  const hasLines = line !== undefined && /manifests: *\|/.test(resource.sourceText);
  try {
    // With the lines above it, a fault names its line in the user's file.
    return readStream('\n'.repeat(hasLines ? line : 0) + text, { file, lines: hasLines, totals });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const within = { object: refOf(resource), field: 'spec.manifests' };
    problems.push(...error.problems.map((problem) => (problem.object ? problem : { ...within, ...problem })));
    return [];
  }
}

function isPerVersion(object: Resource): boolean {
  const isPlain = isKind(object, 'apps', 'Deployment') || isKind(object, '', 'ConfigMap');
  return isPlain || isScaler(object) || isKind(object, 'policy', 'PodDisruptionBudget');
}

function checkObject(object: Resource, buildId: string, problems: Problem[], warnings: Problem[]): void {
  if (!isPerVersion(object)) {
    const message = `cannot be in a ${KIND}, which holds only Deployments, ConfigMaps, autoscalers and disruption budgets.`;
    problems.push(problemAt(object, ['kind'], message, 'Make it an ordinary resource of the package.'));
    return;
  }
  const at = (key: string, message: string, mend: string) =>
    problems.push(problemAt(object, ['metadata', 'annotations', key], message, mend));
  const [missing] = Object.values(COPY_ANNOTATION).filter((key) => !object.annotations[key]);
  if (missing) {
    at(missing, 'is missing, so no Job would clean this object up.', 'Give it the annotations that the others have.');
  } else if (object.annotations[COPY_ANNOTATION.buildId] !== buildId) {
    at(COPY_ANNOTATION.buildId, `is not the ${KIND}’s spec.buildId, ${buildId}.`, 'A hotfix changes neither of them.');
  }
  const spec = object.kind === 'Deployment' ? validate(restoredDeployment, object, ['spec'], problems) : undefined;
  if (spec) warnings.push(...mutableTags(object, ['spec', 'template'], spec.template.spec.containers));
}

/** Under another name an object would stand beside the live one. A version from an earlier address ends in another hash. */
function misnamed(object: Resource, version: ManagedWorker<Resource>): Problem[] {
  const { label, nameOf } = namingOf(version);
  const expected = nameOf({ name: sourceOf(object) });
  const isOfHere = (object.value.metadata.labels?.[VERSION_LABEL] ?? label) === label;
  const compared = (name: string) => (isOfHere ? name : name.replace(/-[\da-f]{8}$/, '-'));
  if (compared(object.name) === compared(expected)) return [];
  const message = `is not the name of this version’s copy of ${sourceOf(object)}.`;
  const mend = isOfHere ? `Name it ${expected}.` : 'Keep the name that restore wrote.';
  return [problemAt(object, ['metadata', 'name'], message, mend)];
}

/** A base or a chart may serve several environments, and one's old pods must not start in another. */
function whyElsewhere(objects: readonly Resource[], of: ManagedWorker<Resource>): Problem | undefined {
  for (const [key, value] of Object.entries(placeOf(of))) {
    const other = objects.find(({ annotations }) => annotations[key] !== value);
    if (!other) continue;
    const message = `is "${other.annotations[key]}", but here the worker ${of.worker.key} has "${value}", so this version is not rendered.`;
    const mend =
      key === COPY_ANNOTATION.server
        ? 'If that is the same server, correct this annotation on each object. If it is another environment’s, do nothing.'
        : ANOTHERS;
    return problemAt(other, ['metadata', 'annotations', key], message, mend);
  }
  return undefined;
}

function checkDistinct(versions: readonly RestoredVersion<Resource>[], problems: Problem[]): void {
  const seen = new Set<string>();
  const isRepeat = (...key: readonly string[]) => seen.size === seen.add(JSON.stringify(key)).size;
  for (const { of, buildId, resource, objects } of versions) {
    if (isRepeat('version', of.worker.key, buildId)) {
      problems.push(problemAt(resource, ['spec', 'buildId'], `is in another ${KIND} too.`, 'Keep one of the two.'));
      continue;
    }
    for (const object of objects.filter(({ kind, name }) => isRepeat(kind, name)))
      problems.push(problemAt(object, ['metadata', 'name'], 'is given twice.', 'Keep one, or rename it.'));
  }
}

function storedOf(worker: Worker, buildId: string, objects: readonly Resource[]): Restored {
  const scalers = objects.filter(isScaler);
  const sizes = ofKind(objects, 'Deployment').flatMap((deployment) => {
    const replicas = valueAt(deployment.value, ['spec', 'replicas']);
    return typeof replicas === 'number' && !isScaled(objects, deployment.name)
      ? [[sourceOf(deployment), replicas]]
      : [];
  });
  const attached = [...scalers, ...ofKind(objects, 'PodDisruptionBudget')].map((one) => `${one.kind}/${sourceOf(one)}`);
  const autoscaled = scalers.length > 0 && !suspends(worker, buildId);
  const unsized = ofKind(objects, 'Deployment')
    .map(sourceOf)
    .filter((source) => !sizes.some(([one]) => one === source));
  return {
    buildId,
    sizes: Object.fromEntries(sizes),
    unsized: unsized.length > 0 ? unsized.sort() : undefined,
    attached: attached.sort(),
    autoscaled: autoscaled || undefined,
  };
}

export function withRestored(worker: Worker, versions: readonly RestoredVersion<Resource>[]): Worker {
  const restored = versions.flatMap(({ of, stored }) => (of.worker.key === worker.key ? stored : []));
  return worker.pods && restored.length > 0 ? { ...worker, pods: { ...worker.pods, restored } } : worker;
}

import { formatDuration, HOUR } from '../../core/duration.js';
import { shortHash } from '../../core/hash.js';
import { INTENT_KEY } from '../../core/job-contract.js';
import { LABEL, type Strings } from '../../core/labels.js';
import { type Part, partName } from '../../core/names.js';
import type { Phase } from '../../core/plan.js';
import type { Package } from '../../kinds/index.js';
import { hasWatcher, KINDS } from '../../kinds/registry.js';
import { KEPT } from '../../stored/kept.js';
import { type Changes, keep, neverPrune, neverRemove, outlastsApplication, waveOf } from '../edits/marks.js';
import { mergeOutput } from '../edits/merge.js';
import { needsFinder } from '../edits/needs.js';
import {
  annotate,
  createResource,
  isDeclaration,
  isKind,
  isLocalConfig,
  type Resource,
  toYaml,
  valueAt,
} from '../krm/index.js';
import { HELM_HOOK, HOOK, isCopy, isEmitted, MARK, PREPARE_WAVE, WAVE } from '../labels.js';
import { CONTROLLER_GROUP } from '../sync/connections.js';
import { cleanupOf } from './cleanup.js';
import { podTemplate } from './job-pod.js';
import { cronJobOf, jobSpec, teardownSpec } from './job-spec.js';
import { keptIn, recordsOf } from './kept-records.js';
import { jobOptions } from './options.js';
import { annotated, rbacOf } from './rbac.js';
import { watcherOf } from './watcher.js';

const WORKER_REFS = ['workerDeploymentRef', 'temporalWorkerDeploymentRef'];
const SETUP_WAVE = -2;
const SWEEP_TIMEOUT = HOUR;

/** The status ConfigMap gives the Application its health. That of the sweep or the watcher would hide it, and flaps. */
const IGNORE_HEALTH = { 'argocd.argoproj.io/ignore-healthcheck': 'true' };

/** Adds the edits that the Jobs need to `changes`, and gives what turns the edited resources into the output. */
export function emitHooks(pkg: Package, changes: Changes): (resources: readonly Resource[]) => Resource[] {
  const { intent, jobs, stored } = pkg;
  const isArgo = jobs.engine === 'argocd';
  const { sync: syncWave, sweep: sweepWave, unawaited } = wavesOf(pkg);

  function metadata(part: Part, forArgo: Strings) {
    return {
      name: partName(intent.name, part),
      namespace: intent.namespace,
      labels: { [LABEL.sync]: intent.name },
      annotations: { [MARK.emitted]: part, ...(isArgo && forArgo) },
    };
  }

  function job(phase: Phase, forArgo: Strings) {
    const spec = (phase === 'teardown' ? teardownSpec : jobSpec)(podTemplate(pkg, phase), intent.hookTimeout);
    const own = metadata(phase, forArgo);
    if (isArgo) return { apiVersion: 'batch/v1', kind: 'Job', metadata: own, spec };
    // A Job cannot be changed, and runs only when it is created.
    const name = `${own.name}-${shortHash(toYaml(spec), 10)}`;
    const labels = { ...own.labels, [LABEL.digest]: stored.digest };
    return { apiVersion: 'batch/v1', kind: 'Job', metadata: { ...own, name, labels }, spec };
  }

  const sweep = podTemplate(pkg, 'sweep', ['--wait', '--timeout', formatDuration(SWEEP_TIMEOUT)]);
  for (const needed of needsFinder(pkg)(sweep.spec)) {
    if (isArgo && waveOf(needed) > SETUP_WAVE) changes.annotate(needed, wave(SETUP_WAVE));
    if (needed.kind !== 'ConfigMap') keep(pkg, changes, needed, neverPrune);
  }
  const ofCronJobs = { ...wave(sweepWave), ...IGNORE_HEALTH };
  const hasRoles = jobOptions(pkg).role !== 'none';
  const kept = hasRoles ? keptIn(pkg, changes) : [];
  // The cleanup outlasts the package if any of its objects does.
  const marks = neverRemove({}, !kept.some(outlastsApplication));
  const cleanup =
    kept.length > 0 ? cleanupOf(pkg, marks, metadata('cleanup', {}), metadata('cleanup', ofCronJobs)) : [];
  const records = recordsOf(pkg, kept, marks, (isEarly) => metadata('cleanup', isEarly ? wave(SETUP_WAVE) : {}));
  const recordNames = [...new Set(records.map(({ metadata }) => metadata.name))].join(',');
  const emitted = [
    ...rbacOf(pkg, metadata('jobs', wave(SETUP_WAVE))),
    ...records,
    {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: annotated(metadata('intent', wave(SETUP_WAVE)), hasRoles ? { [KEPT.records]: recordNames } : {}),
      data: { [INTENT_KEY]: stored.text },
    },
    job('prepare', { ...hook('Sync', 'BeforeHookCreation'), ...wave(PREPARE_WAVE) }),
    // Argo CD applies it just before the hook, which switches it off again if it cannot start. So it holds up no wave.
    ...(hasWatcher(intent) ? [watcherOf(pkg, metadata('watcher', { ...wave(syncWave), ...IGNORE_HEALTH }))] : []),
    job('sync', { ...hook('Sync', 'BeforeHookCreation'), ...wave(syncWave) }),
    cronJobOf(metadata('sweep', ofCronJobs), jobs.schedule, sweep, SWEEP_TIMEOUT),
    ...cleanup,
    // Argo CD would take a teardown Job that an earlier Application left for this one's result.
    ...(isArgo && intent.teardown ? [job('teardown', hook('PreDelete', 'BeforeHookCreation,HookSucceeded'))] : []),
  ];

  if (isArgo) for (const resource of unawaited) changes.annotate(resource, wave(sweepWave));
  const inItsWave = (resource: Resource) =>
    isArgo && waveOf(resource) < syncWave && KINDS.some(({ render }) => render?.goesWithHook(resource, pkg))
      ? annotate(resource, wave(syncWave))
      : resource;
  return (resources) => mergeOutput(resources.map(inItsWave), isEmitted, emitted.map(createResource));
}

function wave(number: number): Strings {
  return { [WAVE]: String(number) };
}

function hook(type: string, deletePolicy: string): Strings {
  return { [HOOK]: type, 'argocd.argoproj.io/hook-delete-policy': deletePolicy };
}

/** The sweep goes in the last wave, whose health Argo CD does not wait for, and so do the `unawaited` resources. */
function wavesOf(pkg: Package) {
  const applied = pkg.resources.filter(
    (resource) => !isEmitted(resource) && !isCopy(resource) && !isLocalConfig(resource) && !isDeclaration(resource),
  );
  const unawaited = lastRollouts(pkg, applied);
  const after = (list: readonly Resource[], least: number) =>
    list.reduce((last, resource) => (unawaited.has(resource) ? last : Math.max(last, waveOf(resource))), least) + 1;
  const workloads = KINDS.flatMap(({ render }) => render?.workloads(pkg) ?? []);
  const sync = after(workloads, 0);
  return { sync, sweep: Math.max(after(applied, sync), ...[...unawaited].map(waveOf)), unawaited };
}

/**
 * The resources in the package's last wave that the controller rolls out. Without us, Argo CD would not wait for them.
 * It must not wait because of our waves either: a build that fails the controller's gate is Progressing for good.
 */
function lastRollouts({ controllers }: Package, applied: readonly Resource[]): Set<Resource> {
  const inSyncPhase = applied.filter(({ annotations }) => {
    const hooks = annotations[HOOK] ?? annotations[HELM_HOOK];
    return hooks === undefined || hooks.split(',').some((type) => type.trim() === 'Sync');
  });
  const last = inSyncPhase.reduce((most, resource) => Math.max(most, waveOf(resource)), Number.NEGATIVE_INFINITY);
  const isLast = (resource: Resource) => waveOf(resource) === last;
  const rollouts = controllers.flatMap(({ worker, resource }) => (!worker.routing && isLast(resource) ? resource : []));
  // A template cannot become healthy before its worker exists, so it must not be left in an earlier wave.
  const templates = applied.filter(
    (resource) =>
      isKind(resource, CONTROLLER_GROUP, 'WorkerResourceTemplate') &&
      isLast(resource) &&
      rollouts.some(({ name }) => WORKER_REFS.some((ref) => valueAt(resource.value, ['spec', ref, 'name']) === name)),
  );
  return new Set([...rollouts, ...templates]);
}

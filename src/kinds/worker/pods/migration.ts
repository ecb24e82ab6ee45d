import { catchMissingFact, unreadable } from '../../../core/require-fact.js';
import { servingBuild, type WorkerState } from '../deployment/state.js';
import { refOf, type Subject } from '../deployment/subjects.js';
import type { Context, Item } from '../types.js';
import { copiesFor } from './copies.js';
import { unversionedSize } from './plan.js';

/** Applying a first version prunes the unversioned Deployment before anything serves in its place. */
function checkMigration(state: Pick<WorkerState, 'context' | 'worker' | 'origin'>): Item[] {
  const { context, worker } = state;
  if (!worker.pods || worker.pods.migrate || !context.cluster || state.origin !== 'git') return [];
  return worker.pods.deployments
    .filter(({ source }) => (unversionedSize(context, source) ?? 0) > 0)
    .map(({ source }) => ({
      reason: 'needs-migrate',
      message: `This sync would remove the unversioned Deployment ${source} before any version can do its work. Set spec.workers.${worker.key}.migrate: true until the first version is Current.`,
    }));
}

export function migrationOf(state: WorkerState): Item[] {
  if (servingBuild(state) !== undefined) return [];
  return catchMissingFact(
    () => checkMigration(state),
    (message) => [unreadable(message)],
  );
}

/** The guard for a first version needs only the cluster, so it holds while Temporal is down too. */
export function migrationAlone(context: Context, subject: Subject): Item[] {
  if (context.look({ type: 'deployment', ...refOf(subject.worker) }).state !== 'failed') return [];
  return catchMissingFact(
    () => (copiesFor(context, subject).length > 0 ? [] : checkMigration({ ...subject, context })),
    () => [],
  );
}

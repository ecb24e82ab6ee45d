import { matchesGlob } from '../../../core/glob.js';
import { listed } from '../../../core/words.js';
import type { Worker } from '../types.js';
import type { WorkerState } from './state.js';

// A person names a build by its ID, or by the image tag that the ID begins with.

type Naming = Pick<Worker, 'resource'>;

/** What precedes a build ID's hash. Only the controller makes short hashes, and elsewhere they would be a person's words. */
function tagOf({ resource }: Naming, buildId: string): string | undefined {
  return (resource ? /^(.+)-(?:[\da-f]{4}|[\da-f]{10})$/ : /^(.+)-[\da-f]{10}$/).exec(buildId)?.[1];
}

/** Whether a name is a build's ID or its tag. */
export function namesBuild(worker: Naming, name: string, buildId: string): boolean {
  return name === buildId || name === tagOf(worker, buildId);
}

/** The same for a name that may be a glob. */
export function matchesBuild(worker: Naming, glob: string, buildId: string): boolean {
  return matchesGlob(glob, buildId) || matchesGlob(glob, tagOf(worker, buildId) ?? buildId);
}

/** Whether the worker's `suspend` names a build. */
export function suspends(worker: Naming & Pick<Worker, 'suspend'>, buildId: string): boolean {
  return worker.suspend?.some((name) => namesBuild(worker, name, buildId)) ?? false;
}

/** The builds that a name may mean where one is needed. A build's own ID always means that build. */
export function buildsNamed(worker: Naming, name: string, buildIds: readonly string[]): string[] {
  return buildIds.includes(name) ? [name] : buildIds.filter((buildId) => namesBuild(worker, name, buildId)).sort();
}

/** Those among the worker's versions and Git's build, which Temporal may not have yet. */
export function versionsNamed({ worker, deployment, target }: WorkerState, name: string): string[] {
  const buildIds = [...deployment.versions.map(({ buildId }) => buildId), ...(target === undefined ? [] : [target])];
  return buildsNamed(worker, name, [...new Set(buildIds)]);
}

/** A clause for a name that must mean one build, and means these. */
export function namesSeveral(name: string, buildIds: readonly string[]): string {
  return `${name} is the tag of ${buildIds.length} builds (${listed(buildIds)})`;
}

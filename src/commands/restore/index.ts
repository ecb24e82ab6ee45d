import { statSync } from 'node:fs';
import { InputError, messageOf, type Problem } from '../../core/problem.js';
import { listed } from '../../core/words.js';
import { workersNamed } from '../../job/by-hand.js';
import type { ProfileOptions } from '../../job/session.js';
import type { Package } from '../../kinds/index.js';
import type { Wanted } from '../../kinds/worker/restored/backend/versions.js';
import { capture } from '../../kinds/worker/restored/capture.js';
import { ownNeeds } from '../../kinds/worker/restored/needs.js';
import type { ManagedWorker } from '../../kinds/worker/types.js';
import { createResource, type Resource } from '../../manifests/krm/index.js';
import { readIntent } from '../../manifests/package/read.js';
import { type History, openHistory } from '../../manifests/source/git-history.js';
import { type LoadOptions, loadSource, type SourceOptions } from '../../manifests/source/index.js';
import { buildId as buildIdSchema } from '../../manifests/sync/fields.js';
import { faultOf } from '../../manifests/sync/validate.js';
import { type Found, findInHistory } from './search.js';
import { writeVersions } from './write.js';

export interface RestoreOptions extends SourceOptions, ProfileOptions {
  readonly build?: string | undefined;
  readonly offline?: boolean | undefined;
  readonly cluster?: boolean | undefined;
}

type Managed = ManagedWorker<Resource>;

/** Adds `TemporalWorkerVersion`s to the package in `directory`: all that are wanted, or none. Gives sentences. */
export async function restore(glob: string, directory: string, options: RestoreOptions) {
  checkOptions(directory, options);
  const { build } = options;
  const reached: string[] = [];
  const read = async (more: LoadOptions = {}) => {
    const { kind, resources, namespace } = await loadSource(directory, { ...options, ...more, rendersOnce: true });
    return { kind, pkg: readIntent(resources, { namespace }) };
  };
  const { kind, pkg } = await read({ provide: (path) => void reached.push(path) });
  const workers = managedNamed(pkg, glob, directory, build);

  let history: History | undefined;
  const versions = [];
  for (const { now, wanted } of await wantedOf(pkg, workers, options)) {
    const there = pkg.restored.find(({ of, buildId }) => of === now && buildId === wanted.buildId);
    if (there)
      return {
        done: [`${there.buildId} is in ${there.resource.origin.file} already, so nothing was written.`],
        todo: [],
      };
    let found = options.cluster ? await findInCluster(pkg, now, wanted.buildId) : undefined;
    if (!found) {
      history ??= await openHistory(directory, reached, options);
      found = await findInHistory(history, now, wanted);
    }
    const objects = capture(found.objects, now);
    const needs = ownNeeds(pkg, now, objects);
    versions.push({ worker: now.worker.key, buildId: wanted.buildId, objects, from: found.from, needs });
  }
  if (versions.length === 0)
    return {
      done: ['Git has every version that takes traffic or has pinned workflows, so nothing was written.'],
      todo: [],
    };

  const { written, todo } = await writeVersions(directory, kind, versions, async () => (await read()).pkg);
  const needs = written.flatMap(({ buildId, needs }) =>
    needs.length > 0
      ? `Make sure that the cluster has ${listed(needs, 20)}. The pods of ${buildId} use that, and the package no longer does.`
      : [],
  );
  return {
    done: written.map(
      ({ worker, buildId, from, file }) =>
        `Restored ${buildId} of worker ${worker} (${pkg.intent.workers.find(({ key }) => key === worker)?.deploymentName}) from ${from} to ${file}.`,
    ),
    todo: [
      ...todo,
      ...needs,
      'Review what was written. It holds no Secret, but it does hold the version’s variables and ConfigMaps, with any values that flags gave them.',
      `${kind === 'kpt' ? 'If you render the package in place, run "kpt fn render". Then commit' : 'Commit'} it, and sync.`,
    ],
  };
}

function checkOptions(directory: string, { build, offline }: RestoreOptions): void {
  const problems: Problem[] = [];
  const fault = faultOf(buildIdSchema.optional(), build);
  if (fault) problems.push({ field: '--build', ...fault });
  if (offline && build === undefined) {
    const message = 'needs --build, because only Temporal knows which versions have work.';
    problems.push({ field: '--offline', message, mend: 'Add that, or remove it.' });
  }
  if (directory === '-' || statSync(directory, { throwIfNoEntry: false })?.isDirectory() === false)
    problems.push({ file: directory, message: 'is not a directory.', mend: 'Give the directory of the package.' });
  if (problems.length > 0) throw new InputError(...problems);
}

function managedNamed({ intent, managed }: Package, glob: string, directory: string, build?: string): Managed[] {
  const keys = workersNamed({ intent }, glob, directory).map(({ key }) => key);
  const named = managed.filter(({ worker }) => keys.includes(worker.key));
  if (named.length === 0) {
    const message = `Worker ${listed(keys)} is not a managed worker, so its old versions are not in this package’s history.`;
    throw new InputError({ file: directory, message, mend: 'Start them with whatever runs its pods.' });
  }
  if (build !== undefined && named.length > 1)
    throw new InputError({ field: '--build', message: 'is for one worker.', mend: `Name one of ${listed(keys)}.` });
  return named;
}

/** The clients are loaded on demand, so that `--offline` never pays for them. */
async function wantedOf({ intent }: Package, workers: readonly Managed[], options: RestoreOptions) {
  const { build, offline, profile } = options;
  if (offline && build !== undefined) return workers.map((now) => ({ now, wanted: { buildId: build } }));
  const { openConnections } = await import('../../clients/temporal/connections.js');
  const { isRecordMissing } = await import('../../clients/temporal/errors.js');
  const { wantedVersions } = await import('../../kinds/worker/restored/backend/versions.js');
  const connections = openConnections(intent, { env: process.env, profile });
  async function ask(now: Managed): Promise<{ now: Managed; wanted: Wanted }[]> {
    try {
      return (await wantedVersions(connections, now.worker, build)).map((wanted) => ({ now, wanted }));
    } catch (error) {
      if (error instanceof InputError) throw error;
      // Among several, one may never have been deployed.
      if (isRecordMissing(error) && workers.length > 1) return [];
      const message = `The versions of ${now.worker.deploymentName} could not be read, so nothing was written: ${messageOf(error)}`;
      throw new InputError({ message, mend: 'To do without Temporal, give --offline and --build.' });
    }
  }
  return (await Promise.all(workers.map(ask)).finally(() => connections.close())).flat();
}

async function findInCluster({ intent }: Package, now: Managed, buildId: string): Promise<Found | undefined> {
  const { Api } = await import('../../clients/kubernetes/api.js');
  const { findAccess } = await import('../../clients/kubernetes/config.js');
  const { liveObjects } = await import('../../kinds/worker/restored/backend/live.js');
  const api = new Api(await findAccess(process.env), undefined);
  const live = await liveObjects(api, intent.namespace, now.worker, buildId, now.connection.hostPort);
  return live.length > 0
    ? { objects: live.map((object) => createResource({ ...object })), from: 'the cluster' }
    : undefined;
}

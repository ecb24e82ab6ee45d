import type { Connections } from '../../../../clients/temporal/connections.js';
import { ServerClock } from '../../../../clients/temporal/server-clock.js';
import { InputError } from '../../../../core/problem.js';
import { listed } from '../../../../core/words.js';
import { versionDescriber } from '../../deployment/backend/describe-version.js';
import { deploymentBackend } from '../../deployment/backend/index.js';
import { buildsNamed, namesSeveral } from '../../deployment/build-names.js';
import type { NoteOf } from '../../deployment/note-schema.js';
import { ofKind, oldestFirst } from '../../deployment/notes.js';
import { PARKED } from '../../deployment/state.js';
import { refOf } from '../../deployment/subjects.js';
import type { Worker } from '../../types.js';

/** A version, with what its metadata says of where it came from. */
export interface Wanted {
  readonly buildId: string;
  readonly source?: NoteOf<'source'> | undefined;
}

/** The version that `build` names, or else those that take traffic or have pinned work, and that Git lacks. Oldest first. */
export async function wantedVersions(connections: Connections, worker: Worker, build?: string): Promise<Wanted[]> {
  const { reads } = deploymentBackend(connections, new ServerClock(Date.now), versionDescriber(connections));
  const ref = refOf(worker);
  const deployment = await reads.deployment({ type: 'deployment', ...ref });
  const { current, ramp } = deployment;
  const all = oldestFirst(deployment).map(({ buildId }) => buildId);

  async function needingPods(): Promise<string[]> {
    const inGit = [PARKED, worker.buildId, ...(worker.pods?.restored ?? []).map(({ buildId }) => buildId)];
    const others = all.filter((buildId) => !inGit.includes(buildId));
    const pinned = await Promise.all(others.map((buildId) => reads.pinned({ type: 'pinned', ...ref, buildId })));
    return others.filter((buildId, index) => pinned[index] !== 0 || buildId === current || buildId === ramp?.buildId);
  }

  function named(name: string): string[] {
    const builds = buildsNamed(worker, name, all);
    if (builds.length === 1) return builds;
    const unknown = `${worker.deploymentName} has no version ${name} in Temporal. It has ${listed(all.toReversed())}`;
    const message = `${builds.length > 0 ? namesSeveral(name, builds) : unknown}.`;
    throw new InputError({ field: '--build', message, mend: 'Give one of those.' });
  }

  return Promise.all(
    (build === undefined ? await needingPods() : named(build)).map(async (buildId) => {
      // The history can be searched without it.
      const notes = await reads.notes({ type: 'notes', ...ref, buildId }).catch(() => []);
      return { buildId, source: ofKind(notes, 'source')[0] };
    }),
  );
}

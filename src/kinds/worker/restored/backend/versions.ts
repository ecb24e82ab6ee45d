import type { Connections } from '../../../../clients/temporal/connections.js';
import { ServerClock } from '../../../../clients/temporal/server-clock.js';
import { InputError } from '../../../../core/problem.js';
import { listed } from '../../../../core/words.js';
import { versionDescriber } from '../../deployment/backend/describe-version.js';
import { deploymentBackend } from '../../deployment/backend/index.js';
import type { NoteOf } from '../../deployment/note-schema.js';
import { ofKind } from '../../deployment/notes.js';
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
  const { versions, current, ramp } = await reads.deployment({ type: 'deployment', ...ref });
  const all = versions.toSorted((a, b) => (a.createdAt ?? 0) - (b.createdAt ?? 0)).map(({ buildId }) => buildId);

  async function needingPods(): Promise<string[]> {
    const inGit = [PARKED, worker.buildId, ...(worker.pods?.restored ?? []).map(({ buildId }) => buildId)];
    const others = all.filter((buildId) => !inGit.includes(buildId));
    const pinned = await Promise.all(others.map((buildId) => reads.pinned({ type: 'pinned', ...ref, buildId })));
    return others.filter((buildId, index) => pinned[index] !== 0 || buildId === current || buildId === ramp?.buildId);
  }

  if (build !== undefined && !all.includes(build)) {
    const alike = all.filter((buildId) => buildId.startsWith(build));
    const mend = `Give a whole build ID: ${listed((alike.length > 0 ? alike : all).toReversed())}.`;
    throw new InputError({ field: '--build', message: `is no version of ${worker.deploymentName} in Temporal.`, mend });
  }
  return Promise.all(
    (build === undefined ? await needingPods() : [build]).map(async (buildId) => {
      // The history can be searched without it.
      const notes = await reads.notes({ type: 'notes', ...ref, buildId }).catch(() => []);
      return { buildId, source: ofKind(notes, 'source')[0] };
    }),
  );
}

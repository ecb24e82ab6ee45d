import { listed } from '../../../../core/words.js';
import { matchesBuild, namesBuild } from '../../deployment/build-names.js';
import { newestFirst } from '../../deployment/notes.js';
import type { WorkerState } from '../../deployment/state.js';
import type { Item } from '../../types.js';

/** Names each `suspend` and `from` that matches no build, since a typo there would otherwise do nothing in silence. */
export function unmatchedRules(state: WorkerState): Item[] {
  const { worker, deployment, copies, target, entry } = state;
  if (state.found !== 'deployment') return [];
  const versions = newestFirst(deployment);
  const builds = [...versions, ...copies.map(({ buildId }) => buildId), ...(target === undefined ? [] : [target])];
  // With `proof: replay`, a move outlasts its old build.
  const sources = [...builds, ...(entry?.moves ?? []).map(({ from }) => from)];
  const unmatched = [
    ...(worker.suspend ?? [])
      .filter((name) => !builds.some((buildId) => namesBuild(worker, name, buildId)))
      .map((name) => `suspend lists ${name}`),
    ...(worker.moves ?? [])
      .filter(({ from }) => !sources.some((buildId) => matchesBuild(worker, from, buildId)))
      .map(({ from }) => `A move is from ${from}`),
  ];
  const known = versions.length > 0 ? ` Its builds are ${listed(versions)}.` : '';
  return [...new Set(unmatched)].map((rule) => ({
    reason: 'rule-unmatched',
    message: `${rule}, which matches no build of this worker.${known} Correct the name, or remove it if that build has gone.`,
  }));
}

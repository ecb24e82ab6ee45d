// Only a version's Deployments show the cleanup what its pods need, so the ledger says which ones it must find.
import { MINUTE } from '../../../core/duration.js';
import { catchMissingFact, doubtAbout } from '../../../core/require-fact.js';
import type { Version } from '../deployment/facts.js';
import { unusedVersion } from '../deployment/proofs.js';
import { isPolled } from '../deployment/queues.js';
import { PARKED, type WorkerState } from '../deployment/state.js';
import type { Deployed } from '../pods/entry.js';
import { copiesOf } from '../pods/plan.js';
import { restoredOf } from '../restored/plan.js';
import { hasLostItsPods, mayHaveWork } from './stranded.js';

/** After this long, the last polls of pods that were deleted no longer count as recent. */
const POLLS_LINGER = 2 * MINUTE;

/** The Deployments that a build has had in this cluster, until it is shown to have no work. It has no `version` if it is unlisted. */
export function deployedOf(state: WorkerState, buildId: string, version?: Version): Deployed[] {
  const inGit = sourcesInGit(state, buildId);
  const earlier = (state.entry?.deployed ?? []).filter(
    (one) => one.buildId === buildId && (one.source === undefined || !inGit || inGit.includes(one.source)),
  );
  if (!version) return earlier;

  const sources = new Set([...earlier, ...copiesOf(state, buildId, 'pods')].flatMap(({ source }) => source ?? []));
  if (sources.size === 0) return neverSeen(state, version, earlier[0]);
  return mayBeUsed(state, version) ? [...sources].sort().map((source) => ({ buildId, source })) : [];
}

/** Undefined unless Git says what the build's Deployments are. */
function sourcesInGit(state: WorkerState, buildId: string): readonly string[] | undefined {
  const { pods } = state.worker;
  const restored = restoredOf(state, buildId);
  if (restored) return [...Object.keys(restored.sizes), ...(restored.unsized ?? [])];
  return buildId === state.target ? (pods?.deployments.map(({ source }) => source) ?? []) : undefined;
}

function mayBeUsed(state: WorkerState, version: Version): boolean {
  const isNeeded = () => doubtAbout(state.context, unusedVersion(state, version.buildId)) !== undefined;
  return mayHaveWork(state, version, false) || catchMissingFact(isNeeded, () => true);
}

/** A version with no Deployment that we know of may have run elsewhere all along, or the ledger may be new. Polls show which. */
function neverSeen(state: WorkerState, version: Version, earlier: Deployed | undefined): Deployed[] {
  const { buildId } = version;
  const { context, entry } = state;
  const isLost = () => !context.teardown && buildId !== PARKED && hasLostItsPods(state, buildId);
  if (earlier ? !mayBeUsed(state, version) : !(isLost() && mayHaveWork(state, version, false))) return [];
  const until = entry ? earlier?.until : context.now + POLLS_LINGER;
  if (until !== undefined && context.now < until) return [{ buildId, until }];
  const runsElsewhere = catchMissingFact(
    () => isPolled(state, buildId),
    () => false,
  );
  return runsElsewhere ? [] : [{ buildId }];
}

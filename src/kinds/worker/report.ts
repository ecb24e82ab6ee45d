import { summaryEffect } from '../../core/effect.js';
import { ledgerKey } from '../../core/ledger.js';
import { count } from '../../core/words.js';
import type { Comparison, Declaration, Description, KindDiff, KindReport } from '../kind.js';
import { evidenceOf } from './analysis/evidence.js';
import { routes } from './deployment/subjects.js';
import { measure } from './gauges.js';
import { buildCause } from './pods/manifest/build-cause.js';
import { workerReason } from './reasons.js';
import { restoredEffects } from './restored/effects.js';
import { weakenedOrphans } from './retirement/weakened.js';
import { declaredIn, offlineEffects, rolloutEffects } from './rollout/effects.js';
import { keptImages } from './rollout/rejected-images.js';
import { expectedWay } from './rollout/strategy.js';
import { describeHold } from './rollout/words.js';
import { summarySchema, type WorkerSummary } from './summary.js';
import type { Effect, Intent, Reported, Worker, WorkerTypes } from './types.js';
import { weakened, withoutPermissions } from './weakened.js';

function workerTitle({ deploymentName, temporalNamespace, origin }: WorkerSummary): string {
  const why = { git: '', removed: ', removed from Git', orphan: ', an orphan' }[origin];
  return `${deploymentName} in ${temporalNamespace}${why}`;
}

function workerFacts(row: Reported): string[] {
  const { current, ramp, target, manager, hold, move } = row;
  const { way = '', caveat = '' } = move ? expectedWay(move, row) : {};
  const routing = [
    current !== undefined && `current ${current}`,
    ramp && `ramping ${ramp.buildId ?? 'unversioned'} at ${ramp.percentage}%`,
    target !== undefined && target !== current && `target ${target}`,
    manager && !hold && `manager ${manager}`,
  ].filter(Boolean);
  return [routing.join(', '), hold ? describeHold(hold) : '', move ? `${move.kind}: ${way}` : '', caveat].filter(
    Boolean,
  );
}

function removalOf({ follower, deletionPolicy }: Worker): Pick<Declaration, 'removal' | 'removalDeletes'> {
  const stays = (why: string) => ({ removal: `It stays in Temporal, because ${why}.`, removalDeletes: false });
  if (deletionPolicy === 'retain') return stays('its deletion policy is retain');
  if (follower) return stays('this package only follows another installation');
  const removal = 'It is retired, and its versions are deleted once their work has ended.';
  return { removal, removalDeletes: true };
}

function declaration(worker: Worker, { connections }: Intent): Declaration {
  const server = connections.find(({ name }) => name === worker.connection)?.hostPort ?? '';
  const { key, temporalNamespace, deploymentName } = worker;
  return { name: key, server, temporalNamespace, temporalName: deploymentName, ...removalOf(worker) };
}

function roomOf({ versions: used, cap }: WorkerSummary): Description['room'] {
  if (used === undefined) return undefined;
  if (!cap) return { text: count(used, 'version'), used, isLow: false };
  const left = cap.maxVersions - used;
  const text = `${used} of ${count(cap.maxVersions, 'version')}, room for ${Math.max(0, left)}`;
  return { text, used, cap: cap.maxVersions, isLow: left < cap.headroom };
}

function headroom(row: Reported) {
  const room = row.cap && roomOf(row);
  const going = row.items.filter(({ action }) => action === 'delete-version').length;
  return room && { ...room, text: room.text + (going > 0 ? `; ${going} to be deleted now` : '') };
}

export const report: KindReport<WorkerTypes> = {
  section: 'Every worker, with removed ones and orphans.',
  schema: summarySchema,
  keyOf: ({ server, temporalNamespace, deploymentName }) => ledgerKey(server, temporalNamespace, deploymentName),
  nameOf: ({ key }) => key,
  placeOf: ({ key, temporalNamespace }, item) => ({ worker: key, temporalNamespace, buildId: item?.buildId }),
  evidenceOf,
  describe: (worker) => ({
    title: workerTitle(worker),
    temporalName: worker.deploymentName,
    facts: workerFacts(worker),
    room: roomOf(worker),
  }),
  declaration,
  measure,
};

export const diff: KindDiff<WorkerTypes> = {
  effects: workerEffects,
  weakened,
  withoutPermissions,
  weakenedInPackage: weakenedOrphans,
  offlineEffects: (change) => [
    ...offlineEffects(change),
    ...keptImages(change),
    ...buildCause(change.after.key, change.basePackage, change.headPackage),
    ...restoredEffects(change.after.key, change.basePackage, change.headPackage),
  ],
  headroom,
  leftBehind,
};

function leftBehind(worker: Worker, { identity }: Intent) {
  if (!routes(worker) || worker.follower || worker.resource) return undefined;
  return {
    headline: `The worker ${worker.key} must be detached.`,
    message: `The TemporalSync leaves Git, but Temporal goes on sending new work to the Current version of ${worker.deploymentName}, and only ${identity} may change that. After the sync, run "temporal-gitops detach" on it, with --unversioned if unversioned workers are to take over.`,
  };
}

function workerEffects(comparison: Comparison<WorkerTypes>, ofItems: Effect[]): Effect[] {
  const { row, earlier, head } = comparison;
  const worker = declaredIn(head, row);
  if (row.origin !== 'git' || !worker) {
    // A follower writes nothing to Temporal, so only its own pods go.
    const isFollower = (worker ?? declaredIn(comparison.base, row))?.follower;
    return [...(isFollower ? [] : retirement(row, earlier)), ...ofItems];
  }
  const restored = restoredEffects(row.key, comparison.basePackage, comparison.headPackage, row);
  const cause = buildCause(row.key, comparison.basePackage, comparison.headPackage);
  const effects = [...rolloutEffects(comparison, worker, ofItems), ...cause];
  if (!ofItems.some(({ reason }) => reason === 'rejected-images')) return [...effects, ...restored];
  const warning = ' It has the images of a rejected build.';
  const warned = effects.map((one) => (one.headline ? { ...one, headline: one.headline + warning } : one));
  return [...warned, ...restored];
}

/** The planner gives a retirement's next step. A reviewer needs its end. */
function retirement(row: Reported, earlier: Reported | undefined): Effect[] {
  const isRetiring = ({ origin, items }: Reported) =>
    origin !== 'git' && !items.some((item) => workerReason(item)?.notRetiring);
  if (!isRetiring(row)) return [];
  const message = `It is retired: traffic is taken off ${row.deploymentName}. Its versions and the Worker Deployment are deleted once their work has ended.`;
  const headline = `Worker ${row.key} is retired from namespace ${row.temporalNamespace}.`;
  const cause = earlier && isRetiring(earlier) ? 'due' : 'change';
  return [{ ...summaryEffect(cause, message), headline, verdict: 'delete', irreversible: true }];
}

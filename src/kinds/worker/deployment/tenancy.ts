// Whose a Worker Deployment is, where its manager identity does not settle that: among the installations of one
// package, and between us and people who route it by hand.
import { matchesGlob } from '../../../core/glob.js';
import { IDENTITY_PREFIX } from '../../../core/names.js';
import { catchMissingFact } from '../../../core/require-fact.js';
import {
  decodeTenure,
  describeClaimed,
  describeRivalry,
  encodeTenure,
  isClaimedByAnother,
  isHeldByUs,
  ourTenure,
  standingOf,
  type Tenure,
  withdrawn,
} from '../../../core/tenure.js';
import type { WorkerEntry } from '../entry.js';
import { whyNotOrphaned } from '../retirement/orphan.js';
import { type Item, overridesGit, type Worker } from '../types.js';
import { awaitAdoption } from './hand-routed.js';
import { authorityOf, usualManager } from './manager.js';
import type { NoteOf } from './note-schema.js';
import { anchorOf, epochOf, formerAnchors, knownNotes, newestFirst, ofKind, requireNotes, writeNote } from './notes.js';
import type { Tenancy, WorkerState } from './state.js';
import { orphanRuleFor } from './subjects.js';

/** The state with its tenancy. Unless that lets us write, the authority forbids it, as under another manager. */
export function withTenancy(state: WorkerState): WorkerState {
  const tenancy = catchMissingFact<Tenancy>(
    () => tenancyOf(state),
    (message, unread) => (unread ? tenancyOf(state) : { is: 'unknown', message }),
  );
  const barred = whyBarred(state, tenancy);
  const { identity, heldBy } = state.authority;
  if (barred === undefined || heldBy !== undefined) return { ...state, tenancy };
  return { ...state, tenancy, authority: { identity, heldBy: identity, barred } };
}

function tenancyOf(state: WorkerState): Tenancy {
  const { context, worker, origin, deployment, authority } = state;
  const { identity } = context.intent;
  const manager = usualManager(state);
  if (worker.follower || overridesGit(context.command) || state.found !== 'deployment') return { is: 'moot' };
  // Another manager does not keep us from stopping pods, so a `retain` counts there too.
  if (authorityOf(worker, identity, manager).heldBy)
    return { is: 'moot', isRetained: origin !== 'git' && saysRetain(holdingsOf(state), identity) };
  const blocker = listsOwnIdentity(state, worker) ? undefined : awaitAdoption(state);
  if (blocker && !wasHeldBefore(state)) return { is: 'guest', blocker };
  if (deployment.versions.length === 0 || (context.installation === undefined && origin === 'git'))
    return { is: 'ours', hasRival: false };

  const notes = holdingsOf(state);
  const note = notes.find((one) => one.identity === identity);
  const isRetained = saysRetain(notes, identity);
  const tenure = decodeTenure(note?.tenure);
  // With no holder, our manager identity is all that shows that an installation of ours has it.
  const isUnmarked = !tenure.holder && (manager !== identity || origin === 'orphan');
  if (origin !== 'git') return { ...leavingStanding(state, tenure, isUnmarked), note, isRetained };

  // Only once, or two installations that both list their identity would take it from each other for ever.
  const takesOwn = listsOwnIdentity(state, worker) && state.entry?.tookOverAs !== context.installation;
  const replacesManager = authority.claim !== undefined && deployment.manager !== undefined;
  const isFree = isUnmarked || takesOwn || replacesManager;
  const declared = { buildId: state.target };
  const meeting = state.entry?.meeting;
  return { ...standingOf(context, tenure, { isRecorded: isRecorded(state), isFree, declared, meeting }), note };
}

/** The latest note decides, and of several from one epoch our own. */
function saysRetain(notes: readonly NoteOf<'holding'>[], identity: string): boolean {
  const own = notes.find((one) => one.identity === identity);
  return (own?.epoch === notes[0]?.epoch ? own : notes[0])?.retain === true;
}

function listsOwnIdentity({ context }: WorkerState, { takeOverFrom }: Pick<Worker, 'takeOverFrom'>): boolean {
  return takeOverFrom.some((glob) => matchesGlob(glob, context.intent.identity));
}

/** An installation of ours has had it, so it is no stranger's, whatever has become of its manager. */
function wasHeldBefore(state: WorkerState): boolean {
  const note = holdingsOf(state).find((one) => one.identity === state.context.intent.identity);
  return decodeTenure(note?.tenure).holder !== undefined;
}

/** Whether this ledger has held the worker. */
function isRecorded({ entry }: WorkerState): boolean {
  return entry !== undefined && !entry.newcomer && !entry.follower;
}

/** What the entry keeps of the tenancy. It is stored before any write, so it goes by the note as that stands. */
export function tenancyMemory(
  state: WorkerState,
): Pick<WorkerEntry, 'newcomer' | 'claimed' | 'tookOverAs' | 'meeting'> {
  const { context, tenancy, origin, entry, worker } = state;
  const tenure = decodeTenure(tenancy.note?.tenure);
  // For a removed worker that we never routed, it also says that the versions there are not ours.
  const mayHold = origin !== 'removed' || !entry?.unrouted;
  const isHeld = mayHold && tenancy.is === 'ours' && isHeldByUs(context, tenure, true);
  const isGivenUp = origin === 'removed' && (tenancy.is === 'theirs' || tenancy.is === 'wanted');
  const tookOverAs = isHeld && tenure.holder ? context.installation : entry?.tookOverAs;
  const isAsInGit = origin === 'git' && state.target !== undefined && state.target === state.deployment.current;
  const isClaimOver = isHeld || worker.follower || tenancy.is === 'theirs' || tenancy.is === 'wanted';
  return {
    claimed: (!isClaimOver && (entry?.claimed || (tenancy.is === 'claimed' && isAsInGit))) || undefined,
    meeting: isHeld ? undefined : (('meeting' in tenancy ? tenancy.meeting : undefined) ?? entry?.meeting),
    newcomer: isGivenUp || (!isRecorded(state) && !isHeld) || undefined,
    tookOverAs: listsOwnIdentity(state, worker) && !worker.follower ? tookOverAs : undefined,
  };
}

/** The notes of every identity, latest first. No more versions are read than it takes to find ours. */
export function holdingsOf(
  state:
    | WorkerState
    | (Pick<WorkerState, 'context' | 'ref' | 'deployment' | 'origin'> & { entry?: never; rule?: never }),
): NoteOf<'holding'>[] {
  const { context, deployment, origin, entry } = state;
  const anchor = anchorOf(state);
  if (anchor === undefined) return [];
  const holdingsOn = (buildIds: readonly string[]) => ofKind(requireNotes(state, buildIds), 'holding');
  const oursOn = (buildId: string) =>
    holdingsOn([buildId]).find(({ identity }) => identity === context.intent.identity);
  if (oursOn(anchor)?.epoch === epochOf(deployment) || (state.rule && whyNotOrphaned(state, state.rule)))
    return holdingsOn([anchor]).sort((a, b) => b.epoch - a.epoch);

  const all = newestFirst(deployment);
  const former = formerAnchors(state).filter((buildId) => buildId !== anchor);
  const found = former.findIndex(oursOn);
  // While there is no Current, the note moves to each new version within one epoch, and the newest copy stands.
  const newer = former.filter((buildId) => all.indexOf(buildId) < all.indexOf(former[found] ?? anchor));
  // Nobody carries the note of a worker that has left Git, so before its retirement begins every version is asked.
  const hasBegun = entry?.leftAt !== undefined && entry.epoch === epochOf(deployment);
  // So it is before the first Current, when each new build takes the anchor further from a note that nobody carries.
  const hasServed = deployment.current !== undefined || deployment.versions.some(({ deactivatedAt }) => deactivatedAt);
  const isNear = hasServed && (origin === 'git' || hasBegun);
  const tried = found >= 0 ? [...former.slice(0, found + 1), ...newer] : isNear ? former : all;
  const asked = [...new Set([anchor, ...tried])].sort((a, b) => all.indexOf(a) - all.indexOf(b));
  return holdingsOn(asked).sort((a, b) => b.epoch - a.epoch);
}

/** For one who has no package: the identity of the one that had it, by the form of its manager or by the notes. */
export function packageOf(state: WorkerState): string | undefined {
  const manager = usualManager(state);
  if (manager?.startsWith(IDENTITY_PREFIX)) return manager;
  const notes = holdingsOf(state);
  return (notes.find(({ identity }) => identity === manager) ?? notes[0])?.identity;
}

function leavingStanding(state: WorkerState, tenure: Tenure, isUnmarked: boolean): Tenancy {
  const { context, origin, worker } = state;
  const isRetaining = worker.deletionPolicy === 'retain';
  if (isHeldByUs(context, tenure, isRecorded(state) || isUnmarked)) {
    const write = isRetaining ? { ...tenure, ...ourTenure(context) } : withdrawn(context, tenure);
    if (isRetaining || !isClaimedByAnother(context, tenure)) return { is: 'ours', hasRival: false, write };
    return { is: context.teardown ? 'theirs' : 'wanted', write };
  }
  // A teardown, an orphans rule, a restored ledger that had held it and a rebuilt cluster that ran its Current all outwait a holder that is gone.
  const { intent } = context;
  const isOrphan =
    origin === 'orphan' || intent.connections.some(({ hostPort }) => orphanRuleFor(intent, hostPort, worker));
  const givenUp = { is: 'theirs', write: withdrawn(context, tenure) } as const;
  if (isRetaining || !(isOrphan || context.teardown || isRecorded(state) || state.entry?.claimed)) return givenUp;
  const standing = standingOf(context, tenure, { isRecorded: false, isFree: false });
  if (standing.is !== 'theirs') return standing;
  return context.teardown ? { is: 'theirs' } : isOrphan ? standing : givenUp;
}

function labelOf({ ref }: WorkerState): string {
  return `Worker Deployment ${ref.deployment}`;
}

function rivalry(state: WorkerState, isOurs: boolean): string {
  return describeRivalry(state.context, labelOf(state), isOurs, 'set follower: true for the worker in all but one');
}

function whyBarred(state: WorkerState, tenancy: Tenancy): string | undefined {
  switch (tenancy.is) {
    case 'ours':
    case 'moot':
      return undefined;
    case 'claimed': {
      const isOffered = state.origin === 'git' && !listsOwnIdentity(state, state.worker);
      const hint = isOffered ? ` To take over now, list ${state.context.intent.identity} in takeOverFrom.` : '';
      return describeClaimed(labelOf(state), tenancy.until) + hint;
    }
    case 'theirs':
      return rivalry(state, false);
    case 'wanted':
      return `Another installation of this package declares ${labelOf(state)}, and is taking it over.`;
    case 'guest':
      return `Others route ${labelOf(state)}, so nothing there is changed until ${state.target} can serve in it. If it is not this worker’s, correct deploymentName. To take it now, list ${state.context.intent.identity} in takeOverFrom.`;
    case 'unknown':
      return `It is not known which installation holds ${labelOf(state)}. ${tenancy.message}`;
  }
}

/** The write that keeps the note as it should be, and on the anchor. */
export function planHolding(state: WorkerState): Item[] {
  const { context, tenancy, origin } = state;
  if (context.installation === undefined || context.command) return [];
  if (tenancy.is === 'moot') return planPolicyUnderOthers(state);
  if (tenancy.is === 'guest' || tenancy.is === 'unknown') return [];
  const isCarried = tenancy.is === 'ours' && origin === 'git';
  const tenure = tenancy.write ?? (isCarried && tenancy.note ? decodeTenure(tenancy.note.tenure) : undefined);
  return tenure ? writeHolding(state, tenure) : [];
}

/**
 * Under another manager nothing else is written. But a note of this installation's must go on following the deletion
 * policy, or an `orphans` rule would take a retained worker once the ledger is lost.
 */
function planPolicyUnderOthers(state: WorkerState): Item[] {
  const { worker, origin, found, deployment } = state;
  const retain = worker.deletionPolicy === 'retain' || undefined;
  if (worker.follower || found !== 'deployment' || (origin !== 'git' && !retain)) return [];
  const anchor = anchorOf(state);
  if (anchor === undefined) return [];
  const onAnchor = () => ofKind(knownNotes(state, anchor), 'holding');
  const notes = retain ? catchMissingFact(() => holdingsOf(state), onAnchor) : onAnchor();
  const note = ownHolding(state, notes);
  if (!note || note.retain === retain) return [];
  const message = `Records in Temporal that the worker’s deletion policy is ${worker.deletionPolicy}.`;
  return writeNote(state, anchor, { ...note, epoch: epochOf(deployment), retain }, { reason: 'record', message });
}

/** If that manager is ever unset, a note that still named this installation would make the deployment look like a leftover. */
export function dropHoldingUnderOthers(state: WorkerState): Item[] {
  const { context, deployment } = state;
  const note = context.installation === undefined ? undefined : ownHolding(state, holdingsOf(state));
  if (!note) return [];
  const message = 'Records in Temporal that this installation no longer holds the worker.';
  const dropped = { ...note, tenure: encodeTenure({}), epoch: epochOf(deployment) };
  return writeNote(state, anchorOf(state), dropped, { reason: 'record', message });
}

/** The latest of the notes, if it names this installation as the holder and no other identity has one. */
function ownHolding({ context }: WorkerState, notes: readonly NoteOf<'holding'>[]): NoteOf<'holding'> | undefined {
  const [note] = notes;
  const isOurs = decodeTenure(note?.tenure).holder?.installation === context.installation;
  return isOurs && notes.every(({ identity }) => identity === context.intent.identity) ? note : undefined;
}

export function writeHolding(state: WorkerState, tenure: Tenure): Item[] {
  const { context, tenancy, worker, deployment } = state;
  const isOurs = tenancy.is === 'ours';
  const retain = worker.deletionPolicy === 'retain' || (!isOurs && tenancy.note?.retain) || undefined;
  const { identity } = context.intent;
  const note = {
    kind: 'holding',
    identity,
    tenure: encodeTenure(tenure),
    epoch: epochOf(deployment),
    retain,
    moves: mayHavePins(state) || undefined,
  } as const;
  const held = `${tenure.holder ? 'holds' : 'no longer holds'} the worker${retain ? ', and that its deletion policy is retain' : ''}`;
  const isAsking = tenure.claim?.installation === context.installation;
  const asked = `${isAsking ? 'asks' : 'no longer asks'} for the worker, which another one ${tenure.holder?.installation === context.installation ? 'declares' : 'holds'}`;
  const message = `Records in Temporal that this installation ${isOurs ? held : asked}.`;
  return writeNote(state, anchorOf(state), note, { reason: 'record', message });
}

/** Only a holder whose moves have been planned can tell that they are over. */
function mayHavePins({ worker, tenancy, moving, deployment }: WorkerState): boolean {
  if (tenancy.is !== 'ours' || !moving) return tenancy.note === undefined || tenancy.note.moves === true;
  // One search can miss a pin that was set a moment ago, so the note goes on saying so until Current next changes.
  if (tenancy.note?.moves && (moving.isPutOff || tenancy.note.epoch === epochOf(deployment))) return true;
  return Boolean(worker.moves || moving.memory.moves.length || moving.memory.pinsUnknown || moving.unanswered);
}

/** Whether the note has yet to name this installation as the holder, which comes before any other write. */
export function isTakingOver({ context, tenancy }: WorkerState): boolean {
  return tenancy.is === 'ours' && decodeTenure(tenancy.note?.tenure).holder?.installation !== context.installation;
}

export function reportRivalry(state: WorkerState): Item[] {
  const { tenancy } = state;
  const isOurs = tenancy.is === 'ours' && tenancy.hasRival;
  return isOurs || tenancy.is === 'theirs' ? [{ reason: 'identity-shared', message: rivalry(state, isOurs) }] : [];
}

// Staging and production often have the same identity, and so do a lost cluster and the one that replaces it. So what a
// package owns also names the installation that holds it. Another installation leaves a claim beside that. A holder that
// is alive answers the claim at its next sweep, and one that stays silent for three sweeps is replaced.
//
// An answer shows that there are two environments, and says what the holder's package declares. From then on only an heir
// may replace the holder. That is an installation whose whole package is the same, such as the one that it migrates to, or
// one that never ran beside the holder and is not the second environment either, such as its rebuilt cluster.
import * as z from 'zod';
import { canonicalJson } from './canonical.js';
import type { CommonContext } from './context.js';
import { formatTime, SECOND } from './duration.js';
import { shortHash } from './hash.js';
import { type CommonIntent, USUAL_SWEEP } from './intent.js';
import { memoized } from './memo.js';

const MISSED_SWEEPS = 3;

export interface Holder {
  readonly installation: string;
  /** The longest time between two of its sweeps. */
  readonly sweep: number;
  /** A hash of all that its package declares. A holder states it only while it has a rival. */
  readonly declares?: string | undefined;
}

/**
 * A `first` claim succeeds if it is not answered. After an answer, an heir's is `repeated` to learn when the holder has gone,
 * and then becomes a `last-call`, which succeeds in the same way. That of an `outsider`, which is no heir, never does.
 */
const STAGES = ['first', 'repeated', 'last-call', 'outsider'] as const;

/** Its times are compared with another installation's clock only to take turns, so two clocks need not agree closely. */
export interface Claim extends Holder {
  readonly at: number;
  readonly stage: (typeof STAGES)[number];
  readonly answeredAt?: number | undefined;
}

/** A mark that was written before installations were named has no `holder`. */
export interface Tenure {
  readonly holder?: Holder | undefined;
  readonly claim?: Claim | undefined;
}

/** What a ledger keeps of a thing that another installation holds. The mark has room for one claim, so it cannot keep this. */
export const meetingSchema = z.object({
  /** The claim that was there when this installation came. Any other shows that its maker has run since. */
  claim: z.string(),
  /** The holder has answered a claim since then. */
  ranBeside: z.literal(true).optional(),
});

export type Meeting = z.infer<typeof meetingSchema>;

/** Whether this installation may change the thing. `write` is what the server should now have, if it has something else. */
export type Standing = { readonly write?: Tenure | undefined; readonly meeting?: Meeting | undefined } & (
  | /** `hasRival`: another live installation declares it too. */
  { readonly is: 'ours'; readonly hasRival: boolean }
  /** The holder has not been heard from. Nothing but the claim is written before `until`. */
  | { readonly is: 'claimed'; readonly until: number }
  /** Another installation holds it, and is alive. */
  | { readonly is: 'theirs' }
);

/** What spares an installation the wait. */
export interface Entitlement {
  /** The ledger has it as this package's. That counts only against a mark that names no installation. */
  readonly isRecorded: boolean;
  /** Nobody has marked it, or Git takes it over. */
  readonly isFree: boolean;
  /** What Git declares of it, without anything that is particular to one cluster. Unset if it has left Git. */
  readonly declared?: object | undefined;
  /** From the last standing. */
  readonly meeting?: Meeting | undefined;
}

/** Two clusters with one Git may reach the same servers in different ways. */
const packageHashOf = memoized((intent: CommonIntent) =>
  shortHash(
    canonicalJson({
      ...intent,
      connections: undefined,
      cloud: undefined,
      pushgateway: undefined,
      notifications: undefined,
    }),
    8,
  ),
);

const keyOf = (claim: Claim | undefined) => (claim ? `${claim.installation}.${digits(claim.at)}` : '');

/** Whether the thing is this installation's as it stands. A run that has no ledger acts for whoever holds it. */
export function isHeldByUs({ installation }: CommonContext, { holder }: Tenure, isRecorded: boolean): boolean {
  return installation === undefined || (holder ? holder.installation === installation : isRecorded);
}

/** The tenure of something that this installation creates or takes. */
export function ourTenure({ installation, intent }: CommonContext): Tenure {
  return installation === undefined ? {} : { holder: { installation, sweep: intent.sweepInterval } };
}

/** How this installation stands to something whose mark has this package's identity or none. */
export function standingOf(
  context: CommonContext,
  tenure: Tenure,
  { isRecorded, isFree, declared, meeting: before }: Entitlement,
): Standing {
  const { installation, intent, now } = context;
  const { holder: us } = ourTenure(context);
  if (!us) return { is: 'ours', hasRival: false };
  const { claim } = tenure;
  const declaring = () => ({
    ...us,
    declares: declared && shortHash(canonicalJson([packageHashOf(intent), declared]), 4),
  });
  if (!isHeldByUs(context, tenure, isRecorded)) {
    if (isFree) return { is: 'ours', hasRival: false, write: { holder: us } };
    const first = before ?? { claim: keyOf(claim) };
    const isAnswered =
      claim?.answeredAt !== undefined && (claim.installation === installation || keyOf(claim) !== first.claim);
    const meeting: Meeting = isAnswered ? { ...first, ranBeside: true } : first;
    return { ...claiming(declaring(), tenure, meeting, now), meeting };
  }

  const answered = claim && claim.installation !== installation && { ...claim, answeredAt: claim.answeredAt ?? now };
  const rival = answered && now < answered.answeredAt + MISSED_SWEEPS * answered.sweep ? answered : undefined;
  const next = { holder: rival ? declaring() : us, claim: rival };
  const write = encodeTenure(next) === encodeTenure(tenure) ? undefined : next;
  return { is: 'ours', hasRival: rival !== undefined, write };
}

/** The next step of an installation that does not hold the thing. */
function claiming(us: Holder, { holder, claim }: Tenure, meeting: Meeting, now: number): Standing {
  const sweep = holder?.sweep ?? USUAL_SWEEP;
  const patience = MISSED_SWEEPS * sweep;
  const ours = claim?.installation === us.installation ? claim : undefined;
  const isHeir = holder?.declares === undefined || holder.declares === us.declares || wasHeir(us, holder, ours);
  const ask = (stage: Claim['stage'], at = now) => ({ holder, claim: { ...us, at, stage } });

  if (!ours) {
    const turn = claim && !(isHeir && givesWay(claim)) ? endOf(claim, sweep) : now;
    if (!isHeir && claim && mayBeRebuilt(us, claim, meeting)) {
      // Git may have moved on since the holder was lost. If the second environment still asks, this is not that one rebuilt.
      if (keyOf(claim) !== meeting.claim) return { is: 'claimed', until: now + patience, write: ask('first') };
      const asksBy = claim.at + patience + claim.sweep;
      if (now < asksBy) return { is: 'claimed', until: asksBy + patience };
    }
    if (!isHeir) return { is: 'theirs', write: now < turn ? undefined : ask('outsider') };
    if (now >= turn) return { is: 'claimed', until: now + patience, write: ask('first') };
    const isUnanswered = claim?.stage === 'first' && claim.answeredAt === undefined;
    return isUnanswered ? { is: 'claimed', until: turn + patience } : { is: 'theirs' };
  }
  if (ours.answeredAt !== undefined) return { is: 'theirs', write: ask(isHeir ? 'repeated' : 'outsider') };
  // It goes on asking, which holds back the delete of a holder that comes back without the thing in its Git.
  if (!isHeir) return { is: 'theirs', write: now < ours.at + patience ? undefined : ask('outsider') };
  if (ours.stage === 'first' || ours.stage === 'last-call') {
    if (now < ours.at + patience) return { is: 'claimed', until: ours.at + patience };
    return { is: 'ours', hasRival: false, write: { holder: { ...us, declares: undefined } } };
  }
  // A holder that has answered before may only have been cut off from Temporal, as we were. So it gets a last call.
  const lastCall = patience - sweep;
  if (now < ours.at + lastCall) return { is: 'theirs' };
  return { is: 'claimed', until: now + lastCall, write: ask('last-call', now - sweep) };
}

/** A commit that the holder never lived to see does not disinherit. One that drops the thing does, for a second environment. */
function wasHeir(us: Holder, holder: Holder, ours: Claim | undefined): boolean {
  if (!ours || (us.declares === undefined && ours.stage !== 'first')) return false;
  return ours.answeredAt === undefined ? ours.stage !== 'outsider' : ours.declares === holder.declares;
}

/** Whether an installation has never seen the holder alive, and its package is not that of the second environment. */
function mayBeRebuilt({ declares }: Holder, claim: Claim, { ranBeside }: Meeting): boolean {
  return !ranBeside && declares !== undefined && declares !== claim.declares && claim.stage === 'outsider';
}

/** Whoever ran beside the holder is a second environment, so a new heir goes first: it may be the holder with a new ledger. */
function givesWay({ stage }: Claim): boolean {
  return stage === 'outsider' || stage === 'last-call';
}

/** There is room for one claim. A third installation lets that one run its course, or each would undo the other's for ever. */
function endOf({ at, answeredAt, sweep }: Claim, holderSweep: number): number {
  return answeredAt === undefined ? at + (MISSED_SWEEPS + 1) * holderSweep + sweep : answeredAt + 2 * sweep;
}

/**
 * The tenure once Git no longer asks for the thing, if that changes it. A claimant takes its claim back, and a holder
 * stops saying what it declares, so that any other installation may take over.
 */
export function withdrawn({ installation }: CommonContext, { holder, claim }: Tenure): Tenure | undefined {
  if (claim && claim.installation === installation) return { holder };
  const isStated = holder?.declares !== undefined && holder.installation === installation;
  return isStated ? { holder: { ...holder, declares: undefined }, claim } : undefined;
}

/**
 * Whether another installation has lately asked for the thing. A holder that no longer declares it neither answers nor
 * deletes it, so that the other can take over. The margin is wide, because the claim's time may be from another clock.
 */
export function isClaimedByAnother({ installation, now }: CommonContext, { holder, claim }: Tenure): boolean {
  if (!claim || claim.installation === installation) return false;
  return now < (claim.answeredAt ?? claim.at) + MISSED_SWEEPS * ((holder?.sweep ?? USUAL_SWEEP) + claim.sweep);
}

/** Why a change waits, as a sentence. */
export function describeClaimed(label: string, until: number): string {
  return `${label} was last held by another installation of this package, such as a cluster that has been replaced. If that one stays silent until ${formatTime(until)}, this one takes over.`;
}

/** What both installations say. `mend` is another way out than an identity of its own. */
export function describeRivalry({ intent }: CommonContext, label: string, isOurs: boolean, mend?: string): string {
  const holder = isOurs
    ? 'This one holds it'
    : 'The other one holds it, so this one leaves it alone. If that one is gone for good, and its Git differed, take over from that identity';
  return `Two installations declare ${label} under the identity ${intent.identity}. ${holder}. Give each its own spec.identity${mend ? `, or ${mend}` : ', and declare it in only one'}.`;
}

const digits = (time: number | undefined) => (time === undefined ? '' : Math.ceil(time / SECOND).toString(36));
const timeOf = (text: string | undefined) => (text ? Number.parseInt(text, 36) * SECOND : undefined);

/** Nearly two years, which is five digits. */
const LONGEST_SWEEP = (36 ** 5 - 1) * SECOND;

/** At most 63 lower-case letters, digits, dots and dashes, which is what a tag in Temporal Cloud can hold. */
export function encodeTenure({ holder, claim }: Tenure): string {
  const who = ({ installation, sweep }: Holder) => `${installation}.${digits(Math.min(sweep, LONGEST_SWEEP))}`;
  const what = ({ declares }: Holder) => (declares ? `.${declares}` : '');
  const ofHolder = holder ? who(holder) + what(holder) : '';
  if (!claim) return ofHolder;
  return `${ofHolder}-${[who(claim), digits(claim.at), claim.stage[0], digits(claim.answeredAt)].join('.')}${what(claim)}`;
}

const TENURE = /^(?:(\w+)\.(\w+)(?:\.(\w+))?)?(?:-(\w+)\.(\w+)\.(\w+)\.(\w)\.(\w*)(?:\.(\w+))?)?$/;

/** Text that is no tenure reads as a mark with no installation, which only a ledger that recorded the thing may take at once. */
export function decodeTenure(text: string | undefined): Tenure {
  const [, holder, sweep, declares, ...ofClaim] = TENURE.exec(text ?? '') ?? [];
  const [claimant, claimantSweep, at, letter, answeredAt, claimantDeclares] = ofClaim;
  return {
    holder: holder ? { installation: holder, sweep: timeOf(sweep) ?? USUAL_SWEEP, declares } : undefined,
    claim: claimant
      ? {
          installation: claimant,
          sweep: timeOf(claimantSweep) ?? USUAL_SWEEP,
          declares: claimantDeclares,
          at: timeOf(at) ?? 0,
          stage: STAGES.find((stage) => stage[0] === letter) ?? 'outsider',
          answeredAt: timeOf(answeredAt),
        }
      : undefined,
  };
}

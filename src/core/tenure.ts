// Staging and production often have the same identity, and so do a lost cluster and the one that replaces it. So what a
// package owns also names the installation that holds it. Another installation leaves a claim beside that. A holder that
// is alive answers the claim at its next sweep, and one that stays silent for three sweeps is replaced.
import type { Context } from './context.js';
import { formatTime, MINUTE, SECOND } from './duration.js';

const MISSED_SWEEPS = 3;
/** A mark that names no installation does not say how often its holder sweeps either, so this default stands in. */
export const USUAL_SWEEP = 5 * MINUTE;

export interface Holder {
  readonly installation: string;
  /** The longest time between two of its sweeps. */
  readonly sweep: number;
}

/** Each of its times is compared only by the installation that wrote it, so two clocks need not agree. */
export interface Claim extends Holder {
  readonly at: number;
  /** The holder answered an earlier claim of this installation's, which is asking again to learn when the holder has gone. */
  readonly isRepeated?: true | undefined;
  readonly answeredAt?: number | undefined;
}

/** A mark that was written before installations were named has no `holder`. */
export interface Tenure {
  readonly holder?: Holder | undefined;
  readonly claim?: Claim | undefined;
}

/** Whether this installation may change the thing. `write` is what the server should now have, if it has something else. */
export type Standing = { readonly write?: Tenure | undefined } & (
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
}

/** Whether the thing is this installation's as it stands. A run that has no ledger acts for whoever holds it. */
export function isHeldByUs({ installation }: Context, { holder }: Tenure, isRecorded: boolean): boolean {
  return installation === undefined || (holder ? holder.installation === installation : isRecorded);
}

/** The tenure of something that this installation creates or takes. */
export function ourTenure({ installation, intent }: Context): Tenure {
  return installation === undefined ? {} : { holder: { installation, sweep: intent.sweepInterval } };
}

/** How this installation stands to something that Git declares, and whose mark has this package's identity or none. */
export function standingOf(context: Context, tenure: Tenure, { isRecorded, isFree }: Entitlement): Standing {
  const { installation, now } = context;
  const { holder: us } = ourTenure(context);
  if (!us) return { is: 'ours', hasRival: false };
  const { holder, claim } = tenure;
  const ours = claim?.installation === installation ? claim : undefined;
  const other = ours ? undefined : claim;
  const wanting = (next: Tenure) => (encodeTenure(next) === encodeTenure(tenure) ? undefined : next);

  if (isHeldByUs(context, tenure, isRecorded)) {
    const answered = other && { ...other, answeredAt: other.answeredAt ?? now };
    const rival = answered && now < answered.answeredAt + MISSED_SWEEPS * answered.sweep ? answered : undefined;
    return { is: 'ours', hasRival: rival !== undefined, write: wanting({ holder: us, claim: rival }) };
  }
  const sweep = holder?.sweep ?? USUAL_SWEEP;
  const patience = MISSED_SWEEPS * sweep;
  if (isFree || (ours && !ours.isRepeated && ours.answeredAt === undefined && now >= ours.at + patience))
    return { is: 'ours', hasRival: false, write: { holder: us } };
  if (ours?.answeredAt !== undefined)
    return { is: 'theirs', write: { holder, claim: { ...us, at: now, isRepeated: true } } };
  if (ours && !ours.isRepeated) return { is: 'claimed', until: ours.at + patience };
  if (ours) {
    // A holder that has answered before may only have been cut off from Temporal, as we were. So it gets a last call.
    const lastCall = patience - sweep;
    if (now < ours.at + lastCall) return { is: 'theirs' };
    return { is: 'claimed', until: now + lastCall, write: { holder, claim: { ...us, at: now - sweep } } };
  }
  // There is room for one claim. A third installation lets that one run its course, or each would undo the other's for ever.
  const turn = other && other.answeredAt === undefined ? other.at + patience + sweep + other.sweep : now;
  if (now < turn) return other?.isRepeated ? { is: 'theirs' } : { is: 'claimed', until: turn + patience };
  const isRepeated = other?.answeredAt !== undefined || undefined;
  return { is: 'claimed', until: now + patience, write: { holder, claim: { ...us, at: now, isRepeated } } };
}

/** The tenure without this installation's claim, if it has one there. Git no longer asks for the thing. */
export function withoutOurClaim({ installation }: Context, { holder, claim }: Tenure): Tenure | undefined {
  return claim && claim.installation === installation ? { holder } : undefined;
}

/**
 * Whether another installation has lately asked for the thing. A holder that no longer declares it neither answers nor
 * deletes it, so that the other can take over. The margin is wide, because the claim's time may be from another clock.
 */
export function isClaimedByAnother({ installation, now }: Context, { holder, claim }: Tenure): boolean {
  if (!claim || claim.installation === installation) return false;
  return now < (claim.answeredAt ?? claim.at) + MISSED_SWEEPS * ((holder?.sweep ?? USUAL_SWEEP) + claim.sweep);
}

/** Why a change waits, as a sentence. */
export function describeClaimed(label: string, until: number): string {
  return `${label} was last held by another installation of this package, such as a cluster that has been replaced. If that one stays silent until ${formatTime(until)}, this one takes over.`;
}

/** What both installations say. `mend` is another way out than an identity of its own. */
export function describeRivalry({ intent }: Context, label: string, isOurs: boolean, mend?: string): string {
  const holder = isOurs ? 'This one holds it' : 'The other one holds it, so this one leaves it alone';
  return `Two installations declare ${label} under the identity ${intent.identity}. ${holder}. Give each its own spec.identity${mend ? `, or ${mend}` : ', and declare it in only one'}.`;
}

const digits = (time: number | undefined) => (time === undefined ? '' : Math.ceil(time / SECOND).toString(36));
const timeOf = (text: string | undefined) => (text ? Number.parseInt(text, 36) * SECOND : undefined);

/** At most 63 lower-case letters, digits, dots and dashes, which is what a tag in Temporal Cloud can hold. */
export function encodeTenure({ holder, claim }: Tenure): string {
  const ofHolder = holder ? `${holder.installation}.${digits(holder.sweep)}` : '';
  if (!claim) return ofHolder;
  const { installation, sweep, at, isRepeated, answeredAt } = claim;
  return `${ofHolder}-${[installation, digits(sweep), digits(at), isRepeated ? 'r' : 'f', digits(answeredAt)].join('.')}`;
}

const TENURE = /^(?:(\w+)\.(\w+))?(?:-(\w+)\.(\w+)\.(\w+)\.([rf])\.(\w*))?$/;

/** Text that is no tenure reads as a mark with no installation, which only a ledger that recorded the thing may take at once. */
export function decodeTenure(text: string | undefined): Tenure {
  const [, holder, sweep, claimant, claimantSweep, at, repeated, answeredAt] = TENURE.exec(text ?? '') ?? [];
  return {
    holder: holder ? { installation: holder, sweep: timeOf(sweep) ?? USUAL_SWEEP } : undefined,
    claim: claimant
      ? {
          installation: claimant,
          sweep: timeOf(claimantSweep) ?? USUAL_SWEEP,
          at: timeOf(at) ?? 0,
          isRepeated: repeated === 'r' || undefined,
          answeredAt: timeOf(answeredAt),
        }
      : undefined,
  };
}

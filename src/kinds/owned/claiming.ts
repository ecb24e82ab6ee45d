// It has this package's identity, but another installation holds it. Nothing but a claim is written until that one has gone.

import { NAMESPACE_ANNOTATION } from '../../core/labels.js';
import { checkProof } from '../../core/proof.js';
import { describeClaimed, describeRivalry, type Standing, standingOf } from '../../core/tenure.js';
import type { Existing } from './existing.js';
import { tied } from './identity.js';
import type { OwnedDecision, Shape } from './types.js';

export const HELD_BY_ANOTHER = 'another installation holds it';

/** Git declares it. */
export function planClaimed<T extends Shape>(
  object: Existing<T>,
  spec: T['owned'],
  standing: Exclude<Standing, { is: 'ours' }>,
  loss: string | undefined,
): OwnedDecision<T> {
  const { kind, context, marks, label, named, say } = object;
  const differences = kind.differences(context, spec, object);
  const isAsDeclared = differences.length === 0;
  const claimed = (standing.is === 'claimed' && (isAsDeclared || object.entry.claimed)) || undefined;
  const entry = { ...tied(object.entry, { claimed }), meeting: standing.meeting };
  const terms = claimed
    ? { ...marks.terms, ...(spec.policy && { policy: spec.policy }) }
    : ({ policy: 'retain' } as const);
  const busy = kind.whyNotWritten?.(context, object, false);
  if (busy) return { entry, terms, isLeftAlone: true, items: [busy] };

  const claim = say('claim', `Leaves a claim on ${named}, which another installation holds.`);
  const write = standing.write && object.marking({ tenure: standing.write }, claim);
  const changes = differences.join('; ');
  function item() {
    if (standing.is === 'theirs') return say('contested', describeRivalry(context, named, false));
    if (isAsDeclared) return say('in-sync', `${label} is as Git declares it.`);
    if (standing.write && !write) {
      const message = `${label} is not as Git declares it (${changes}), but another installation may hold it, and these credentials cannot write a claim among its marks. If that one is gone, annotate it ${NAMESPACE_ANNOTATION.takeOverFrom}: "${context.intent.identity}" for one sync.`;
      return say('taken', message);
    }
    const { until } = standing;
    const then = loss ? `It ${loss}` : `It then gets what Git declares: ${changes}.`;
    return { ...say('claimed', `${describeClaimed(label, until)} ${then}`), until };
  }
  return { entry, terms, isLeftAlone: !claimed, isInPlace: isAsDeclared, items: write ? [write, item()] : [item()] };
}

/**
 * A rebuilt cluster may lose something from Git before its claim has run its course. The claim then goes on only if a mistake
 * could be undone: Git can put the object back, or it is paused for a day first. Gives why it is left alone, if it is, or
 * nothing if its `absent` may be carried out. For one that `isToStay` it goes on too, since only its holder can record that.
 */
export function planUnheld<T extends Shape>(
  object: Existing<T>,
  { isAbsent, isToStay }: Record<'isAbsent' | 'isToStay', boolean>,
): OwnedDecision<T> | string | undefined {
  const { kind, context, entry, marks, label, named, say } = object;
  const standing = standingOf(context, marks.tenure, { isRecorded: false, isFree: false });
  if (!isAbsent) {
    if (!entry.claimed || context.teardown || standing.is === 'theirs') return HELD_BY_ANOTHER;
    const { what, proof = [] } = (!kind.isWorking && kind.contents?.(context, object)) || {};
    if (what !== undefined) return `${HELD_BY_ANOTHER}, and ${what}`;
    if (proof.length > 0 && checkProof(proof, context.look, context.now)) return HELD_BY_ANOTHER;
  } else if (standing.is === 'ours') return undefined;
  const fate = isToStay ? 'is to stay' : 'is to be deleted';
  const claim = { ...say('claim', `Claims ${named}, which ${fate}.`), concern: 'removal' } as const;
  const write = standing.write && object.marking({ tenure: standing.write }, claim);
  if (standing.write && !write) return `${HELD_BY_ANOTHER}, and no claim can be written among its marks`;
  const until = standing.is === 'claimed' ? standing.until : undefined;
  const waits = describeClaimed(label, until ?? context.now);
  const item =
    standing.is === 'theirs'
      ? say('absent-refused', `${label} is left alone, because ${HELD_BY_ANOTHER}.`)
      : isToStay
        ? { ...say('claimed', `${waits} It then records that it stays.`), until }
        : { ...say('delay', `${waits} It then deletes it.`), until };
  const items = write ? [write, item] : [item];
  return isToStay ? { entry, terms: { policy: 'retain' }, items } : { entry, mayGo: standing.is !== 'theirs', items };
}

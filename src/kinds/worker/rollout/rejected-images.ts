// A change of a setting makes a new build, which ships the code of a rejected one again. No decision rests on this file.
import { summaryEffect } from '../../../core/effect.js';
import { listed } from '../../../core/words.js';
import type { SpecChange } from '../../kind.js';
import { goodBuilds } from '../deployment/history.js';
import type { Rejection } from '../deployment/note-schema.js';
import { anchorOf, formerAnchors, knownNotes, newestFirst, ofKind } from '../deployment/notes.js';
import { servingBuild, type WorkerState } from '../deployment/state.js';
import type { Effect, Item, WorkerTypes } from '../types.js';

/** Of the versions that never served well, so many of the newest are asked whether they were rejected. */
const MOST_ASKED = 10;

/** For `plan` and `diff`. It costs reads that a Job has no use for. */
export function rejectedImages(state: WorkerState): Item[] {
  const { context, worker, target, history } = state;
  const serving = servingBuild(state);
  const good = [...goodBuilds(history).map(({ buildId }) => buildId), ...(serving === undefined ? [] : [serving])];
  const isNew = target === undefined || !good.includes(target);
  if (context.applying || !isNew || !worker.routing || !(worker.pods ?? worker.resource?.buildPrefix)) return [];
  const rejections = knownRejections(state, good);
  // That is reported already.
  if (rejections.some(({ buildId }) => buildId === target)) return [];
  const [message] = rejections.flatMap((rejection) => {
    const shared = sharedWith(state, rejection);
    return shared === undefined
      ? []
      : `${target ?? 'The new build'} has ${shared}, as ${rejection.buildId} had, so it probably has the same fault. That build was rejected: ${rejection.why}.`;
  });
  return message === undefined ? [] : [{ reason: 'rejected-images', message, buildId: target }];
}

/** The rejection of a version that has been deleted is in the ledger, and on the version that was Current then. */
function knownRejections(state: WorkerState, good: readonly string[]): Rejection[] {
  const others = newestFirst(state.deployment).filter((buildId) => !good.includes(buildId));
  const homes = new Set([...others.slice(0, MOST_ASKED), anchorOf(state) ?? [], ...formerAnchors(state)].flat());
  const notes = [...homes].flatMap((buildId) => knownNotes(state, buildId) ?? []);
  const all = [...ofKind(notes, 'rejection'), ...(state.entry?.rejected ?? []).toReversed()];
  return all.filter(({ buildId }) => !good.includes(buildId));
}

/** Set if the new build has all the images that a rejected one brought. Those that Current has too are not to blame. */
function sharedWith(state: WorkerState, rejection: Rejection): string | undefined {
  const { pods, resource } = state.worker;
  const serving = servingBuild(state);
  if (resource?.buildPrefix !== undefined) {
    // The controller's build IDs are the image's tag, a dash and a hash.
    const hasTag = (buildId = '') => buildId.slice(0, buildId.lastIndexOf('-') + 1) === resource.buildPrefix;
    return hasTag(rejection.buildId) && !hasTag(serving) ? `the tag ${resource.buildPrefix.slice(0, -1)}` : undefined;
  }
  const [source] = ofKind(serving === undefined ? [] : knownNotes(state, serving), 'source');
  const brought = (rejection.images ?? []).filter((image) => !source?.images?.includes(image));
  const isShared = brought.length > 0 && brought.every((image) => pods?.images?.includes(image));
  return isShared ? listed(brought) : undefined;
}

/** Git alone does not show a rejection, but it does show a new build that keeps the images of the one before. */
export function keptImages({ before, after }: SpecChange<WorkerTypes>): Effect[] {
  const [earlier = [], images = []] = [before.pods?.images, after.pods?.images];
  const isKept = images.length > 0 && images.every((image) => earlier.includes(image));
  if (!isKept || !after.routing || after.buildId === before.buildId) return [];
  const message = `${after.buildId} has the same images as ${before.buildId}. If that build was rejected, this one ships the same code again.`;
  return [{ ...summaryEffect('change', message), verdict: 'keep' }];
}

import { summaryEffect } from '../../../core/effect.js';
import { count, listed } from '../../../core/words.js';
import type { Resource } from '../../../manifests/krm/index.js';
import type { Effect, Package, Reported, RestoredVersion } from '../types.js';
import { codeDigest, imagesOf } from './objects.js';
import { KIND } from './schema.js';

/** What a change to a worker's `TemporalWorkerVersion`s does. `row` is its plan, if there is one. */
export function restoredEffects(key: string, base: Package | undefined, head: Package, row?: Reported): Effect[] {
  const versionsIn = (pkg: Package | undefined) => (pkg?.restored ?? []).filter(({ of }) => of.worker.key === key);
  const [before, after] = [versionsIn(base), versionsIn(head)];
  const target = head.intent.workers.find((worker) => worker.key === key)?.buildId;
  const effect = (buildId: string, message: string) => ({ ...summaryEffect('change', message), buildId });

  function hotfix(buildId: string, images: readonly string[]): Effect {
    const pinned = row?.items.find((item) => item.buildId === buildId && item.pinnedWorkflows)?.pinnedWorkflows;
    const workflows = pinned === undefined ? 'running workflows' : count(pinned, 'running workflow');
    const change = `Its pods are replaced in place${images.length > 0 ? `, and get ${listed(images)}` : ''}.`;
    const message = `Code or settings change under the ${workflows} pinned to ${buildId}. ${change} They must still be able to replay. No traffic moves because of this.`;
    const headline = `Worker ${key} changes the code under the ${workflows} of ${buildId}.`;
    return { ...effect(buildId, message), level: 'warning', headline };
  }

  function changeTo({ buildId, objects, isEdited }: RestoredVersion<Resource>): Effect[] {
    const earlier = before.find((one) => one.buildId === buildId)?.objects;
    const images = imagesOf(objects).filter((image) => !imagesOf(earlier ?? []).includes(image));
    if (earlier ? codeDigest(earlier) !== codeDigest(objects) : isEdited) return [hotfix(buildId, images)];
    const message = `${buildId} is restored: its objects are rendered from Git again, and no traffic moves because of this.`;
    return earlier ? [] : [{ ...effect(buildId, message), headline: `Worker ${key} gets ${buildId} restored.` }];
  }

  const removed = before.filter(({ buildId }) => !after.some((one) => one.buildId === buildId));
  return [
    ...after.flatMap(changeTo),
    ...removed.map(({ buildId, isEdited }) =>
      isEdited && buildId === target
        ? hotfix(buildId, [])
        : effect(
            buildId,
            `The ${KIND} of ${buildId} is no longer rendered. Its objects stay as they are${isEdited ? ', with the hotfix,' : ''} until no work needs them.`,
          ),
    ),
  ];
}

// `detach` hands a Worker Deployment back to people who stop using temporal-gitops.
import { doubtAbout } from '../../../core/require-fact.js';
import { decodeTenure } from '../../../core/tenure.js';
import { count, isOrAre } from '../../../core/words.js';
import { anyRecent } from '../deployment/clock.js';
import type { QueueRef } from '../deployment/facts.js';
import { usualManager } from '../deployment/manager.js';
import { anchorOf, epochOf, writeNote } from '../deployment/notes.js';
import { sameRouting } from '../deployment/proofs.js';
import { nameQueues, pollersOf, queueRead, queuesOfListed, routesElsewhere } from '../deployment/queues.js';
import { routingWrite, servingBuild, type WorkerState } from '../deployment/state.js';
import { holdingsOf, packageOf } from '../deployment/tenancy.js';
import { clearRamp } from '../rollout/clear-ramp.js';
import { type Detach, type Evidence, type Item, showsIdle } from '../types.js';

/** The next step. A dry run makes none of them, so it shows them all. */
export function planDetach(state: WorkerState, command: Detach): Item[] {
  const steps = detach(state, command);
  if (state.context.intent.dryRun) return [...steps];
  const [next] = steps;
  return next ? [next] : [];
}

/** The manager goes last, so a command that was cut short still finds the Worker Deployment to be ours. */
function* detach(given: WorkerState, { unversioned, by }: Detach): Generator<Item> {
  const { ref, deployment, authority } = given;
  if (given.found !== 'deployment') {
    const message = `Temporal has no Worker Deployment ${ref.deployment} in ${ref.namespace}.`;
    return yield by ? { reason: 'detached', message } : refusal(`${message} Check the name with scan.`);
  }
  const state = { ...given, authority: { ...authority, identity: deployment.manager ?? authority.identity } };
  const manager = usualManager(state) ?? '';
  const identity = by?.identity ?? packageOf(state);
  const note = holdingsOf(state).find((one) => one.identity === identity);
  const isOthers = manager !== '' && manager !== identity;
  const holder = decodeTenure(note?.tenure).holder?.installation;
  if (by && holder !== undefined && holder !== by.installation)
    return yield refusal('Another installation of this package holds it. Run detach in that one’s cluster.');
  if (isOthers && unversioned) return yield refusal(`Its manager is ${manager}, so only that can change the routing.`);

  const routing = unversioned ? toUnversioned(state) : [];
  // Nothing changes until all of it can.
  const obstacle = routing.find(({ action }) => !action);
  if (obstacle) yield obstacle;
  const isMarked = note ? note.tenure !== '' || !note.retain : manager === identity;
  // A note of ours could overrule that of a package which has taken it over.
  if (identity !== undefined && isMarked && !(isOthers && packageOf(state) === manager)) {
    const message = `Records in Temporal that ${identity} has let it go, so that no package retires it.`;
    const released = {
      ...note,
      kind: 'holding',
      identity,
      tenure: '',
      epoch: epochOf(deployment),
      retain: true,
    } as const;
    yield* writeNote(state, anchorOf(state), released, { reason: 'record', message });
  }
  yield* routing.filter(({ action }) => action);
  const next = isOthers ? manager : '';
  if ((deployment.manager ?? '') === next) return yield detached(state);
  const ending = authority.emergency ? 'Ends the emergency rollback, and' : undefined;
  const message = next
    ? `${ending} makes ${next} the manager again.`
    : `${ending ? `${ending} unsets` : 'Unsets'} the manager identity, so that any client can change the routing.`;
  yield { reason: 'hand-back', message, action: { type: 'set-manager', ...routingWrite(state), manager: next } };
}

function refusal(why: string): Item {
  return { reason: 'detach-refused', message: `It is not detached. ${why}` };
}

/** The writes that send all new work to unversioned workers, after whatever stands in their way. */
function toUnversioned(state: WorkerState): Item[] {
  const { context, deployment } = state;
  const current = servingBuild(state);
  const builds = [current, deployment.ramp?.buildId].filter((buildId) => buildId !== undefined);
  const queues = builds.flatMap((buildId) => queuesOfListed(state, buildId));
  const proof = [sameRouting(state), ...queues.map((queue) => takenByUnversioned(state, queue))];
  const items: (Item | undefined)[] = [doubtAbout(context, proof)?.item];
  if (deployment.ramp) items.push(clearRamp(state, 'all new work goes to unversioned workers'));
  if (current !== undefined) {
    const message = `Unsets the Current version, so that new work and auto-upgrade workflows go to unversioned workers. ${current} then drains.`;
    const action = { type: 'unset-current', destructive: true, ...routingWrite(state) } as const;
    items.push({ reason: 'to-unversioned', message, action, proof });
  }
  return items.filter((item) => item !== undefined);
}

function takenByUnversioned(state: WorkerState, queue: QueueRef): Evidence {
  return showsIdle(queueRead(state, queue), `task queue ${queue.queue}`, (live) => {
    // Unsetting Current would make Temporal route that queue to unversioned workers at random.
    if (routesElsewhere(state, live))
      return refusal(
        `Worker Deployment ${live.current?.deployment} serves ${nameQueues([queue])} now. Detach that one first.`,
      );
    const message = `The routing stays as it is until an unversioned worker polls ${nameQueues([queue])}.`;
    return anyRecent(state, pollersOf(state, live, undefined))
      ? undefined
      : { reason: 'awaiting-unversioned', message };
  });
}

function detached(state: WorkerState): Item {
  const { context, ref, deployment } = state;
  const { manager, ramp } = deployment;
  const pinned = context.look({ type: 'running', ...ref, pinnedOnly: true });
  const sentences = [
    manager ? `Its manager is ${manager}, which is left as it is.` : 'It has no manager.',
    `New work goes to ${servingBuild(state) ?? 'unversioned workers'}.`,
    ramp &&
      `${ramp.percentage}% of it goes to ${ramp.buildId ?? 'unversioned workers'}, and nothing watches that ramp.`,
    describePinned(pinned.state === 'known' ? pinned.value : undefined),
  ];
  return { reason: 'detached', message: sentences.filter(Boolean).join(' ') };
}

function describePinned(runs: number | undefined): string {
  if (runs === undefined) return 'Its pinned workflows could not be counted, so keep the pods of its versions.';
  if (runs === 0) return 'No running workflow is pinned to its versions.';
  return `${count(runs, 'running workflow')} ${isOrAre(runs)} pinned to its versions, so keep their pods until they have drained.`;
}

import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../../../core/groups.js';
import type { Context } from '../../../manifests/sync/context.js';
import { didYouMean } from '../../../manifests/sync/validate.js';
import type { Entry } from '../manifest/policy.js';
import type { Worker } from '../types.js';

interface Declared {
  readonly worker: Worker;
  readonly entry: Entry;
}

/** Refuses a group whose workers could not step together. One whose workers are all routed by others is theirs to run. */
export function checkGroups({ problems }: Context, workers: readonly Declared[]): void {
  // A group in `defaults` is not meant for a worker that this package does not route.
  const groupOf = ({ worker, entry }: Declared) => (worker.routing ? entry.fields : entry.own).rollout?.group;
  const groups = groupBy(workers.filter(groupOf), (one) => groupOf(one) ?? '');
  for (const [group, members] of groups) {
    const first = members.find(({ worker }) => worker.routing);
    const model = first?.worker.routing?.rollout;
    if (!first || !model) continue;
    const refuse = ({ entry }: Declared, field: string, message: string, mend: string) =>
      problems.push(entry.at(['rollout', field], message, mend));
    if (members.length === 1) {
      const others = [...groups.keys()].filter((name) => name !== group);
      const mend =
        didYouMean(group, others) ?? 'Give the workers that are released with it the same group, or remove it.';
      refuse(first, 'group', `is "${group}", but no other worker is in that group.`, mend);
    }
    for (const member of members) {
      const { key, routing, follower } = member.worker;
      const percentages = [routing?.rollout, model].map((one) => one?.steps.map((step) => step.rampPercentage));
      const unlike = `must match in the workers "${key}" and "${first.worker.key}", because the group "${group}" steps together.`;
      if (!routing) {
        const why = follower ? 'is a follower' : 'has no buildId';
        const message = `cannot include worker "${key}", which ${why}, so this package could not back it out.`;
        refuse(member, 'group', message, 'Take it out of the group, or let this package route it.');
      } else if (routing.rollout.strategy !== model.strategy)
        refuse(member, 'strategy', unlike, `Set it to ${model.strategy}, or take the worker out of the group.`);
      else if (!isDeepStrictEqual(percentages[0], percentages[1]))
        refuse(
          member,
          'steps',
          unlike,
          `Use the percentages ${percentages[1]?.join(', ')}. Pauses and approvals may differ.`,
        );
    }
  }
}

import { summaryEffect } from '../../core/effect.js';
import { raised, widened } from '../../core/guard.js';
import type { KindDiff, KindReport, SpecChange } from '../kind.js';
import { declareOwned, describeOwned, weakenedOwnership, withCauses, withoutTakeOver } from '../owned/summary.js';
import { compare, owned, serverOf } from './plan/rules.js';
import { summarySchema } from './summary.js';
import type { Effect, EndpointTypes } from './types.js';

function offlineEffects({ before, after }: SpecChange<EndpointTypes>): Effect[] {
  const { name, temporalNamespace: namespace, taskQueue, description, allowedCallers = [] } = before;
  const { differences } = compare(after, {
    marks: {},
    id: '',
    version: '',
    name,
    target: { namespace, taskQueue },
    description,
    allowedCallers,
  });
  return differences.length > 0 ? [summaryEffect('change', `Changes ${differences.join('; ')}.`)] : [];
}

export const report: KindReport<EndpointTypes> = {
  section: 'Every Nexus endpoint, with removed ones.',
  schema: summarySchema,
  keyOf: (summary) => owned.keyOf(summary),
  nameOf: ({ name }) => name,
  placeOf: ({ name, temporalNamespace }) => ({ name, temporalNamespace }),
  describe: (row) =>
    describeOwned(row, `to ${row.taskQueue === undefined ? '' : `${row.taskQueue} in `}${row.temporalNamespace}`),
  declaration: (endpoint, intent) => declareOwned(endpoint, serverOf(endpoint, intent)),
};

export const diff: KindDiff<EndpointTypes> = {
  effects: (comparison, ofItems) => withCauses(owned, comparison, ofItems),
  weakened: (change) => [
    ...weakenedOwnership(change),
    ...widened(
      'allowedCallers',
      [change.before.allowedCallers ?? [], change.after.allowedCallers ?? []],
      'More namespaces can call it.',
    ),
  ],
  withoutPermissions: withoutTakeOver,
  weakenedInPackage: (base, head) =>
    raised(
      owned.limitField,
      [owned.limits(base).maxDeletes, owned.limits(head).maxDeletes],
      'One commit can delete more Nexus endpoints at once.',
    ),
  offlineEffects,
};

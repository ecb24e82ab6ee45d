import { summaryEffect } from '../../core/effect.js';
import { widened } from '../../core/guard.js';
import type { KindDiff, KindReport, SpecChange } from '../kind.js';
import { partsOf } from '../owned/sender.js';
import { describeOwned, weakenedOwnership, withCauses } from '../owned/summary.js';
import { compare, owned } from './plan/rules.js';
import { summarySchema } from './summary.js';
import type { Effect, EndpointTypes } from './types.js';

function offlineEffects({ before, after }: SpecChange<EndpointTypes>): Effect[] {
  const { temporalNamespace: namespace, taskQueue, description, allowedCallers = [] } = before;
  const { differences } = compare(after, { target: { namespace, taskQueue }, description, allowedCallers });
  return differences.length > 0 ? [summaryEffect('change', `Changes ${differences.join('; ')}.`)] : [];
}

export const report: KindReport<EndpointTypes> = {
  ...partsOf(owned).report,
  schema: summarySchema,
  describe: (row) =>
    describeOwned(row, `to ${row.taskQueue === undefined ? '' : `${row.taskQueue} in `}${row.temporalNamespace}`),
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
  withoutPermissions: (endpoint) => ({ ...endpoint, takeOverFrom: undefined }),
  weakenedInPackage: partsOf(owned).weakenedInPackage,
  offlineEffects,
};

import { became, type Weakening, weakenedIf } from '../../core/guard.js';
import { type Connection, usesTls } from '../../core/intent.js';
import type { Intent } from '../../kinds/index.js';

export function isRenamed(base: Intent, head: Intent): boolean {
  return base.name !== head.name || base.namespace !== head.namespace;
}

/** The guards of a `TemporalSync` that belong to no kind. */
export function weakenedCommonGuards(base: Intent, head: Intent): Weakening[] {
  const tlsOf = (connection: Connection) => (usesTls(connection) ? 'on' : 'off');
  return [
    ...became(false, 'dryRun', [base.dryRun, head.dryRun], 'The Jobs start to make the changes that they report.'),
    ...became(
      true,
      'teardown',
      [base.teardown, head.teardown],
      'Deleting the Application will delete what the package manages in Temporal, without the usual delays and limits.',
    ),
    // The default identity follows the name, and a rename has a note of its own.
    ...weakenedIf(
      base.identity !== head.identity && !isRenamed(base, head),
      'identity',
      [base.identity, head.identity],
      'The Jobs treat whatever Temporal has under the new identity as their own.',
    ),
    ...weakenedIf(
      base.pushgateway !== undefined && head.pushgateway === undefined,
      'pushgateway',
      [base.pushgateway, head.pushgateway],
      'The Jobs push no more metrics, so alerts on them miss new failures.',
    ),
    ...became(
      'off',
      'notifications',
      [base.notifications ? 'on' : 'off', head.notifications ? 'on' : 'off'],
      'The Jobs tell nobody of a rejected build, a fault or a delete.',
    ),
    ...head.connections.flatMap((after) => {
      const before = base.connections.find(({ name }) => name === after.name) ?? after;
      const risk = 'Calls to Temporal are no longer encrypted.';
      return became('off', `connections.${after.name}.tls`, [tlsOf(before), tlsOf(after)], risk);
    }),
  ];
}

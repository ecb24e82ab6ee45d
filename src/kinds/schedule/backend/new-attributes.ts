// For up to a minute after a search attribute is added, the server lists it and yet refuses a write that uses it.
import { setTimeout as sleep } from 'node:timers/promises';
import { status } from '@grpc/grpc-js';
import { hasCode } from '../../../clients/temporal/errors.js';
import { SECOND } from '../../../core/duration.js';
import type { Scope } from '../../../core/facts.js';
import type { Clients } from '../../kind.js';

const [PAUSE, MOST_TRIES] = [2 * SECOND, 45];
/** In the words of the SQL stores, and of Elasticsearch and OpenSearch. */
const UNKNOWN = /no mapping defined for search attribute (.+) \(\w+\)$|search attribute (.+) is not defined/;

/** Makes a write, and repeats it while the server's caches lack an attribute. One that does not exist fails at once. */
export async function onceAttributesAreKnown(
  connections: Clients['temporal'],
  scope: Scope,
  write: () => Promise<unknown>,
): Promise<void> {
  const exists = (name: string) =>
    connections
      .call(scope, (to) => to.operatorService.listSearchAttributes({ namespace: scope.namespace }))
      .then(
        ({ customAttributes }) => Object.hasOwn(customAttributes, name),
        () => false,
      );
  for (let tries = 1; ; tries++) {
    try {
      await write();
      return;
    } catch (error) {
      const [, inSql, name = inSql] = (hasCode(error, status.INVALID_ARGUMENT) && UNKNOWN.exec(error.message)) || [];
      if (name === undefined || tries >= MOST_TRIES || !(await exists(name))) throw error;
    }
    await sleep(PAUSE);
  }
}

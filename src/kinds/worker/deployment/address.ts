import { GONE_AFTER } from '../../../core/proof.js';
import { requireFact } from '../../../core/require-fact.js';
import type { WorkerEntry } from '../entry.js';
import type { Context, Worker } from '../types.js';
import { isSamePlace, keyOf, refOf, type Subject } from './subjects.js';

/**
 * A changed `hostPort` makes a worker look removed from one server and added to another. Retiring the "removed" one
 * would then retire the live one. The Worker Deployment's creation time tells whether the two are the same.
 */
function isSameDeployment(context: Context, entry: WorkerEntry, worker: Worker): boolean {
  const createdAt = (connection: string) =>
    requireFact(
      context.look({ type: 'deployment', ...refOf(worker), connection }),
      `Worker Deployment ${worker.deploymentName}`,
    )?.createdAt;
  const here = createdAt(worker.connection);
  if (here === undefined) return false;
  if (here === entry.createdAt) return true;
  const old = context.intent.connections.find(({ hostPort }) => hostPort === entry.server);
  if (old) return createdAt(old.name) === here;
  // With no creation time to compare, the best guess is that a connection which kept its name kept its server.
  return entry.assumed === true && entry.connection === worker.connection;
}

/** For a worker in Git, its ledger entries under earlier addresses, by key. */
export function formerEntries(context: Context, { id, worker }: Subject): [string, WorkerEntry][] {
  return Object.entries(context.ledger.workers).filter(
    ([key, entry]) =>
      key !== id &&
      isSamePlace(entry, worker) &&
      !isDeclared(context, entry) &&
      isSameDeployment(context, entry, worker),
  );
}

/** For a ledger entry that is not in Git, whether it is there after all, under a new address. */
export function hasMoved(context: Context, entry: WorkerEntry): boolean {
  return (
    !isDeclared(context, entry) &&
    context.intent.workers.some((worker) => isSamePlace(entry, worker) && isSameDeployment(context, entry, worker))
  );
}

/**
 * A worker in Git at another address that has the entry's names, and that Temporal has only just begun to lack there.
 * One NOT_FOUND does not show that the two addresses are different servers.
 */
export function missingNamesake(context: Context, entry: WorkerEntry): Worker | undefined {
  if (context.teardown || isDeclared(context, entry)) return undefined;
  return context.intent.workers.find((worker) => {
    if (!isSamePlace(entry, worker) || context.look({ type: 'deployment', ...refOf(worker) }).state !== 'absent')
      return false;
    const since = context.ledger.workers[keyOf(worker, context.intent)]?.missingSince ?? context.now;
    return context.now < since + GONE_AFTER;
  });
}

function isDeclared({ intent }: Context, entry: WorkerEntry): boolean {
  const names = intent.connections.filter(({ hostPort }) => hostPort === entry.server).map(({ name }) => name);
  return intent.workers.some((worker) => isSamePlace(entry, worker) && names.includes(worker.connection));
}

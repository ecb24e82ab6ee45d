import { isNamed } from '../../../core/cloud.js';
import { formatTime } from '../../../core/duration.js';
import type { Blocker } from '../../../core/neighbours.js';
import { checkProof } from '../../../core/proof.js';
import { count } from '../../../core/words.js';
import type { NamespaceEntry } from '../entry.js';
import { describeWork } from '../summary.js';
import { type Context, type Item, type Live, type Proof, showsIdle } from '../types.js';
import { entryOf, isNamesake } from './entry.js';
import { connectionOf, lookUp } from './lookup.js';

/** Delays a delete while anything in Git may mean the same namespace, even through another address of its server. */
export function stillNeeded(context: Context, entry: NamespaceEntry, live: Live): Item | undefined {
  if (context.teardown) return undefined;
  const { intent } = context;
  const mayBeSame = (other: NamespaceEntry) => {
    const lookup = lookUp(context, other);
    return lookup.state === 'live' ? lookup.live.id === live.id : lookup.state !== 'missing';
  };
  const resident = context.residents().find(({ connection, namespace }) => {
    if (!isNamed(entry, namespace)) return false;
    const through = intent.connections.find(({ name }) => name === connection);
    return entry.backend === 'cloud' || mayBeSame({ ...entry, connection: through });
  });
  const namesake = intent.namespaces.find(
    (other) =>
      other.manager === 'temporal-gitops' &&
      other.absentId === undefined &&
      isNamesake(other, entry) &&
      mayBeSame(entryOf(other, intent)),
  );
  if (!resident && !namesake) return undefined;
  const why = resident ? `${resident.label} still uses it` : 'Git may still declare it, at another address';
  return { reason: 'namespace-in-use', message: `Namespace ${entry.name} is not deleted while ${why}.` };
}

/** Delays a delete while a worker that has just left Git still serves in the namespace, so that a mistake can be reverted. */
export function stillServing(context: Context, entry: NamespaceEntry, live: Live): Item | undefined {
  if (entry.deleteRunningWorkflows) return undefined;
  for (const leaver of context.leavers()) {
    const until = leaver.temporalNamespace === live.fullName ? leaver.inUseUntil() : undefined;
    if (until === undefined) continue;
    const message = `Namespace ${entry.name} is not deleted before ${formatTime(until)}, because ${leaver.label} has only just left Git and still serves in it.`;
    return { reason: 'namespace-in-use', message, until };
  }
  return undefined;
}

/**
 * Delays a delete for the blockers that this package will delete or move, and for those that the server would delete too. A delete
 * that only someone else's endpoint blocks is sent: the server refuses it, which fails the sync, so the leak is seen.
 * `controllerStep`, which must come before the delete, waits for every blocker, and is returned if there is none.
 */
export function stillBlocked(
  { name }: NamespaceEntry,
  blockers: readonly Blocker[],
  controllerStep: Item | undefined,
): Item | undefined {
  if (!blockers.some(({ fate, isWaivable }) => controllerStep || isWaivable || fate === 'goes' || fate === 'moves'))
    return controllerStep;
  return { reason: 'namespace-delay', message: `Namespace ${name} is deleted once nothing blocks that.` };
}

// The reads that the delete of a namespace rests on.

function busy(name: string, why: string): Item {
  return { reason: 'namespace-busy', message: `Namespace ${name} is not deleted ${why}` };
}

/**
 * Nothing runs in it, no other package's workers poll it, and it has no Schedules but the `idled` ones that leave with it.
 * Empty if that is waived, or if no connection leads to it.
 */
export function idleNamespace(context: Context, entry: NamespaceEntry, live: Live, idled: number): Proof {
  const connection = connectionOf(context, entry);
  if (entry.deleteRunningWorkflows || connection === undefined) return [];
  const scope = { connection, namespace: live.fullName };
  const has = (what: string) => busy(entry.name, `while it has ${what}.`);
  const noWork: Proof = [
    showsIdle({ type: 'namespace-work', ...scope }, 'its running workflows', (work) =>
      work.runningWorkflows > 0 || work.schedules > idled ? has(describeWork(work)) : undefined,
    ),
    showsIdle({ type: 'namespace-activities', ...scope }, 'its standalone activities', (running) =>
      running > 0 ? has(count(running, 'running standalone activity', 'running standalone activities')) : undefined,
    ),
  ];
  return checkProof(noWork, context.look, context.now) ? noWork : [...noWork, ...context.noOthersIn(scope, has)];
}

/** Whatever cannot be read or found makes the namespace busy. That is a wait, and no failure. */
export function whyBusy({ look, now }: Context, { name }: NamespaceEntry, proof: Proof): Item | undefined {
  const doubt = proof.length > 0 ? checkProof(proof, look, now) : undefined;
  if (doubt?.kind === 'unreadable')
    return busy(name, `until ${doubt.what} can be counted: ${doubt.error ?? 'not read yet'}`);
  return doubt?.kind === 'missing' ? busy(name, `yet. ${doubt.item.message}`) : doubt?.item;
}

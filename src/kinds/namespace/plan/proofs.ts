import { checkProof } from '../../../core/proof.js';
import { count } from '../../../core/words.js';
import type { NamespaceEntry } from '../entry.js';
import { describeWork } from '../summary.js';
import { type Context, type Item, type Live, type Proof, showsIdle } from '../types.js';
import { connectionOf } from './lookup.js';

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
      running > 0 ? has(count(running, 'running standalone activity').replace(/ys$/, 'ies')) : undefined,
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

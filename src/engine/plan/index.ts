import type { Circumstances, Context } from '../../core/context.js';
import { type Fact, type Observed, type Read, readKey } from '../../core/facts.js';
import type { Intent } from '../../core/intent.js';
import type { Item } from '../../core/item.js';
import type { Ledger } from '../../core/ledger.js';
import type { Plan } from '../../core/plan.js';
import { planNamespaces } from '../../kinds/namespace/plan/index.js';
import { planWorker } from '../../kinds/worker/plan/index.js';
import type { Emergency } from '../../kinds/worker/plan/rollout/emergency.js';
import { type Subject, serverOf, subjectsOf } from '../../kinds/worker/plan/subjects.js';
import { isDeclaredNamespace, unknownNamespace } from '../../kinds/worker/plan/unknown-namespace.js';

export interface PlanOptions extends Partial<Circumstances> {
  /** Plans one worker, by its id, or with `NAMESPACES` only the namespaces. */
  readonly only?: string | undefined;
  /** Takes the place of Git's routing for the workers that are planned. */
  readonly emergency?: Emergency | undefined;
}

export const NAMESPACES = 'namespaces';

/**
 * Decides what to do. It is pure: a fact that it lacks is listed in `reads` but missing from `observed`, and the caller
 * fetches it and plans again. Unless `options` say otherwise there is no cluster, and removals are acted on.
 */
export function plan(intent: Intent, observed: Observed, ledger: Ledger, now: number, options: PlanOptions = {}): Plan {
  const { only, emergency } = options;
  const { context, reads } = contextOf(intent, observed, ledger, now, options);
  const workers =
    only === NAMESPACES ? [] : subjectsOf(context, only).map((subject) => planWorker(context, subject, emergency));
  const namespaces = only === undefined || only === NAMESPACES ? planNamespaces(context) : [];
  const notes = only === undefined ? orphanListFailures(context) : [];
  return { subjects: [...workers, ...namespaces], notes, reads: [...reads.values()] };
}

interface Roster extends Pick<Plan, 'notes' | 'reads'> {
  readonly workers: readonly Subject[];
}

/** The workers that `plan` would decide on, so that each can be planned without waiting for the others' reads. */
export function roster(intent: Intent, observed: Observed, ledger: Ledger, now: number, options: PlanOptions): Roster {
  const { context, reads } = contextOf(intent, observed, ledger, now, options);
  return { workers: subjectsOf(context), notes: orphanListFailures(context), reads: [...reads.values()] };
}

function contextOf(intent: Intent, observed: Observed, ledger: Ledger, now: number, options: PlanOptions) {
  const { cluster = false, teardown = false, removals = true, hasFailed = () => false } = options;
  const reads = new Map<string, Read>();
  const look = (read: Read): Fact<unknown> => {
    const key = readKey(read);
    reads.set(key, read);
    return observed.get(key) ?? { state: 'unread' };
  };
  const context: Context = {
    intent,
    ledger,
    now,
    cluster,
    teardown,
    hasFailed,
    removals: removals || teardown,
    look: look as Context['look'],
  };
  return { context, reads };
}

function orphanListFailures({ intent, teardown, look }: Context): Item[] {
  return (teardown ? [] : intent.orphans).flatMap(({ connection, temporalNamespace: namespace }): Item[] => {
    const listed = look({ type: 'deployments', connection, namespace });
    if (listed.state === 'failed')
      return [
        { reason: 'unreadable', message: `Could not list the Worker Deployments of ${namespace}: ${listed.error}` },
      ];
    if (listed.state !== 'absent' || isDeclaredNamespace(intent, namespace)) return [];
    return [unknownNamespace(namespace, serverOf(intent, connection))];
  });
}

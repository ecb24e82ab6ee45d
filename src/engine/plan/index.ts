import type { Circumstances, Context } from '../../core/context.js';
import type { Fact, Observed, Read } from '../../core/facts.js';
import { readKey } from '../../core/facts.js';
import type { Intent } from '../../core/intent.js';
import type { Ledger } from '../../core/ledger.js';
import type { Plan, SubjectPlan } from '../../core/plan.js';
import type { Kind } from '../../kinds/kind.js';
import { KINDS } from '../../kinds/registry.js';
import type { KindRow } from './rows.js';
import { findRow, isLeaving, pairRows } from './rows.js';
import { stagesOf } from './stages.js';

export interface PlanOptions extends Partial<Circumstances> {
  /** Plans one row, by its id, or all the rows of one kind, by its name. */
  readonly only?: string | undefined;
}

/** All that the planner goes by. */
export interface Inputs {
  readonly intent: Intent;
  readonly observed: Observed;
  readonly ledger: Ledger;
  readonly now: number;
  readonly options: PlanOptions;
}

/**
 * Decides what to do. It is pure: a fact that it lacks is listed in `reads` but missing from `observed`, and the caller
 * fetches it and plans again. Unless `options` say otherwise there is no cluster, and removals are acted on.
 */
export function plan(intent: Intent, observed: Observed, ledger: Ledger, now: number, options: PlanOptions = {}): Plan {
  const { only } = options;
  const { context, reads } = openContext({ intent, observed, ledger, now, options });
  const subjects = KINDS.flatMap((kind) => {
    if (only !== undefined && only !== kind.name) return planKey(context, context, kind, only) ?? [];
    const all = planKind(context, kind);
    return all.map((one) => (one.deleteAt !== undefined && kind.limit?.(context, one, all)) || one);
  });
  const notes = only === undefined ? KINDS.flatMap((kind) => kind.discover?.(context).notes ?? []) : [];
  return { subjects, notes, reads: reads() };
}

/** Plans one row. `ownReads` are those that its own decisions rest on; the others only count towards its kind's limit. */
export function planRow(inputs: Inputs, { kind, key }: KindRow) {
  const [own, others] = [openContext(inputs), openContext(inputs)];
  const subject = planKey(own.context, others.context, kind, key);
  const ownReads = own.reads();
  return { subject, ownReads, reads: [...ownReads, ...others.reads()] };
}

/** The rows that `plan` would decide on, in the stages of a pass, so that each is planned without waiting for the others. */
export function listRows(inputs: Inputs) {
  const { context, reads } = openContext(inputs);
  // An emergency is about one row in Git, and does not wait for a server's lists.
  const found = KINDS.map((kind) => (context.emergency ? undefined : kind.discover?.(context)));
  const rows = KINDS.flatMap((kind, index) => pairRows(context, kind, found[index]?.keys));
  return { rows, stages: stagesOf(context, rows), notes: found.flatMap((one) => one?.notes ?? []), reads: reads() };
}

function planKind(context: Context, kind: Kind): SubjectPlan[] {
  return pairRows(context, kind, kind.discover?.(context).keys).flatMap((row) => kind.plan(context, row) ?? []);
}

function planKey(context: Context, forLimit: Context, kind: Kind, key: string): SubjectPlan | undefined {
  const row = findRow(context, kind, key);
  const subject = row && kind.plan(context, row);
  if (subject?.deleteAt === undefined || !kind.limit) return subject;
  return kind.limit(forLimit, subject, planKind(forLimit, kind));
}

function openContext({ intent, observed, ledger, now, options }: Inputs) {
  const { cluster = false, teardown = false, removals = true, writing = false, hasFailed = () => false } = options;
  const reads = new Map<string, Read>();
  const look = (read: Read): Fact<unknown> => {
    const key = readKey(read);
    reads.set(key, read);
    return observed.get(key) ?? { state: 'unread' };
  };
  const leavers = (kind: Kind) =>
    pairRows(context, kind).flatMap((row) => (isLeaving(context, row) && kind.asLeaver?.(context, row)) || []);
  const context: Context = {
    intent,
    ledger,
    now,
    cluster,
    teardown,
    writing,
    hasFailed,
    emergency: options.emergency,
    removals: removals || teardown,
    look: look as Context['look'],
    leavers: () => KINDS.filter((kind) => kind.asLeaver).flatMap(leavers),
  };
  return { context, reads: () => [...reads.values()] };
}

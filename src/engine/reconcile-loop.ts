import { formatTime, SECOND } from '../core/duration.js';
import { type Observed, readKey } from '../core/facts.js';
import { messageOf } from '../core/problem.js';
import { checkProof, type Doubt } from '../core/proof.js';
import type { Kind, NextStep, Proof, SubjectPlan } from '../kinds/index.js';
import { REASONS } from '../kinds/reasons.js';
import { type Moment, moment } from './observer.js';
import type { planRow } from './plan/by-row.js';
import type { Tools } from './tools.js';
import { rulesOf, writeTo } from './world.js';

/** How old the facts behind a loop's first write may be. Later ones are all read after the write before. */
const FRESH = SECOND;
/** The planner's ledger entries settle at once. This only bounds the damage if one did not. */
const MOST_IDLE_EDITS = 4;

/** The work on one row. */
export interface ReconcileLoop {
  readonly kind: Kind;
  /** Nothing read before this is used. */
  readonly since: Moment;
  plan(observed: Observed, writing: boolean): ReturnType<typeof planRow>;
  nextStep(subject: SubjectPlan): NextStep | undefined;
  /** Runs its writes, after those of the kind's other rows where they must not overlap. */
  inTurn(write: () => Promise<void>): Promise<void>;
  /** Takes each settled plan, so that the report has the latest even if the pass is cut short. */
  show(subject: SubjectPlan | undefined): void;
}

/** Plans, makes one write, and reads again, until nothing is left that may be done now. */
export async function reconcile(shared: Tools, loop: ReconcileLoop): Promise<void> {
  const tools = { ...shared, observer: shared.observer.forRow() };
  const { step, edits } = await decide(tools, loop);
  if (!step && edits.length === 0) return;
  const tolerated = loop.kind.pass?.writesInTurn ? 0 : FRESH;
  await tools.writeLock.holding((locked) =>
    loop.inTurn(() => writeAll(tools, loop, Math.max(loop.since, locked, moment() - tolerated))),
  );
}

/** What to write next. With `fresh`, all that the write rests on is read at or after that moment. */
async function decide({ options, observer, ledgerCache, attempts }: Tools, loop: ReconcileLoop, fresh?: Moment) {
  const { subject, step } = await observer.settle(
    (observed) => {
      const planned = loop.plan(observed, fresh !== undefined);
      const subject = planned.subject && attempts.review(planned.subject);
      return { ...planned, subject, step: subject && loop.nextStep(subject) };
    },
    ({ subject, step, reads }) => {
      if (fresh === undefined) return () => loop.since;
      const proving = [step?.item, ...(subject?.edits ?? [])]
        .flatMap((one) => one?.proof ?? [])
        .map(({ read }) => read);
      const repeated = reads.filter((read) => rulesOf(read).isRepeated?.(step, read) ?? true);
      const keys = new Set([...proving, ...repeated].map(readKey));
      return (read) => (keys.has(readKey(read)) ? fresh : loop.since);
    },
  );
  options.signal.throwIfAborted();
  loop.show(subject);
  return { step, edits: options.intent.dryRun ? [] : ledgerCache.changes(subject?.edits ?? []) };
}

async function writeAll(tools: Tools, loop: ReconcileLoop, start: Moment): Promise<void> {
  let fresh = start;
  let idleEdits = 0;
  /** Whether nobody else has written since the plan's facts were read. */
  const mayWrite = async () => {
    const since = await tools.writeLock.confirm();
    const isFresh = since <= fresh;
    fresh = Math.max(fresh, since);
    return isFresh;
  };
  for (;;) {
    const { step, edits } = await decide(tools, loop, fresh);
    if (!step && (edits.length === 0 || idleEdits++ >= MOST_IDLE_EDITS)) return;
    if (edits.length > 0) {
      if (!(await mayWrite())) continue;
      await tools.ledgerCache.record(edits.filter(({ proof }) => !proof || !freshDoubt(tools, proof, fresh)));
    }
    if (step && (await mayWrite())) {
      await perform(tools, loop.kind, step, fresh);
      fresh = moment();
      idleEdits = 0;
    }
  }
}

/** Checks a proof against the reads made since `fresh`, and no others. */
function freshDoubt({ observer, options }: Tools, proof: Proof, fresh: Moment): Doubt | undefined {
  return checkProof(proof, (read) => observer.factSince(read, fresh), options.clock.now());
}

async function perform(tools: Tools, kind: Kind, { subject, item, action }: NextStep, fresh: Moment): Promise<void> {
  const { options, attempts, observer, record } = tools;
  const failure =
    'destructive' in action && freshDoubt(tools, item.proof ?? [], fresh)
      ? new Error('It was not sent, because the latest reads do not show that it is safe.')
      : await writeTo(options.world, kind, action).catch((error: unknown) => error ?? 'unknown error');
  if (failure === undefined && item.removes) observer.noteDeleted(item.removes);
  attempts.note(action, failure);
  record({
    time: formatTime(options.clock.now()),
    action: action.type,
    reason: item.reason,
    verdict: REASONS[item.reason].verdict,
    ...kind.report.placeOf(subject.summary, item),
    message: item.message,
    ...kind.report.evidenceOf?.(subject.summary, action.type),
    error: failure === undefined ? undefined : messageOf(failure),
  });
}

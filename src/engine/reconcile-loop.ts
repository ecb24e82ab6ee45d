import type { Action } from '../core/action.js';
import { formatTime, SECOND } from '../core/duration.js';
import { type Observed, type Read, readKey } from '../core/facts.js';
import { concernOf, type Item, REASONS } from '../core/item.js';
import type { Plan, SubjectPlan } from '../core/plan.js';
import { messageOf } from '../core/problem.js';
import { checkProof, type Doubt, isDestructive, type Proof } from '../core/proof.js';
import type { ActionRecord } from '../core/report.js';
import type { Attempts } from './attempts.js';
import type { LedgerCache } from './ledger-cache.js';
import { type Moment, moment, type Observer } from './observer.js';
import type { PassOptions } from './options.js';
import { write } from './write.js';
import type { WriteLock } from './write-lock.js';

/** How old the facts behind a lane's first write may be. Later ones are all read after the write before. */
const FRESH = SECOND;
/** The planner's ledger entries settle at once. This only bounds the damage if one did not. */
const MOST_IDLE_EDITS = 4;

/** What the lanes of a pass share. */
export interface Tools {
  readonly options: PassOptions;
  readonly observer: Observer;
  readonly books: LedgerCache;
  readonly turn: WriteLock;
  readonly attempts: Attempts;
  record(action: ActionRecord): void;
}

/** One worker, or all the namespaces: a run of writes that must not overlap. */
export interface Lane {
  /** Nothing read before this is used. */
  readonly since: Moment;
  plan(observed: Observed): Plan;
  allows(item: Item, subject: SubjectPlan): boolean;
  /** Takes each settled plan, so that the report has the latest even if the pass is cut short. */
  show(subjects: readonly SubjectPlan[]): void;
}

interface Step {
  readonly subject: SubjectPlan;
  readonly item: Item;
  readonly action: Action;
}

/** Plans, makes one write, and reads again, until nothing is left that may be done now. */
export async function reconcile(tools: Tools, lane: Lane): Promise<void> {
  const { options, observer, books, turn, attempts } = tools;
  let fresh = lane.since;
  let entered = false;
  let idleEdits = 0;
  let deleted = false;
  const decide = (observed: Observed) => {
    const plan = lane.plan(observed);
    const subjects = plan.subjects.map((subject) => attempts.review(subject));
    return { reads: plan.reads, subjects, step: nextStep(subjects, lane) };
  };
  /** Whether nobody else has written since the plan's facts were read. */
  const mayWrite = async () => {
    const since = await turn.confirm();
    const isFresh = since <= fresh;
    fresh = Math.max(fresh, since);
    return isFresh;
  };
  try {
    for (;;) {
      const { subjects, step } = await observer.settle(decide, (plan) => {
        // The server can put off a describe that follows a write for a second, and only another write needs one.
        const done = deleted && !plan.step && !plan.reads.some(({ type }) => type === 'copies');
        const proofs = [plan.step?.item, ...plan.subjects.flatMap(({ edits }) => edits)].flatMap(
          (one) => one?.proof ?? [],
        );
        const proving = new Set(proofs.map(({ read }) => readKey(read)));
        return (read) => (proving.has(readKey(read)) || (!done && bearsOn(plan.step, read)) ? fresh : lane.since);
      });
      options.signal.throwIfAborted();
      lane.show(subjects);
      const edits = options.intent.dryRun ? [] : books.changes(subjects.flatMap((subject) => subject.edits));
      if (!step && (edits.length === 0 || idleEdits++ >= MOST_IDLE_EDITS)) return;
      if (!entered) {
        entered = true;
        fresh = Math.max(fresh, await turn.enter(), moment() - FRESH);
        continue;
      }
      if (edits.length > 0) {
        if (!(await mayWrite())) continue;
        await books.record(edits.filter(({ proof }) => !proof || !doubtAbout(tools, proof, fresh)));
      }
      if (step) {
        if (!(await mayWrite())) continue;
        const { action } = step;
        const gone = (await perform(tools, step, fresh)) && action.type === 'delete-version';
        if (gone) observer.dropVersion(action);
        deleted = gone;
        fresh = moment();
        idleEdits = 0;
      }
    }
  } finally {
    if (entered) await turn.leave();
  }
}

/** Checks a proof against the reads made since `fresh`, and no others. */
function doubtAbout({ observer, options }: Tools, proof: Proof, fresh: Moment): Doubt | undefined {
  return checkProof(proof, (read) => observer.factSince(read, fresh), options.clock.now());
}

function nextStep(subjects: readonly SubjectPlan[], lane: Lane): Step | undefined {
  for (const subject of subjects) {
    const item = subject.items.find((item) => item.action && lane.allows(item, subject));
    if (item?.action) return { subject, item, action: item.action };
  }
  return undefined;
}

/** Whether a read outside the step's proof must be repeated before it. Those about other versions cannot make it unsafe. */
function bearsOn(step: Step | undefined, read: Read): boolean {
  switch (read.type) {
    case 'deployments':
    case 'drainage':
    case 'clock':
    case 'server-version':
    case 'schedules':
    case 'nexus-endpoints':
      return false;
    case 'queue':
    case 'unpinned':
    case 'workflow':
      return step !== undefined;
    case 'version':
    case 'pinned': {
      if (step?.subject.type !== 'worker') return false;
      const { buildId } = step.item;
      if (concernOf(step.item) !== 'rollout') return buildId === undefined || buildId === read.buildId;
      return [buildId, step.subject.summary.current].includes(read.buildId);
    }
    default:
      return true;
  }
}

/** Says whether the write went through. */
async function perform(tools: Tools, { subject, item, action }: Step, fresh: Moment): Promise<boolean> {
  const { options, attempts, observer, record } = tools;
  const failure =
    isDestructive(action) && doubtAbout(tools, item.proof ?? [], fresh)
      ? new Error('It was not sent, because the latest reads do not show that it is safe.')
      : await write(options, action).catch((error: unknown) => error ?? 'unknown error');
  if (failure === undefined && item.removes) observer.noteDeleted(item.removes);
  attempts.note(action, failure);
  record({
    time: formatTime(options.clock.now()),
    action: action.type,
    reason: item.reason,
    verdict: REASONS[item.reason].verdict,
    worker: subject.type === 'worker' ? subject.summary.key : undefined,
    temporalNamespace: subject.type === 'worker' ? subject.summary.temporalNamespace : subject.summary.name,
    buildId: item.buildId,
    message: item.message,
    error: failure === undefined ? undefined : messageOf(failure),
  });
  return failure === undefined;
}

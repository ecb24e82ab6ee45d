// Which buttons apply to a worker, and what each would do.
import type { ActionName } from '../core/job-contract.js';
import type { Worker } from './records.js';
import { nameOf, rampOf } from './standing.js';

/** One way to run an offer. */
export interface Choice {
  readonly label?: string;
  /** What it will do, in whole sentences. */
  readonly will: string;
  readonly action: ActionName;
  readonly parameters?: Readonly<Record<string, string>>;
}

export interface Offer {
  readonly label: string;
  /** `main` is what the worker waits for. */
  readonly look?: 'main' | 'danger' | undefined;
  /** The first is chosen until the person picks another. */
  readonly choices: readonly Choice[];
}

export function offersFor(worker: Worker): Offer[] {
  if (worker.origin !== 'git' || worker.versions === undefined) return [];
  return [...(worker.hold ? [release(worker, worker.hold.buildId)] : steering(worker)), ...rollback(worker)];
}

function steering(worker: Worker): Offer[] {
  const { target, current, move, probation, steering, items } = worker;
  const has = (...reasons: readonly string[]) => items.some(({ reason }) => reasons.includes(reason));
  if (target === undefined || !steering || steering.isRejected || has('rollout-held')) return [];
  const parameters = { build: target };
  const offer = (label: string, action: ActionName, will: string, look?: Offer['look']): Offer => ({
    label,
    look,
    choices: [{ will, action, parameters }],
  });
  const share = rampOf(worker);
  const isPaused = steering.pausedBy !== undefined;
  const needsPerson = !isPaused && has('awaiting-approval');
  const stays = move ? `${target} stays at ${share ?? 0}% of new work` : `The bake of ${target} does not end`;
  const before = move ? current : probation?.previous;
  const back = before === undefined ? 'gets no new work' : `${before} takes all new work again`;
  const pause = isPaused
    ? offer('Resume', 'temporal-resume', `${target} goes on from where it was paused.`, 'main')
    : offer('Pause', 'temporal-pause', `${stays} until someone resumes it. It is still backed out if it goes bad.`);
  const abort = `${target} is rejected, and ${back}. Workflows that are pinned to ${target} stay on it. Only a commit tries it again.`;
  const aborts = move?.kind === 'rollback' ? [] : [offer('Abort', 'temporal-abort', abort, 'danger')];
  // A Current that only waits for its group has no bake to end or to pause.
  if (!move && probation?.until === undefined) return aborts;
  const offers = [pause, ...aborts];
  if (!move) return [offer('Promote', 'temporal-promote', `The bake of ${target} ends now.`), ...offers];
  if (share === undefined) return offers;

  const next = move.steps.find(({ rampPercentage }) => rampPercentage > share);
  const tests = 'A check that is still running, or the rest of its group, may make it wait.';
  const caveat = move.check || move.group ? ` ${tests}` : '';
  const all = `${target} becomes Current, and takes all new work.${caveat}`;
  const step = next ? `${target} goes from ${share}% to ${next.rampPercentage}% of new work.${caveat}` : all;
  const choices: Choice[] = [
    {
      label: 'To the next step',
      will: step,
      action: 'temporal-promote',
      parameters: { ...parameters, from: `${share}` },
    },
  ];
  if (next) choices.push({ label: 'Past all its steps', will: all, action: 'temporal-promote-full', parameters });
  return [{ label: 'Promote', look: needsPerson ? 'main' : undefined, choices }, ...offers];
}

const BACKED_OUT: readonly string[] = ['rejected', 'group-rejected', 'target-down'];

/** As with the command, a ramp is the first thing to undo. */
function rollback({ earlier = [], current, target, ramp, move, items, pods }: Worker): Offer[] {
  const isBackedOut =
    target !== current && items.some((item) => item.buildId === target && BACKED_OUT.includes(item.reason));
  const undoesRamp = ramp && move?.kind !== 'rollback' && current !== undefined && earlier.length > 0;
  const caution = isBackedOut || undoesRamp ? `Go back this far only if ${current} is bad too. ` : '';
  const when = pods ? 'as soon as its pods are ready' : 'but only if its workers are running';
  const choice = (to: string, what: string): Choice => ({
    label: `To ${to}`,
    will: `${what} Git moves no traffic until someone releases that hold.`,
    action: 'temporal-rollback',
    parameters: { to },
  });
  const choices = [
    ...(undoesRamp
      ? [choice(current, `${nameOf(ramp.buildId)} loses its ramp, and ${current} takes all new work.`)]
      : []),
    ...earlier.map((to) => choice(to, `${caution}${to} takes all new work in place of ${nameOf(current)}, ${when}.`)),
  ];
  return choices.length > 0 ? [{ label: 'Roll back', look: 'danger', choices }] : [];
}

function release({ target }: Worker, held: string): Offer {
  const will = 'The hold ends, and Git routes the traffic again.';
  if (target === held)
    return {
      label: 'Release',
      look: 'main',
      choices: [{ will: `${will} It stays on ${held}.`, action: 'temporal-release' }],
    };
  const named = target ?? 'the build in Git';
  return {
    label: 'Release',
    choices: [
      {
        label: 'If Git has the fix',
        will: `${will} ${named} then rolls out. Nothing happens if it has been rolled back from or rejected.`,
        action: 'temporal-release',
      },
      {
        label: 'Even without a fix (--force)',
        will: `${will} ${named} then gets traffic again, even if it was rolled back from. A rejected build stays rejected.`,
        action: 'temporal-release-force',
      },
    ],
  };
}

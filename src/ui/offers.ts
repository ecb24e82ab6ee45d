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
  const back = `${nameOf(move ? current : probation?.previous)} takes all new work again`;
  const offers = [
    isPaused
      ? offer('Resume', 'temporal-resume', `${target} goes on from where it was paused.`, 'main')
      : offer('Pause', 'temporal-pause', `${stays} until someone resumes it. It is still backed out if it goes bad.`),
  ];
  if (move?.kind !== 'rollback') {
    const will = `${target} is rejected, and ${back}. Workflows that are pinned to ${target} stay on it. Only a commit tries it again.`;
    offers.push(offer('Abort', 'temporal-abort', will, 'danger'));
  }
  if (!move)
    return [offer('Promote', 'temporal-promote', `The bake ends now, and ${target} is no longer judged.`), ...offers];
  if (share === undefined) return offers;

  const next = move.steps.find(({ rampPercentage }) => rampPercentage > share);
  const tests = 'A check that is still running, or the rest of its group, may make it wait.';
  const caveat = move.check || move.group ? ` ${tests}` : '';
  const all = `${target} becomes Current, and takes all new work.${caveat}`;
  const step = next ? `${target} goes from ${share}% to ${next.rampPercentage}% of new work.${caveat}` : all;
  const choices: Choice[] = [{ label: 'To the next step', will: step, action: 'temporal-promote', parameters }];
  if (next) choices.push({ label: 'Past all its steps', will: all, action: 'temporal-promote-full', parameters });
  return [{ label: 'Promote', look: needsPerson ? 'main' : undefined, choices }, ...offers];
}

function rollback({ earlier = [], current, target, steering }: Worker): Offer[] {
  const isSafeAlready = steering?.isRejected && target !== current;
  const caution = isSafeAlready ? `${target} is backed out by itself, so do this only if ${current} is bad too. ` : '';
  const choices = earlier.map((to): Choice => {
    const will = `${caution}${to} takes all new work in place of ${nameOf(current)}, as soon as its workers are ready. Git moves no traffic until someone releases that hold.`;
    return { label: `To ${to}`, will, action: 'temporal-rollback', parameters: { to } };
  });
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

import type { Reason } from './reason.js';

export const PASS_REASONS = {
  'not-seen': {
    aboutInputs: true,
    verdict: 'keep',
    concern: 'setup',
    meaning: 'The plan had no ledger or no cluster, and says what it could not see.',
  },
  superseded: {
    partial: true,
    verdict: 'wait',
    concern: 'setup',
    meaning: 'The intent changed while a Job ran, so the Job stopped. The next one follows the new one.',
  },
  interrupted: {
    cutShort: true,
    verdict: 'fail',
    concern: 'setup',
    meaning: 'The run was stopped, or lost its Lease or its ledger. The next run carries on.',
  },
  'not-started': {
    verdict: 'fail',
    concern: 'setup',
    meaning:
      'A Job could not start its work, for example because the ledger is damaged or its image is too old for the intent.',
    todo: 'Do what the message says.',
  },
  'out-of-time': {
    verdict: 'fail',
    concern: 'setup',
    meaning: 'A hook reached `hookTimeout` with a write still to make.',
    todo: 'Sync again, which carries on from there, or raise `hookTimeout`.',
  },
  'awaiting-watcher': {
    verdict: 'wait',
    concern: 'deploy',
    meaning: 'A write waits for the watcher to start, so that its effect is judged from the first second.',
  },
  'awaiting-sweep': {
    verdict: 'wait',
    concern: 'deploy',
    meaning:
      'The watcher cannot start, so the sync hook leaves a write to the next sweep, which stays to judge its effect.',
    todo: 'See `no-watcher`. To go on at once, run a sweep or `apply --wait`.',
  },
  'no-watcher': {
    verdict: 'keep',
    level: 'warning',
    concern: 'deploy',
    meaning: 'The watcher could not be started, so the sweeps do its work, and nothing is watched until one runs.',
    todo: 'Fix the cause that the message gives. Every sync and sweep tries again.',
  },
  'clock-skew': {
    verdict: 'keep',
    level: 'warning',
    concern: 'setup',
    meaning: 'Two clocks disagree. Each interval is measured on one clock, so none is cut short.',
    todo: 'Set the clock that is wrong.',
  },
  'notification-failed': {
    verdict: 'keep',
    level: 'warning',
    concern: 'setup',
    meaning: 'A webhook under `notifications` failed or did not answer, or its Secret has no URL. Its events are kept.',
    todo: 'Mend the Secret or the receiver. Every sync and sweep tries again.',
  },
  'write-failed': {
    verdict: 'fail',
    concern: 'setup',
    meaning: 'A write failed or was refused. The message has the server’s words.',
    todo: 'Fix what the server names. Every sync and sweep tries again.',
  },
  leftover: {
    verdict: 'keep',
    level: 'warning',
    concern: 'removal',
    meaning:
      'Something has this package’s marks from before its ledger was lost or restored, and neither Git nor the ledger has it. It is never removed.',
    todo: 'Delete it by hand. Or declare it until this installation holds it, and then take it out of Git.',
  },
  'leftover-undecided': {
    verdict: 'keep',
    concern: 'removal',
    meaning:
      'Another installation holds something that Git lacks, and nothing shows whether that one is gone. It becomes a `leftover` if the installation leaves a claim unanswered.',
    todo: 'If that installation is gone, treat it as a `leftover`. If it is live, give each its own `spec.identity`.',
  },
  'teardown-unfinished': {
    verdict: 'fail',
    concern: 'setup',
    meaning:
      'A teardown left something at `hookTimeout`, or was stopped. Sweeps change nothing until it is finished or called off.',
    todo: 'Run the teardown again, and see its other items. To call it off, deploy the package.',
  },
  'teardown-stands': {
    verdict: 'wait',
    level: 'warning',
    concern: 'setup',
    health: 'Degraded',
    meaning: 'A teardown has begun, and has not finished. A plan shows what a deploy would do, which calls it off.',
    todo: 'Finish the teardown, or deploy the package.',
  },
  'torn-down': {
    verdict: 'keep',
    concern: 'setup',
    health: 'Suspended',
    meaning: 'A teardown has finished. Sweeps change nothing until the package is deployed again.',
  },
} satisfies Record<string, Reason>;

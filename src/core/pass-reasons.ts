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
  'clock-skew': {
    inScan: 'server',
    verdict: 'keep',
    level: 'warning',
    concern: 'setup',
    meaning: 'Two clocks disagree. Each interval is measured on one clock, so none is cut short.',
    todo: 'Set the clock that is wrong.',
  },
  'write-failed': {
    verdict: 'fail',
    concern: 'setup',
    meaning: 'A write failed or was refused. The message has the server’s words.',
    todo: 'Fix what the server names. Every sync and sweep tries again.',
  },
  'teardown-unfinished': {
    verdict: 'fail',
    concern: 'setup',
    meaning: 'Something was still left at `hookTimeout`.',
    todo: 'See the other items. The teardown can be run again.',
  },
} satisfies Record<string, Reason>;

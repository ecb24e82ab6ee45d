import {
  ApplicationFailure,
  condition,
  continueAsNew,
  defineSignal,
  proxyActivities,
  setHandler,
  sleep,
  startChild,
  workflowInfo,
} from '@temporalio/workflow';
import type { Activities, Fault, Served } from './workflows.js';

declare const FAULT: Fault | undefined;

const { served, charge, holdUntil } = proxyActivities<Activities>({
  startToCloseTimeout: '10s',
  retry: { initialInterval: '1s', backoffCoefficient: 1 },
});

export type Step = 'nothing' | 'work' | 'order' | 'repeat' | 'hold' | 'nap' | 'sleep' | 'child' | 'continue' | 'finish';

/** Takes one step for each signal `step`. A build with the fault `changed` cannot replay a `fragile` run of another. */
export async function journey({ fragile = false, steps = [] as Step[], file = '' } = {}): Promise<Served> {
  setHandler(defineSignal<[Step]>('step'), (step) => void steps.push(step));
  if (fragile) await (FAULT === 'changed' ? sleep(1) : served());
  for (;;) {
    await condition(() => steps.length > 0);
    const step = steps.shift();
    if (step === 'finish') return served();
    if (step === 'continue') await continueAsNew();
    if (step === 'child')
      await startChild(journey, { workflowId: `${workflowInfo().workflowId}-child`, parentClosePolicy: 'ABANDON' });
    if (step === 'work' && FAULT === 'later-task') throw new Error('This step has a bug.');
    if (step === 'hold') await proxyActivities<Activities>({ startToCloseTimeout: '1h' }).holdUntil(file);
    // A timer of eight minutes is due within the next two sweeps, and one of an hour is not.
    if (step === 'nap' || step === 'sleep') void sleep(step === 'nap' ? '8m' : '1h');
    if (step === 'repeat') await continueAsNew({ steps: ['work'] });
    // A build with the fault `workflow` fails the run: at once for `work`, and a task later for `order`.
    if (step === 'order') await served();
    if ((step === 'work' || step === 'order') && FAULT === 'workflow')
      throw ApplicationFailure.nonRetryable('Cannot reach postgres://shop:hunter2@db', 'DatabaseError');
    if (step === 'work') await charge(false);
  }
}

/** Ends on the signal `finish`, and leaves behind an activity that runs until the file exists. */
export async function leaveActivity(file: string): Promise<void> {
  void holdUntil(file);
  await new Promise<void>((resolve) => setHandler(defineSignal('finish'), resolve));
}

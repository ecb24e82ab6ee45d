import {
  ApplicationFailure,
  condition,
  createNexusServiceClient,
  defineSignal,
  proxyActivities,
  setHandler,
  setWorkflowOptions,
  sleep,
  workflowInfo,
} from '@temporalio/workflow';
import { builds } from './nexus.js';

export * from './move-workflows.js';

export interface Served {
  /** The build of the worker that ran the workflow's last activity, or `unversioned`. */
  buildId: string;
  config: string | undefined;
}

export interface Activities {
  served(): Promise<Served>;
  env(name: string): Promise<string | undefined>;
  charge(outage: boolean, takes?: number): Promise<void>;
  holdUntil(file: string): Promise<void>;
}

/** What is wrong with a build's order workflows. test/README.md says what each does. */
export type Fault =
  | ('workflow' | 'first-task' | 'later-task' | 'changed' | 'unrepeatable' | 'lost-queue')
  | ('activity' | 'hang' | 'slow' | 'crash');

export interface Order {
  /** What a broken dependency does to this run, on any build. */
  outage?: 'workflow' | 'activity';
  /** How many milliseconds its activity takes on a good build. */
  takes?: number;
  /** Its activity's task queue, if that is not the workflow's. */
  queue?: string;
  /** Whether it stays open for good after its activity. */
  stays?: boolean;
}

/** Put ahead of the bundle by the worker. The server refuses a versioning behaviour from an unversioned one. */
declare const VERSIONED: boolean;
/** The worker's variable of that name, put ahead of the bundle too. */
declare const FAULT: Fault | undefined;

const { served, env } = proxyActivities<Activities>({
  startToCloseTimeout: '10s',
  retry: { initialInterval: '500ms', maximumInterval: '2s' },
});

export async function pinnedWait(): Promise<Served> {
  await new Promise<void>((resolve) => setHandler(defineSignal('finish'), resolve));
  return served();
}

export async function pinnedShort(milliseconds = 300): Promise<Served> {
  await sleep(milliseconds);
  return served();
}

export function pinnedNexusCall(endpoint: string): Promise<string> {
  const client = createNexusServiceClient({ endpoint, service: builds });
  return client.executeOperation('served', undefined, { scheduleToCloseTimeout: '90s' });
}

/** The timeout is long, so that an activity that hangs is never taken for one that fails. */
const activitiesOn = (taskQueue?: string) =>
  proxyActivities<Activities>({ taskQueue, startToCloseTimeout: '1h', retry: { initialInterval: '30s' } });

export async function pinnedOrder({ outage, takes = 250, queue, stays }: Order = {}): Promise<void> {
  if (FAULT === 'first-task') throw new Error('The first task has a bug.');
  if (FAULT === 'changed' || (FAULT === 'unrepeatable' && !workflowInfo().unsafe.isReplaying)) await sleep(1);
  await activitiesOn(FAULT === 'lost-queue' ? 'nobody-polls' : queue).charge(outage === 'activity', takes);
  if (FAULT === 'later-task') throw new Error('A later task has a bug.');
  if (FAULT === 'workflow' || outage === 'workflow') throw ApplicationFailure.create({ message: 'The order failed.' });
  if (stays) await condition(() => false);
}

/** Waits for good, at the cost of one task. */
export async function autoUpgradeIdle(): Promise<void> {
  if (FAULT === 'changed') await activitiesOn().charge(false);
  await sleep('1 day');
}

export const autoUpgradeOrder = (order?: Order) => pinnedOrder(order);
export const autoUpgradeWait = () => pinnedWait();
export const autoUpgradeShort = (milliseconds?: number) => pinnedShort(milliseconds);
if (VERSIONED) {
  setWorkflowOptions({ versioningBehavior: 'AUTO_UPGRADE' }, autoUpgradeOrder);
  setWorkflowOptions({ versioningBehavior: 'AUTO_UPGRADE' }, autoUpgradeIdle);
  setWorkflowOptions({ versioningBehavior: 'AUTO_UPGRADE' }, autoUpgradeWait);
  setWorkflowOptions({ versioningBehavior: 'AUTO_UPGRADE' }, autoUpgradeShort);
}

function verdict(variable: string) {
  return async (input?: { outcome?: string }) => {
    const outcome = input?.outcome ?? (await env(variable));
    if (outcome === 'fail') throw ApplicationFailure.nonRetryable(`${variable} was told to fail`);
    if (outcome === 'leak')
      throw ApplicationFailure.nonRetryable('Cannot reach postgres://shop:hunter2@db \u001b[2J', await env('TYPE'));
    if (outcome === 'hang') await condition(() => false);
    return input;
  };
}

export const gate = verdict('GATE');
export const check = verdict('CHECK');

import {
  ApplicationFailure,
  condition,
  defineSignal,
  proxyActivities,
  setHandler,
  setWorkflowOptions,
  sleep,
} from '@temporalio/workflow';

export interface Served {
  /** The build of the worker that ran the workflow's last activity, or `unversioned`. */
  buildId: string;
  config: string | undefined;
}

export interface Activities {
  served(): Promise<Served>;
  env(name: string): Promise<string | undefined>;
}

/** Put ahead of the bundle by the worker. The server refuses a versioning behaviour from an unversioned one. */
declare const VERSIONED: boolean;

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

export const autoUpgradeWait = () => pinnedWait();
export const autoUpgradeShort = (milliseconds?: number) => pinnedShort(milliseconds);
if (VERSIONED) {
  setWorkflowOptions({ versioningBehavior: 'AUTO_UPGRADE' }, autoUpgradeWait);
  setWorkflowOptions({ versioningBehavior: 'AUTO_UPGRADE' }, autoUpgradeShort);
}

function verdict(variable: string) {
  return async (input?: { outcome?: string }) => {
    const outcome = input?.outcome ?? (await env(variable));
    if (outcome === 'fail') throw ApplicationFailure.nonRetryable(`${variable} was told to fail`);
    if (outcome === 'hang') await condition(() => false);
    return input;
  };
}

export const gate = verdict('GATE');
export const check = verdict('CHECK');

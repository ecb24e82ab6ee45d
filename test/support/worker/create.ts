import { existsSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Context } from '@temporalio/activity';
import { loadClientConnectConfig } from '@temporalio/envconfig';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { serviceHandler } from 'nexus-rpc';
import type { Env } from '../process.js';
import { builds } from './nexus.js';
import type { Activities } from './workflows.js';

Runtime.install({
  logger: new DefaultLogger('ERROR'),
  // Some builds fail their tasks on purpose, and each failure would print a warning.
  telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' } } },
  shutdownSignals: [],
  workerHeartbeatInterval: process.env.HEARTBEATS ? '1s' : null,
});

/** Starts a real SDK worker, set up by the variables that the Temporal Worker Controller gives a Pod. */
export async function createWorker(
  env: Env,
  bundlePath: string,
): Promise<{ done: Promise<void>; stop(): Promise<void> }> {
  const { TEMPORAL_DEPLOYMENT_NAME: deploymentName, TEMPORAL_WORKER_BUILD_ID: buildId } = env;
  if (!env.TEMPORAL_ADDRESS) throw new Error('TEMPORAL_ADDRESS is not set');
  const version = deploymentName && buildId ? { deploymentName, buildId } : undefined;
  const { connectionOptions, namespace } = loadClientConnectConfig({
    disableFile: true,
    overrideEnvVars: env as Record<string, string>,
  });
  const connection = await NativeConnection.connect(connectionOptions);
  let warmUp: Promise<void> | undefined;
  const activities: Activities = {
    served: async () => ({
      buildId: version?.buildId ?? 'unversioned',
      config: env.CONFIG_FILE ? readFileSync(env.CONFIG_FILE, 'utf8') : env.CONFIG_VALUE,
    }),
    env: async (name) => env[name],
    holdUntil: async (file) => {
      while (!existsSync(file)) await sleep(200);
    },
    charge: async (outage, takes = 0) => {
      if (outage || env.FAULT === 'activity') throw new Error('The charge failed.');
      if (env.FAULT === 'crash') process.exit(1);
      if (env.FAULT === 'hang') await Context.current().cancelled;
      warmUp ??= sleep(Number(env.COLD_START ?? 0));
      await warmUp;
      await Context.current().sleep(env.FAULT === 'slow' ? 16 * takes : takes);
    },
  };
  const globals = `globalThis.VERSIONED=${Boolean(version)};globalThis.FAULT=${JSON.stringify(env.FAULT)};`;
  const worker = await Worker.create({
    connection,
    namespace,
    identity: `worker-${crypto.randomUUID()}`,
    taskQueue: env.TASK_QUEUE ?? deploymentName ?? 'default',
    workflowBundle: env.ACTIVITIES_ONLY ? undefined : { code: globals + readFileSync(bundlePath, 'utf8') },
    activities,
    // Only on request, because a Nexus poller adds a task queue to the worker's version.
    nexusServices: env.NEXUS ? [serviceHandler(builds, { served: async () => buildId ?? 'unversioned' })] : undefined,
    workerDeploymentOptions: version && { version, useWorkerVersioning: true, defaultVersioningBehavior: 'PINNED' },
    // No extra thread, and no deadlock detector to trip on a busy machine.
    debugMode: true,
    // No sticky queue, so no task waits for a worker that has gone.
    maxCachedWorkflows: 0,
    maxConcurrentWorkflowTaskPolls: 2,
    maxConcurrentActivityTaskPolls: 1,
    shutdownGraceTime: '1s',
  });
  const done = worker.run().finally(() => connection.close());
  return {
    done,
    stop() {
      if (worker.getState() === 'RUNNING') worker.shutdown();
      return done;
    },
  };
}

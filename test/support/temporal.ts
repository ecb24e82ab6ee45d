import { join } from 'node:path';
import { Connection } from '@temporalio/client';
import { TestNamespace } from './namespace.js';
import { tempDir } from './paths.js';
import { freePort, type Running, start, waitForServer } from './process.js';
import { program } from './programs.js';
import { waitUntil } from './wait.js';

export type { TestNamespace } from './namespace.js';
export { sleep, waitUntil } from './wait.js';

const quickTimers = {
  'matching.PollerHistoryTTL': '5s',
  // Well under the poller TTL, or a live worker would drop out of the list in mid-poll.
  'matching.longPollExpirationInterval': '2s',
  'matching.wv.VersionDrainageStatusVisibilityGracePeriod': '1s',
  'matching.wv.VersionDrainageStatusRefreshInterval': '1s',
  'system.namespaceCacheRefreshInterval': '500ms',
  // Each partition costs the server timers and polls, and the tests have hundreds of queues.
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
};

/** Spares the suite work that no test looks at. The benchmarks and the demo go without these. */
const lessWork = process.env.VITEST && {
  // These system workers would keep 40 polls open, and renew each every two seconds.
  'worker.taskQueueScannerEnabled': false,
  'worker.historyScannerEnabled': false,
  'system.enableParentClosePolicyWorker': false,
  // Each check of a version that is still draining makes two system workflows continue as new. The first comes after the grace period.
  'matching.wv.VersionDrainageStatusRefreshInterval': '10s',
};

/** For a file with no pollers. The server's own workers, four polls for each namespace, then renew once a minute. */
export const NO_POLLERS = { 'matching.longPollExpirationInterval': undefined };

export interface TestTemporal {
  /** `127.0.0.1:<port>`; it stays the same across restarts. */
  address: string;
  connection: Connection;
  /** Creates a namespace, with a new name unless given one, and waits until it is usable. */
  namespace(name?: string): Promise<TestNamespace>;
  /** Helpers for a namespace that something else created. */
  existing(name: string): TestNamespace;
  /** Ends the server. Its data stays, for `restart`. */
  stop(): Promise<void>;
  /** Starts it again, with any changes to its dynamic config. */
  restart(changes?: Record<string, unknown>): Promise<void>;
}

/** Starts a real Temporal dev server. A `dynamicConfig` value of `undefined` restores the server's own default. */
export async function startTemporal({ dynamicConfig = {} as Record<string, unknown> } = {}): Promise<TestTemporal> {
  const temporal = await program('temporal');
  const port = await freePort();
  const address = `127.0.0.1:${port}`;
  const home = tempDir();
  const args = [
    ...['server', 'start-dev', '--headless', '--ip', '127.0.0.1', '--port', `${port}`, '--log-level', 'error'],
    ...['--db-filename', join(home, 'temporal.db')],
    ...['--sqlite-pragma', 'journal_mode=WAL', '--sqlite-pragma', 'synchronous=OFF'],
  ];
  const configArgs = (changes: object) =>
    Object.entries({ ...quickTimers, ...lessWork, ...dynamicConfig, ...changes })
      .filter(([, value]) => value !== undefined)
      .flatMap(([key, value]) => ['--dynamic-config-value', `${key}=${JSON.stringify(value)}`]);
  const connection = Connection.lazy({
    address,
    channelArgs: { 'grpc.initial_reconnect_backoff_ms': 100, 'grpc.max_reconnect_backoff_ms': 500 },
  });
  const service = connection.workflowService;
  const pollers = new Set<() => void>();
  let server: Running | undefined;
  let count = 0;

  const usable = (namespace: string) =>
    connection.withDeadline(Date.now() + 5000, () => service.listWorkerDeployments({ namespace }));
  const existing = (name: string) => new TestNamespace(name, address, connection, pollers);

  async function stop() {
    for (const stopPoller of pollers) stopPoller();
    await server?.kill('SIGKILL');
  }

  async function restart(changes = {}) {
    await stop();
    server = start(temporal, [...args, ...configArgs(changes)], { env: { HOME: home, GOGC: '400' } });
    await waitForServer('Temporal', server, () => usable('default'));
  }

  async function namespace(name = `test-${++count}`) {
    await service.registerNamespace({
      namespace: name,
      workflowExecutionRetentionPeriod: { seconds: 86_400 as never },
    });
    await waitUntil(`namespace ${name}`, () => usable(name));
    return existing(name);
  }

  // The server picks its inner ports itself, and exits if one is taken before it binds.
  await restart().catch(() => restart());
  return { address, connection, namespace, existing, stop, restart };
}

import assert from 'node:assert/strict';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { root } from '../test/support/paths.js';
import { sleep, type TestTemporal, waitUntil } from '../test/support/temporal.js';
import { type Figure, faster, within } from './figures.js';
import { medians, product, timed } from './measure.js';
import { deploymentOf, names, withServer } from './server.js';

const NAMESPACES = 10;
const KEYS = names('w', 10);
const DEPLOYMENTS = NAMESPACES * KEYS.length;
/** With many more, a busy server times registrations out faster than it ends them. */
const SEEDED_AT_ONCE = 10;
/** A scan makes 30 deployment reads in each namespace, which the server has forgotten after this long. */
const REST = 1000;

/** Seeding is cheaper with one partition a queue. The contenders get the server's default. */
const partitions = (count: number | undefined) => ({
  'matching.numTaskqueueReadPartitions': count,
  'matching.numTaskqueueWritePartitions': count,
});

export function scan(): Promise<Figure[]> {
  return withServer(async (temporal) => {
    await seedServing(temporal);
    const { address } = temporal;
    const rested = (run: (address: string) => Promise<number>) => () => sleep(REST).then(() => run(address));
    // The first reader after the restart would pay for filling the server's caches.
    await bareScan(address);
    const seconds = await medians(5, { ours: rested(ourScan), grpc: rested(bareScan) });
    const what = `a scan of ${DEPLOYMENTS} deployments in ${NAMESPACES} namespaces`;
    return [
      within(what, seconds.ours, ['bare gRPC calls', seconds.grpc], 1.3),
      faster('the same', seconds.ours, ['CLI loop', await cliScan(address)], 10),
    ];
  }, partitions(1));
}

/** Each deployment gets a Current that has a poller, and a leaked version that has none. */
async function seedServing(temporal: TestTemporal): Promise<void> {
  const namespaces = await Promise.all(Array.from({ length: NAMESPACES }, () => temporal.namespace()));
  const deployments = KEYS.flatMap((key) => namespaces.map((ns) => ({ ns, name: deploymentOf(key) })));
  await pLimit(SEEDED_AT_ONCE).map(deployments, async ({ ns, name }) => {
    await patiently(`${name} to have a Current`, () => ns.history(name, ['current']));
    await patiently(`${name} to have a leaked version`, () => ns.register(name, 'leaked'));
  });
  // A restart forgets every poller. After it one poll is remembered to the end, so no worker runs beside the contenders.
  await temporal.restart({ ...partitions(undefined), 'matching.PollerHistoryTTL': '1h' });
  await pLimit(SEEDED_AT_ONCE).map(deployments, async ({ ns, name }) => {
    const poller = await ns.poll(name, 'current');
    await waitUntil(`${name} to be polled`, () => ns.isPolled(name, 'current')).finally(poller.stop);
  });
}

/** A busy server can take longer over a registration than the harness waits, and the steps are safe to repeat. */
function patiently(what: string, step: () => Promise<void>): Promise<unknown> {
  return waitUntil(what, () => step().then(() => true), { timeout: 600_000 });
}

async function ourScan(address: string): Promise<number> {
  const { seconds, stdout } = await product(['scan', '--address', address, '--delay', '0s', '-o', 'json']);
  const found = JSON.parse(stdout).namespaces.flatMap(({ deployments }) =>
    deployments.map(({ states, deletable }) => ({ states, deletable })),
  );
  assert.deepEqual(found, Array(DEPLOYMENTS).fill({ states: ['leaking', 'serving'], deletable: ['leaked'] }));
  return seconds;
}

async function bareScan(address: string): Promise<number> {
  const { seconds, stdout } = await timed(process.execPath, [join(root, 'bench', 'bare-scan.cjs'), address]);
  assert.equal(Number(stdout), DEPLOYMENTS);
  return seconds;
}

/** As a script would, one command at a time. It is told each queue, and so describes only the old versions. */
async function cliScan(address: string): Promise<number> {
  let [total, read] = [0, 0];
  async function temporal(command: string, ...flags: string[]) {
    const { seconds, stdout } = await timed('temporal', [
      ...command.split(' '),
      ...flags,
      '--address',
      address,
      '-o',
      'json',
    ]);
    total += seconds;
    return JSON.parse(stdout);
  }
  for (const { namespaceInfo } of await temporal('operator namespace list')) {
    if (namespaceInfo.name === 'temporal-system') continue;
    const inside = (command: string, ...flags: string[]) =>
      temporal(command, ...flags, '--namespace', namespaceInfo.name);
    const old: string[] = [];
    for (const { name } of await inside('worker deployment list')) {
      const { versionSummaries, routingConfig } = await inside('worker deployment describe', '--name', name);
      for (const { BuildID } of versionSummaries) {
        if (BuildID === routingConfig.currentVersionBuildID) continue;
        await inside('worker deployment describe-version', '--deployment-name', name, '--build-id', BuildID);
        old.push(`'${name}:${BuildID}'`);
      }
      await inside('task-queue describe', '--task-queue', name, '--legacy-mode');
      read++;
    }
    const query = `TemporalWorkerDeploymentVersion IN (${old.join(', ')}) AND ExecutionStatus = 'Running'`;
    if (old.length > 0) await inside('workflow count', '--query', query);
  }
  assert.equal(read, DEPLOYMENTS);
  return total;
}

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { root } from '../test/support/paths.js';
import { sleep, type TestNamespace, type TestTemporal, waitUntil } from '../test/support/temporal.js';
import { type Figure, faster, within } from './figures.js';
import { medians, product, timed } from './measure.js';
import { seed } from './seed.js';
import { deploymentOf, names, withServer } from './server.js';

const NAMESPACES = 10;
const KEYS = names('w', 10);
const DEPLOYMENTS = NAMESPACES * KEYS.length;
const VERSIONED = 2;
/** A scan makes 30 deployment reads in each namespace, which the server has forgotten after this long. */
const REST = 1000;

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
  });
}

/** Each deployment gets a Current that has a poller, and a leaked version that has none. */
async function seedServing(temporal: TestTemporal): Promise<void> {
  const namespaces = await Promise.all(
    Array.from({ length: NAMESPACES }, () => seed(temporal, KEYS, ['current'], ['leaked'])),
  );
  // From here on one poll is remembered to the end, so no worker has to run beside the contenders.
  await temporal.restart({ 'matching.PollerHistoryTTL': '1h' });
  await Promise.all(namespaces.flatMap((ns) => KEYS.map((key) => pollOnce(ns, deploymentOf(key)))));
}

function pollOnce(ns: TestNamespace, deploymentName: string): Promise<unknown> {
  const deploymentOptions = { deploymentName, buildId: 'current', workerVersioningMode: VERSIONED };
  const request = { namespace: ns.name, identity: 'bench', taskQueue: { name: deploymentName, kind: 1 } };
  return waitUntil(`${deploymentName} to be polled`, async () => {
    const poll = () => ns.service.pollWorkflowTaskQueue({ ...request, deploymentOptions });
    await ns.client.withDeadline(Date.now() + 70_000, poll);
    return ns.isPolled(deploymentName, 'current');
  });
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

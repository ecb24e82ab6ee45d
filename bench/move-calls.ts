import assert from 'node:assert/strict';
import { join } from 'node:path';
import { HOUR } from '../src/core/duration.js';
import { tempDir } from '../test/support/paths.js';
import type { Figure } from './figures.js';
import { product } from './measure.js';
import { type MockTemporal, startMockTemporal } from './mock-temporal.js';
import { deploymentOf, names, packageFor } from './server.js';

const [FEW, MANY] = [1000, 10_000];
const MOST = { growth: 12, sweep: 300, deploy: 30 };
const PER_PASS = 1000;
const deploymentName = deploymentOf('orders');

const total = ({ calls }: MockTemporal) => [...calls.values()].reduce((sum, count) => sum + count, 0);

/** Moves idle runs from v1 to v2, sweeps once more, and deploys v3. Gives the calls of each part. */
async function callsWith(size: number) {
  const temporal = await startMockTemporal();
  const { deployments, homes, runs, calls } = temporal;
  const began = Date.now() - HOUR;
  const versions = [
    { buildId: 'v1', createdAt: began - HOUR, drainedAt: began },
    { buildId: 'v2', createdAt: began },
  ];
  deployments.set(deploymentName, versions);
  homes.set(deploymentName, 'shop');
  for (const [index, workflowId] of names('run-', size).entries())
    runs.set(workflowId, { workflowId, deploymentName, buildId: 'v1', startedAt: began - index });

  const ledger = join(tempDir(), 'ledger.json');
  function apply(buildId: string, phase: string) {
    const worker = { buildId, moves: [{ from: 'v1', to: 'v2', perPass: PER_PASS }] };
    const path = packageFor({ name: 'shop', address: temporal.address }, ['orders'], worker);
    return product(['apply', path, '--ledger', ledger, '--phase', phase]);
  }
  try {
    for (let pass = 0; pass < size / PER_PASS; pass++) await apply('v2', 'sweep');
    assert.ok(
      [...runs.values()].every(({ override }) => override?.buildId === 'v2'),
      'Some runs did not move.',
    );
    const move = total(temporal);
    calls.clear();
    await apply('v2', 'sweep');
    const sweep = total(temporal);

    calls.clear();
    let deploy: number;
    temporal.onPromotion = () => (deploy = total(temporal) - 1);
    deployments.get(deploymentName).push({ buildId: 'v3', createdAt: Date.now(), isNew: true });
    for (const phase of ['prepare', 'sync']) await apply('v3', phase);
    assert.ok(deploy, 'v3 did not become Current.');
    return { move, sweep, deploy };
  } finally {
    temporal.stop();
  }
}

export async function moveCalls(): Promise<Figure[]> {
  const [few, many] = [await callsWith(FEW), await callsWith(MANY)];
  const figure = (what: string, part: keyof typeof few) => ({
    what,
    ours: `${many[part].toLocaleString('en-US')} calls`,
    baseline: `1,000 runs: ${few[part].toLocaleString('en-US')} calls`,
    result: `${(many[part] / few[part]).toFixed(2)}× as many`,
  });
  return [
    {
      ...figure('moving 10,000 idle runs', 'move'),
      target: `≤ ${MOST.growth}×`,
      holds: many.move <= few.move * MOST.growth,
    },
    { ...figure('a sweep while they stay idle', 'sweep'), target: `< ${MOST.sweep}`, holds: many.sweep < MOST.sweep },
    {
      ...figure('a deploy then, until traffic moves', 'deploy'),
      target: `< ${MOST.deploy}`,
      holds: many.deploy < MOST.deploy,
    },
  ];
}

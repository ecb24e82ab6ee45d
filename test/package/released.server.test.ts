// What version 0.1.0 left in Temporal and in its ledger is taken up at once: with no wait, and with no commit.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { steps } from '../engine/fleet.js';
import { selfHosted } from '../kinds/namespace/manifests.js';
import { createPackage } from '../kinds/namespace/package.js';
import { outsider } from '../kinds/namespace/server.js';
import { openShop, overrideOf } from '../kinds/worker/moves/shop.js';
import { cli, skewed } from '../support/cli.js';
import { Repo } from '../support/package.js';
import { root } from '../support/paths.js';
import { startTemporal } from '../support/temporal.js';
import { releasedBinary } from './origins.js';

const [temporal, released] = await Promise.all([startTemporal(), releasedBinary()]);
afterAll(() => temporal.stop());
const { describe: describeNamespace, idOf } = outsider(temporal);
const HEALTHY = { code: 0, report: { outcome: 'done', health: { status: 'Healthy' } } };

/** A package that the released binary has synced, and that this one runs from now on. */
async function syncedByRelease(manifests: object[]) {
  const shop = createPackage({ connections: { default: { hostPort: temporal.address } } });
  shop.commit(manifests);
  const args = ['apply', shop.directory, '--ledger', shop.ledger, '--phase', 'sync'];
  const { code, stdout, stderr } = await cli(args, { binary: released });
  if (code !== 0) throw new Error(stdout + stderr);
  return shop;
}

describe.concurrent('after the released binary', () => {
  test.for(['plain', 'managed', 'migrate', 'controller'])(
    'the %s package restarts no pod',
    async (name, { expect }) => {
      const workloads = async (binary?: string) => {
        const { stdout, stderr, code } = await cli(['render', join(root, 'testdata', name, 'input'), '--offline'], {
          binary,
        });
        expect(code, stderr).toBe(0);
        return parseAllDocuments(stdout)
          .map((document) => document.toJS())
          .filter(({ kind, metadata }) => kind.endsWith('Deployment') && !metadata.name.endsWith('-temporal-watcher'))
          .map(({ metadata, spec }) => [metadata.name, spec]);
      };
      expect(await workloads()).toEqual(await workloads(released));
    },
  );

  test('its namespace, Schedule and endpoint are changed and removed at once', async ({ expect }) => {
    const target = (taskQueue: string) => ({ temporalNamespace: 'owned', taskQueue });
    const times = { paused: true, workflow: { type: 'report', taskQueue: 'a' } };
    const all = (retention: string, cron: string, queue: string) => [
      selfHosted('owned', {}, { retention }),
      {
        ...selfHosted('nightly', {}, { temporalNamespace: 'owned', cron: [cron], ...times }),
        kind: 'TemporalSchedule',
      },
      { ...selfHosted('payments', {}, { target: target(queue) }), kind: 'TemporalNexusEndpoint' },
    ];
    const shop = await syncedByRelease(all('3d', '0 2 * * *', 'a'));
    expect(await shop.run('apply')).toMatchObject(HEALTHY);
    expect(await shop.run('apply')).toMatchObject({ ...HEALTHY, writes: [] });

    const changed = await shop.sync(all('2d', '0 3 * * *', 'b'));
    expect(changed).toMatchObject(HEALTHY);
    expect(changed.writes).toEqual(
      expect.arrayContaining(['update-namespace', 'update-nexus-endpoint', 'update-schedule']),
    );
    const { writes } = await shop.sync(all('2d', '0 3 * * *', 'b').slice(0, 1));
    expect(writes).toEqual(expect.arrayContaining(['delete-schedule', 'delete-nexus-endpoint']));
  });

  test('what leaves Git in the first commit is still removed', async ({ expect }) => {
    const shop = await syncedByRelease([selfHosted('leaving')]);
    expect((await shop.sync([])).writes).toContain('delete-namespace');
  });

  test('a namespace that it lent is its owner’s to change, and outlives its borrower', async ({ expect }) => {
    const lent = (retention: string) => [selfHosted('lent', {}, { retention })];
    const owner = await syncedByRelease(lent('3d'));
    const borrower = await syncedByRelease(lent('3d'));
    const id = await idOf('lent');
    for (const shop of [owner, borrower]) expect(await shop.run('apply')).toMatchObject({ code: 0 });
    expect(await owner.sync(lent('5d'))).toMatchObject(HEALTHY);
    expect(Number((await describeNamespace('lent')).config.workflowExecutionRetentionTtl.seconds)).toBe(5 * 86_400);
    await borrower.sync([]);
    expect(await idOf('lent')).toBe(id);
    expect((await owner.sync([])).writes).toContain('delete-namespace');
  });

  test('its ramp goes on, and its pause, abort and hold stand, also once its ledger is lost', async (context) => {
    const { expect } = context;
    const ns = await temporal.namespace();
    const keys = ['ramping', 'paused', 'aborted', 'held'];
    for (const key of keys) {
      for (const build of ['v1', 'v2']) context.onTestFinished((await ns.poll(`shop/${key}`, build)).stop);
      await ns.setCurrent(`shop/${key}`, 'v1');
    }
    const slowly = { buildId: 'v2', rollout: steps('1h', 10, 50) };
    const held = { buildId: 'v2', sunset: { keep: 1 } };
    const repo = new Repo(ns).commit({ ramping: slowly, paused: slowly, aborted: slowly, held });
    repo.binary = released;
    await repo.sync();
    await repo.run(['pause', 'paused']);
    await repo.run(['abort', 'aborted']);
    await repo.run(['rollback', 'held']);
    repo.binary = undefined;

    const traffic = async (key: string) => {
      const { current, ramping, percentage } = await ns.routing(`shop/${key}`);
      return ramping ? `${current}, ${ramping} at ${percentage}` : current;
    };
    const reasonsOf = ({ report }, key: string) =>
      report.workers.find((worker) => worker.key === key).items.map(({ reason }) => reason);
    const first = await repo.sweep();
    const reasons = { ramping: 'pausing', paused: 'paused', aborted: 'rejected', held: 'rollout-held' };
    for (const key of keys) expect(reasonsOf(first, key)).toContain(reasons[key]);
    expect(await Promise.all(keys.map(traffic))).toEqual(['v1, v2 at 10', 'v1, v2 at 10', 'v1', 'v1']);

    // An ordinary pass takes the next step, so it did not have to wait for the Worker Deployment.
    await repo.run(['release', 'held']);
    await repo.commit({ ramping: { buildId: 'v2' }, paused: slowly, aborted: slowly, held }).sync();
    expect(await Promise.all(keys.map(traffic))).toEqual(['v2', 'v1, v2 at 10', 'v1', 'v2']);
    expect((await ns.routing('shop/held')).manager).toBe('temporal-gitops/shop/shop');

    rmSync(repo.ledger);
    await repo.sweep();
    const lost = await repo.run(['apply'], [], skewed(20 * 60_000));
    for (const key of ['paused', 'aborted']) expect(reasonsOf(lost, key)).toContain(reasons[key]);
  });

  test('its move is finished, and its pins are removed', async (context) => {
    const { expect } = context;
    const shop = await openShop(temporal, context);
    const runs = await Promise.all(['one', 'two'].map((id) => shop.begin(id)));
    await shop.commitMove(2, { perPass: 1 });
    shop.repo.binary = released;
    await shop.repo.sweep();
    shop.repo.binary = undefined;
    const overrides = () => Promise.all(runs.map(overrideOf));
    expect((await overrides()).filter(Boolean)).toEqual(['v2']);

    await shop.listed('v1', 1);
    await shop.repo.sweep();
    expect(await overrides()).toEqual(['v2', 'v2']);
    for (const run of runs) await shop.step(run, 'nothing');
    await shop.sweepUntil('the pins to go', async () => !(await overrides()).some(Boolean));
    expect(await Promise.all(runs.map(shop.timesPinned))).toEqual([1, 1]);
    expect(await Promise.all(runs.map(shop.finish))).toEqual(['v2', 'v2']);
  });
});

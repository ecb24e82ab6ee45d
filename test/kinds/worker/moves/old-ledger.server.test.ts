import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { afterAll, describe, test } from 'vitest';
import { pinSearch } from '../../../../src/kinds/worker/moves/backend/search.js';
import { ORDERS } from '../../../support/package.js';
import { startTemporal } from '../../../support/temporal.js';
import { openShop, overrideOf } from './shop.js';

const temporal = await startTemporal({
  dynamicConfig: { 'matching.wv.VersionDrainageStatusRefreshInterval': '2s' },
});
afterAll(() => temporal.stop());

const INVALID_ARGUMENT = 3;
const USED = 'TemporalUsedWorkerDeploymentVersions';
const NO_MOVE = { orders: { buildId: 'v2' } };

async function untilIdle({ ns, workers }) {
  await workers.v1.stop();
  await ns.waitForStatus(ORDERS, 'v1', 'Drained');
  await ns.waitUnpolled(ORDERS, 'v1');
}

describe.concurrent('an old version', { timeout: 600_000 }, () => {
  test('stays while moved runs have yet to prove themselves, whatever the ledger says', async (context) => {
    const { expect } = context;
    const shop = await openShop(temporal, context);
    const { repo } = shop;
    const runs = [await shop.begin('one'), await shop.begin('two')];
    await repo.commit(NO_MOVE).sync();
    const before = readFileSync(repo.ledger, 'utf8');
    await shop.commitMove(2, { perPass: 1 });
    await repo.sweep();
    const midway = readFileSync(repo.ledger, 'utf8');
    await shop.listed('v1', 1);
    await repo.sweep();
    await untilIdle(shop);

    for (const commit of [() => shop.commitMove(0), () => repo.commit(NO_MOVE)]) {
      await commit();
      // A lost ledger comes last, because it is another installation's afterwards.
      for (const ledger of [before, midway]) {
        writeFileSync(repo.ledger, ledger);
        expect((await repo.sweep()).reasons.v1).toBe('kept-for-move');
      }
    }
    rmSync(repo.ledger);
    expect((await repo.plan()).reasons.v1).toBe('kept-for-move');

    // The pins are taken up too, and not only respected.
    writeFileSync(repo.ledger, before);
    for (const run of runs) await shop.step(run, 'nothing');
    await repo.sweep();
    expect(await Promise.all(runs.map(overrideOf))).toEqual([undefined, undefined]);
    writeFileSync(repo.ledger, before);
    expect((await repo.sweep()).actions).toEqual(['delete-version v1']);
  });

  test('stays for a run that was moved off it before it had any task', async (context) => {
    const shop = await openShop(temporal, context);
    const { ns, repo } = shop;
    const versioningOverride = { pinnedTo: { deploymentName: ORDERS, buildId: 'v1' } };
    const options = { workflowId: 'late', taskQueue: ORDERS, startDelay: '1h', versioningOverride };
    const run = await ns.client.workflow.start('journey', options);
    await repo.commit(NO_MOVE).sync();
    const before = readFileSync(repo.ledger, 'utf8');
    await shop.commitMove(1);
    await repo.sweep();
    context.expect(await overrideOf(run)).toBe('v2');
    await untilIdle(shop);

    writeFileSync(repo.ledger, before);
    context.expect((await repo.commit(NO_MOVE).sweep()).reasons.v1).toBe('kept-for-move');
  });

  test('goes if a person moved its runs, or if the server is too old to have our pins', async (context) => {
    const { expect } = context;
    const shop = await openShop(temporal, context);
    const { repo, proxy } = shop;
    await shop.pin(await shop.begin('theirs'), 'v2');
    await shop.ns.setCurrent(ORDERS, 'v2');
    await untilIdle(shop);
    repo.commit(NO_MOVE);
    expect((await repo.plan()).reasons.v1).toBe('delete-drained');

    const on = ({ request }) => request?.query?.includes(USED);
    const refusal = proxy.inject({ on, fault: { code: INVALID_ARGUMENT, message: 'too long' }, times: Infinity });
    expect((await repo.plan()).reasons.v1).toBe('unreadable');
    refusal.remove();
    const message = `invalid query: column name '${USED}' is not a valid search attribute`;
    proxy.inject({ on, fault: { code: INVALID_ARGUMENT, message }, times: Infinity });
    expect((await repo.sweep()).actions).toContain('delete-version v1');
  });
});

test('pins that later runs inherited are removed, whatever the ledger says', { timeout: 600_000 }, async (context) => {
  const { expect } = context;
  const shop = await openShop(temporal, context);
  const { ns, repo } = shop;
  const ids = ['restored', 'lost', 'retained'];
  for (const id of ids) await shop.begin(id);
  const runs = ids.map((id) => ns.client.workflow.getHandle(id));
  await repo.commit(NO_MOVE).sync();
  const before = readFileSync(repo.ledger, 'utf8');
  await shop.commitMove(3);
  await repo.sweep();
  // Each goes on as a run that has never been on v1, and v1's workers go, so that none is sent back.
  await untilIdle(shop);
  const inherit = async (run) => {
    await shop.step(run, 'continue');
    await shop.idle(run);
    await shop.listed('v2', 3);
    expect(await overrideOf(run)).toBe('v2');
  };
  const isClear = async (run) => expect(await overrideOf(run)).toBeUndefined();
  // The others would lead a search to v2.
  const hideOthers = (id: string) => {
    shop.proxy.reset();
    shop.proxy.rewrite('ListWorkflowExecutions', (answer) => {
      answer.executions = answer.executions.filter(({ execution }) => execution.workflowId === id);
    });
  };

  await inherit(runs[0]);
  hideOthers('restored');
  writeFileSync(repo.ledger, before);
  await repo.commit(NO_MOVE).sweep();
  await isClear(runs[0]);

  await inherit(runs[2]);
  hideOthers('retained');
  writeFileSync(repo.ledger, before.replace(/"deletionPolicy": ?"delete"/, '"deletionPolicy":"retain"'));
  expect(repo.entries()[0].deletionPolicy).toBe('retain');
  await repo.commit({}).sweep();
  await isClear(runs[2]);

  await inherit(runs[1]);
  hideOthers('lost');
  rmSync(repo.ledger);
  await repo.commit({ orders: { buildId: 'v2', takeOverFrom: ['temporal-gitops/shop/shop'] } }).sweep();
  await isClear(runs[1]);
});

test('the search for pins takes four counts for 200 versions whose runs never moved', async ({ expect }) => {
  const ns = await temporal.namespace();
  let calls = 0;
  const { leads } = pinSearch({ call: (_, send) => ++calls && send(temporal.connection) });
  const ask = (_, index: number) => leads({ namespace: ns.name, deployment: ORDERS, buildId: `v${index}` });
  expect((await Promise.all(Array.from({ length: 200 }, ask))).flat()).toEqual([]);
  expect(calls).toBe(4);
});

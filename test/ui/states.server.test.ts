import { describe, test } from 'vitest';
import { startOrders } from '../support/orders.js';
import { ORDERS } from '../support/package.js';
import { missing } from '../support/programs.js';
import { startWorker } from '../support/worker.js';
import { progressive, step, useShops } from './shop.js';

const object = (kind: string, name: string, spec: object) => ({
  apiVersion: 'temporal-gitops.dev/v1alpha1',
  kind,
  metadata: { name, namespace: 'shop' },
  spec,
});

describe.skipIf(missing('chromium')).concurrent('the view', () => {
  const openShop = useShops();

  test('says so if there is no TemporalSync or no report yet, and shows several', async (context) => {
    const { expect } = context;
    const { site, page, view, panel, open, shows, packageOf } = await openShop(context);
    await open();
    await shows(view, 'This Application has no TemporalSync');
    expect([await panel.count(), await page.locator('[data-has-view=true]').count()]).toEqual([0, 0]);

    await site.sync([packageOf({ orders: {} })], { hooks: false });
    await shows(view, 'No Job has reported yet');
    await shows(panel, /Unknown\s+No Job has reported yet/);

    await site.sync([{ ...packageOf({ mail: {} }), metadata: { name: 'post', namespace: 'shop' } }]);
    await shows(view, /shop is Unknown.*post is Healthy/s);
    await shows(panel.last(), /TEMPORAL: post\s+Healthy/);
    await panel.last().getByRole('button', { name: 'Details' }).click();
    await shows(page.locator('aside'), 'post is Healthy');
  });

  test('shows versions, Schedules, endpoints and namespaces, and keeps names as text', async (context) => {
    const { expect } = context;
    const { ns, site, page, view, card, open, shows, commit, packageOf } = await openShop(context);
    const odd = '<img src=x onerror=alert(1)>';
    await Promise.all([odd, 'v2'].map((build) => ns.poll(ORDERS, build)));
    await ns.setCurrent(ORDERS, odd);
    await ns.startPinned(ORDERS, odd);
    const work = { temporalNamespace: ns.name, taskQueue: ORDERS };
    const timing = { temporalNamespace: ns.name, cron: ['0 4 1 1 *'] };
    await commit(
      { orders: { buildId: 'v2' } },
      object('TemporalSchedule', 'yearly', { ...timing, workflow: { type: 'report', taskQueue: ORDERS } }),
      object('TemporalNexusEndpoint', `payments-${ns.name}`, { target: work }),
      object('TemporalNamespace', `${ns.name}-billing`, { retention: '24h' }),
    );
    await site.sweep();
    await open();
    await shows(card(), /2 of 100, room for 98 more/);
    await shows(card().getByRole('row', { name: odd }), /Draining\s+–\s+1\s.*1 running workflow is pinned/s);
    const section = (name: string) => view.getByRole('region', { name, exact: true });
    await shows(section('Schedules'), `Jan 1, ${new Date().getUTCFullYear() + 2}`);
    await shows(section('Nexus endpoints'), `payments-${ns.name}`);
    await shows(section('Namespaces'), /-billing\s+Active/);
    expect(await page.locator('img').count()).toBe(0);

    const colours = () =>
      card().evaluate((one) => [getComputedStyle(one).color, getComputedStyle(one).backgroundColor]);
    expect(await colours()).toEqual(['rgb(54, 60, 74)', 'rgb(255, 255, 255)']);
    await page.getByRole('button', { name: 'Switch the theme' }).click();
    expect(await colours()).toEqual(['rgb(239, 243, 245)', 'rgb(48, 50, 55)']);

    await site.sync([packageOf({ orders: { buildId: 'v2' } }, { dryRun: true })]);
    await shows(view, 'dryRun is on');
    expect(await card().locator('.tg-button').count()).toBe(0);
  });

  test('says what is wrong with a report, and stays of use with 500 workers', async (context) => {
    const { expect } = context;
    const { ns, web, page, view, panel, card, open, shows, commit, editStatus } = await openShop(context);
    await ns.poll(ORDERS, 'v1');
    await commit({ orders: { buildId: 'v1' } });
    await open();
    await shows(view, /shop is Healthy\s+Reported (just now|\d+ seconds? ago)/);
    const expired = { 'temporal-gitops.dev/health-expires': '1' };
    for (const [change, text, annotations] of [
      [() => Buffer.from('not gzip'), 'The report is damaged'],
      [(report) => ({ ...report, format: 2 }), 'written by a newer temporal-gitops'],
      [(report) => ({ ...report, workers: [{ key: {} }] }), 'The report is damaged'],
      [(report) => ({ ...report, trimmed: true }), /too large to store.*v1 takes all new work/s],
      [(report) => report, /shop is Progressing.*No Job has reported for three sweeps/s, expired],
    ]) {
      const undo = editStatus(change, annotations);
      await shows(view, text);
      undo();
    }
    web.refuse = (url) => url.includes('/resource?') && 403;
    await shows(view, /You may not read the report, so this may be out of date.*v1 takes all new work/s);
    await shows(panel, /Unknown\s+The report could not be read/);
    web.refuse = undefined;

    editStatus(({ workers: [orders], ...report }) => {
      const stranded = { reason: 'stranded', level: 'error', health: 'Degraded', message: 'v0 has work to do.' };
      const workers = Array.from({ length: 500 }, (_, at) => ({ ...orders, key: `w${at}`, deploymentName: `w${at}` }));
      return { ...report, workers: workers.with(400, { ...workers[400], items: [...orders.items, stranded] }) };
    });
    await shows(view, '500 workers, 499 of them Healthy');
    const cards = page.locator('.tg-worker');
    expect([await cards.count(), await page.locator('.tg-worker table').count()]).toEqual([20, 1]);
    await shows(cards.first(), /w400.*v0 has work to do/s);
    await page.getByLabel('Filter the workers').fill(' W499');
    await shows(card('w499'), /100%\s+v1/);
    expect(await cards.count()).toBe(1);
  });

  test('follows an analysis live, and shows why a bad build was rejected', async (context) => {
    const { expect, onTestFinished } = context;
    const { ns, card, panel, open, shows, commit } = await openShop(context);
    for (const [buildId, FAULT] of [['v1'], ['v2', 'workflow']]) {
      const worker = await startWorker(ns, { deployment: ORDERS, buildId, env: { FAULT } });
      onTestFinished(() => worker.stop());
    }
    await commit({ orders: { buildId: 'v1' } });
    await open();
    await commit({ orders: { buildId: 'v2', rollout: { ...progressive(step(50)), analysis: {} } } });
    await shows(card(), /It is too early to tell\. v2 beside v1/);
    const orders = startOrders(ns, ORDERS, { interval: 300 });
    onTestFinished(() => orders.stop());

    await expect
      .poll(() => panel.innerText(), { timeout: 240_000 })
      .toMatch(/Degraded\s+orders: v1 100%\s+v2 was rejected/);
    await shows(card(), /It was rejected\. v2 beside v1/);
    const failures = card().getByRole('figure').filter({ hasText: 'Failed or failing' });
    const [ofNew, ofCurrent] = (await failures.locator('b').allTextContents()).map((text) => Number.parseFloat(text));
    expect([ofNew > 30, ofCurrent]).toEqual([true, 0]);
    expect(await failures.locator('path.tg-ramp').getAttribute('d')).toMatch(/^M[\d. ]+h0/);
  });
});

import { describe, test } from 'vitest';
import { ORDERS } from '../support/package.js';
import { missing } from '../support/programs.js';
import { progressive, step, useShops } from './shop.js';

const DONE = /^Done\. Job shop-temporal-sweep-\S+ succeeded/;

describe.skipIf(missing('chromium')).concurrent('the buttons', () => {
  const openShop = useShops();

  /** v1 of each worker is Current, and v2 polls. */
  async function serving(context, ...keys: string[]) {
    const shop = await openShop(context);
    for (const key of keys) await Promise.all(['v1', 'v2'].map((build) => shop.ns.poll(`shop/${key}`, build)));
    await shop.commit(Object.fromEntries(keys.map((key) => [key, { buildId: 'v1' }])));
    await shop.open();
    return shop;
  }

  test('approve, pause, resume and promote a rollout, each only where it applies', async (context) => {
    const { expect } = context;
    const { ns, site, card, panel, commit, offers, press, shows, page, dialog, web, view } = await serving(
      context,
      'orders',
    );
    await shows(card(), 'v1 takes all new work.');
    await offers([]);

    const steps = [step(10, { pauseDuration: '1s', approval: true }), step(50), step(75)];
    await commit({ orders: { buildId: 'v2', rollout: progressive(...steps) } });
    await shows(panel, /Suspended\s+orders: v1 90%, v2 10%\s+v2 waits for an approval/);
    await offers(['Promote', 'Pause', 'Abort']);
    expect(await card().locator('[aria-current=step]').innerText()).toMatch(/^10%\s+1s \+ approval$/);
    expect(await press('Promote')).toEqual({
      will: 'v2 goes from 10% to 50% of new work.',
      result: expect.stringMatching(DONE),
    });
    await shows(card(), /v2 takes 50% of new work, .* That ends in (59|60) minutes/);

    // Someone else answers the same approval a moment later.
    await site.runAction('shop-temporal-sweep', 'temporal-promote', { worker: 'orders', build: 'v2', from: '10' });
    expect((await ns.routing(ORDERS)).percentage).toBe(50);

    // By keyboard alone. Enter at once confirms nothing.
    await card().getByRole('button', { name: 'Pause' }).focus();
    for (const state of ['visible', 'detached', 'visible']) {
      await page.keyboard.press('Enter');
      await (state === 'visible' ? dialog.locator('button:focus') : dialog).waitFor({ state });
    }
    await shows(dialog, 'v2 stays at 50% of new work');
    expect(web.actions).toEqual(['temporal-promote']);
    for (const key of ['Shift+Tab', 'Enter']) await page.keyboard.press(key);
    await shows(dialog, 'Done.');
    await page.keyboard.press('Escape');
    await offers(['Promote', 'Resume', 'Abort']);
    await shows(card(), /is paused until someone resumes it\. It was paused by argocd@/);

    expect((await press('Resume')).result).toMatch(DONE);
    expect((await press('Promote', { choice: 'Past all its steps' })).will).toBe(
      'v2 becomes Current, and takes all new work.',
    );
    await offers(['Roll back']);
    expect((await ns.routing(ORDERS)).current).toBe('v2');
    await shows(view.getByRole('region', { name: 'History' }), /c0ffee1\s+argocd@\S+ promoted v2 past all/);
  });

  test('abort a build, but never another than the one that they named', async (context) => {
    const { expect } = context;
    const { ns, web, view, card, commit, offers, press, shows, dialog } = await serving(context, 'orders');
    const rollout = progressive(step(10));
    await commit({ orders: { buildId: 'v2', rollout } });
    await shows(card(), 'v2 takes 10% of new work');

    // The page falls behind Git.
    web.refuse = (url) => url.includes('shop-temporal-status') && 503;
    await shows(view, 'this may be out of date');
    await ns.poll(ORDERS, 'v3');
    await commit({ orders: { buildId: 'v3', rollout } });
    expect((await press('Abort')).result).toMatch(/failed\.\s+Cannot abort orders\. Git names v3 now, and not v2\.$/);
    await card().getByRole('button', { name: 'Abort' }).click();
    web.refuse = undefined;
    await shows(dialog, 'The rollout has moved on');
    expect(await dialog.getByRole('button', { name: 'Abort' }).isDisabled()).toBe(true);
    await dialog.getByRole('button', { name: 'Cancel' }).click();

    expect((await press('Abort')).will).toMatch(/^v3 is rejected, and v1 takes all new work again/);
    await shows(card(), 'v3 was rejected. v1 takes all new work.');
    await offers([]);
    expect((await ns.routing(ORDERS)).ramping).toBeUndefined();
  });

  test('roll back one worker among several, and release it only by force while Git has no fix', async (context) => {
    const { expect } = context;
    const { ns, card, commit, offers, press, shows, web } = await serving(context, 'orders', 'mail');
    await commit({ orders: { buildId: 'v2' }, mail: { buildId: 'v2' } });
    const currents = () => Promise.all([ORDERS, 'shop/mail'].map(async (name) => (await ns.routing(name)).current));

    web.refuse = (url) => url.includes('actions') && 403;
    expect((await press('Roll back')).result).toMatch(/you may not run it.*action\/batch\/CronJob\/temporal-rollback/);
    web.refuse = undefined;
    expect(await press('Roll back')).toEqual({
      will: expect.stringMatching(/^v1 takes all new work in place of v2/),
      result: expect.stringMatching(DONE),
    });
    expect(await currents()).toEqual(['v1', 'v2']);
    await shows(card(), /It was rolled back to v1 by argocd@/);
    await offers(['Release']);
    await offers(['Roll back'], 'mail');

    expect((await press('Release')).result).toMatch(/failed\.\s+The cluster still names v2/);
    expect((await press('Release', { choice: '--force' })).result).toMatch(DONE);
    await expect.poll(() => card().innerText()).not.toContain('rolled back to');
    expect((await ns.describe(ORDERS)).managerIdentity).toBe('temporal-gitops/shop/shop');
  });
});

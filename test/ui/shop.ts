import { gunzipSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll } from 'vitest';
import { temporalSync } from '../support/package.js';
import { startTemporal } from '../support/temporal.js';
import { launchBrowser } from '../support/web/browser.js';
import { startWeb } from '../support/web/server.js';
import { openSite } from '../support/web/site.js';

const STATUS = 'shop-temporal-status';
const KEPT = { sunset: { scaledownDelay: '1h', keep: 2 } };

export const step = (rampPercentage: number, more = {}) => ({ rampPercentage, pauseDuration: '1h', ...more });
export const progressive = (...steps: object[]) => ({ strategy: 'Progressive', steps });

/** Starts a Temporal server and a browser, for a file. The function that it gives opens one Application in them. */
export function useShops() {
  let [temporal, browser] = [];
  beforeAll(async () => {
    [temporal, browser] = await Promise.all([startTemporal(), launchBrowser()]);
  });
  afterAll(() => Promise.all([temporal.stop(), browser.close()]));

  return async ({ onTestFinished, expect }) => {
    const [ns, site, page] = await Promise.all([temporal.namespace(), openSite(), browser.newPage()]);
    const web = await startWeb(site);
    const errors: string[] = [];
    page.setDefaultTimeout(90_000);
    page.on('pageerror', ({ message }) => errors.push(message));
    onTestFinished(async () => {
      // A page that outlived its server would report that as an error.
      await page.close();
      await Promise.all([web.stop(), site.stop()]);
      expect(errors).toEqual([]);
    });
    const [view, panel, dialog] = ['.tg-view', '.tg-panel', 'dialog'].map((selector) => page.locator(selector));
    const card = (key = 'orders') => page.getByRole('region', { name: `Worker ${key}`, exact: true });
    const packageOf = (workers, spec?) =>
      temporalSync(
        ns,
        Object.fromEntries(Object.entries(workers).map(([key, one]) => [key, { ...KEPT, ...one }])),
        spec,
      );
    const shows = (part, text: string | RegExp) => expect.poll(() => part.innerText()).toMatch(text);

    /** Replaces a record of the status with what `change` gives for it: bytes, or an object. */
    function editStatus(change, annotations = {}) {
      const live = site.find('configmaps', STATUS);
      const next = change(JSON.parse(gunzipSync(Buffer.from(live.binaryData['report.json.gz'], 'base64')).toString()));
      const packed = Buffer.isBuffer(next) ? next : gzipSync(JSON.stringify(next));
      const metadata = { ...live.metadata, annotations: { ...live.metadata.annotations, ...annotations } };
      site.kube.add({ ...live, metadata, binaryData: { 'report.json.gz': packed.toString('base64') } });
      return () => site.kube.add(live);
    }

    return {
      ...{ ns, site, web, page, view, panel, dialog, card, shows, packageOf, editStatus },
      open: () => page.goto(web.url),
      commit: (workers, ...more: object[]) =>
        site.sync([packageOf(workers), ...more], { commit: 'c0ffee12'.repeat(5) }),
      offers: (labels: string[], key?: string) =>
        expect.poll(() => card(key).locator('.tg-button').allTextContents()).toEqual(labels),

      /** Presses a worker's button and confirms. Gives what the dialog said before that, and at the end. */
      async press(label: string, { key = 'orders', choice = '' } = {}) {
        await card(key).getByRole('button', { name: label }).click();
        if (choice) await dialog.getByLabel(choice).check();
        const will = await dialog.locator('p').innerText();
        await dialog.getByRole('button', { name: label }).click();
        await dialog.locator('.tg-notice:is(.tg-Healthy, .tg-Degraded)').waitFor();
        const result = await dialog.getByRole('status').innerText();
        await dialog.getByRole('button', { name: 'Close' }).click();
        return { will, result };
      },
    };
  };
}

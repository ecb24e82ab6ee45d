// Serves the view of Argo CD's extension on loopback, beside a real Temporal server and real workers. It needs no cluster.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { startOrders } from '../test/support/orders.js';
import { temporalSync } from '../test/support/package.js';
import { startTemporal } from '../test/support/temporal.js';
import { startWeb } from '../test/support/web/server.js';
import { openSite } from '../test/support/web/site.js';
import { startWorker } from '../test/support/worker.js';

const ORDERS = 'shop/orders';
const SWEEP_EVERY = 20_000;
const rollout = {
  strategy: 'Progressive',
  steps: [
    { rampPercentage: 25, pauseDuration: '30s' },
    { rampPercentage: 50, pauseDuration: '30s', approval: true },
  ],
  analysis: {},
};

console.log('Starting a Temporal dev server, and the workers of v1.');
const temporal = await startTemporal();
const [shop, site] = await Promise.all([temporal.namespace('shop'), openSite()]);
const workers = [];
const inGit: string[] = [];

function sync() {
  const orders = { buildId: inGit.at(-1), rollout, sunset: { scaledownDelay: '1h', keep: 2 } };
  return site.sync([temporalSync(shop, { orders })], { commit: randomBytes(20).toString('hex') });
}

async function commitBuild(FAULT?: string) {
  const buildId = `v${workers.length + 1}`;
  workers.push(await startWorker(shop, { deployment: ORDERS, buildId, env: { FAULT } }));
  inGit.push(buildId);
  await sync();
}

await commitBuild();
await shop.startPinned(ORDERS, 'v1');
const orders = startOrders(shop, ORDERS, { interval: 250 });
const sweeps = setInterval(site.sweep, SWEEP_EVERY);
const web = await startWeb(site, {
  'Commit a good build': () => commitBuild(),
  'Commit a bad build': () => commitBuild('workflow'),
  'Revert the last commit': () => (inGit.length > 1 && inGit.pop() ? sync() : Promise.resolve()),
});
console.log(`Open ${web.url}\nCommit a build with the buttons at the top, and steer it. Press Ctrl-C to stop.`);

await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
clearInterval(sweeps);
web.stop();
await Promise.allSettled([orders.stop(), site.stop(), ...workers.map((worker) => worker.stop())]);
await temporal.stop();

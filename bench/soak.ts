// npm run soak [-- COUNT]: deletes COUNT versions through a proxy that breaks one call in ten. Exits 1 on a leak.
import assert from 'node:assert/strict';
import { cli } from '../test/support/cli.js';
import { startProxy, type TestProxy } from '../test/support/proxy.js';
import type { TestTemporal } from '../test/support/temporal.js';
import { seed } from './seed.js';
import { checkPruned, deploymentOf, names, packageFor, withServer } from './server.js';

const MOST = 100_000;
const DEPLOYMENTS = 25;
const VERSIONS = 20;
/** A call is given up after six faults in a row, which happens about once in a million. The next pass must finish. */
const PASSES = 2;
const FAULTS = [
  { fault: 'cut', when: 'before' },
  { fault: 'cut', when: 'after' },
  { fault: 'hang', when: 'before' },
  { fault: 'hang', when: 'after' },
] as const;

/** Gives one call in ten, of any method, one of the four faults. */
function breakCalls(proxy: TestProxy) {
  const lots = new WeakMap<object, number>();
  const lotOf = (call: object) => {
    if (!lots.has(call)) lots.set(call, Math.floor(Math.random() * FAULTS.length * 10));
    return lots.get(call);
  };
  return FAULTS.map((fault, lot) => proxy.inject({ ...fault, on: (call) => lotOf(call) === lot, times: Infinity }));
}

/** Leaks a Drained version and some Inactive ones in each deployment, beside a Current. One more, with pinned work, must stay. */
async function leak(temporal: TestTemporal, keys: readonly string[], doomed: readonly string[]) {
  const [drained, ...inactive] = doomed;
  const ns = await seed(temporal, keys, [drained, 'current'], inactive);
  await ns.register(deploymentOf('busy'), 'pinned');
  await ns.startPinned(deploymentOf('busy'), 'pinned');
  await ns.waitUnpolled(deploymentOf('busy'));
  return ns;
}

async function round(temporal: TestTemporal, keys: readonly string[], doomed: readonly string[]) {
  const ns = await leak(temporal, keys, doomed);
  const proxy = await startProxy(ns.address);
  const rules = breakCalls(proxy);
  const path = packageFor({ name: ns.name, address: proxy.address }, [...keys, 'busy']);
  let passes = 0;
  for (let code = 1; code !== 0; passes++) {
    assert.ok(passes < PASSES, `${PASSES} passes in a row failed.`);
    const pass = await cli(['apply', path, '--timeout', '15m'], { env: { TEMPORAL_GITOPS_CALL_TIMEOUT: '5s' } });
    code = pass.code;
    if (code !== 0) console.error(pass.stdout);
  }
  await proxy.stop();
  await Promise.all(keys.map((key) => checkPruned(ns, [key], ['current'], doomed)));
  await checkPruned(ns, ['busy'], ['pinned'], []);
  const broken = rules.reduce((sum, { hits }) => sum + hits, 0);
  return { deletes: keys.length * doomed.length, calls: proxy.calls.length, broken, repeats: passes - 1 };
}

const count = Number(process.argv[2] ?? 6000);
if (!Number.isInteger(count) || count < 1 || count > MOST) {
  console.error(`The count must be a whole number from 1 to ${MOST}.`);
  process.exit(1);
}

const total = { deletes: 0, calls: 0, broken: 0, repeats: 0 };
while (total.deletes < count) {
  const left = count - total.deletes;
  const deployments = Math.min(DEPLOYMENTS, left);
  const versions = Math.min(VERSIONS, Math.floor(left / deployments));
  // The limit is lifted for the set-up's sake. The product paces itself to the default all the same.
  const done = await withServer((temporal) => round(temporal, names('w', deployments), names('v', versions)), {
    'frontend.globalNamespaceWorkerDeploymentReadRPS': 10_000,
  });
  for (const key of Object.keys(total)) total[key] += done[key];
  const { deletes, calls, broken, repeats } = total;
  console.log(
    `${deletes} deleted, none leaked; ${broken} of ${calls} calls broken; ${repeats} passes repeated; ${Math.round(process.uptime())} s`,
  );
}
process.exit(0);

import { expect, onTestFinished, test } from 'vitest';
import { MINUTE } from '../../src/core/duration.js';
import { openTemporal } from '../../src/engine/backends.js';
import { runPass } from '../../src/engine/pass.js';
import { read } from '../manifests/package/package.js';
import { ORDERS, temporalSync } from '../support/package.js';
import { startTemporal } from '../support/temporal.js';
import { steps } from './fleet.js';

test('a sweep that stays for a ramp looks at everything else as often as the sweeps are due', async () => {
  const temporal = await startTemporal();
  onTestFinished(() => temporal.stop());
  const ns = await temporal.namespace();
  for (const build of ['v1', 'v2']) onTestFinished((await ns.poll(ORDERS, build)).stop);
  await ns.setCurrent(ORDERS, 'v1');
  const workers = { orders: { buildId: 'v2', rollout: steps('1h', 10) }, mail: {} };
  const { intent } = read([temporalSync(ns, workers, { schedule: '* * * * *' })]);
  const servers = openTemporal(intent, { env: {} });
  onTestFinished(() => servers.close());

  let lead = 0;
  const minutesRead = new Set<number>();
  const { workers: backend } = servers;
  function noting(asked) {
    if (JSON.stringify(asked).includes('shop/mail')) minutesRead.add(Math.floor(lead / MINUTE + 0.5));
    return backend.read(asked);
  }
  async function sleep(milliseconds: number) {
    lead += milliseconds;
  }
  await runPass({
    ...{ intent, phase: 'sweep', wait: true, timeout: 2.5 * MINUTE, signal: new AbortController().signal },
    world: { ...servers, workers: { ...backend, read: noting } },
    clock: { now: () => Date.now() + lead, sleep },
    dialled: () => [],
  });
  expect(minutesRead.size).toBeGreaterThanOrEqual(3);
});

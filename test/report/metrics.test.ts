import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { measure, pushMetrics } from '../../src/report/metrics.js';
import { deleted, item, report, sample, worker } from './fixtures.js';

async function gateway(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    requests.push({ method, url, headers, body: await text(request) });
    answer(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  const host = `127.0.0.1:${server.address().port}`;
  return { requests, stop, host, url: `http://${host}/base/?token=p4ss` };
}

test('replaces the sync’s group with the last pass', async () => {
  const { requests, url } = await gateway((response) => response.end());
  const troubled = worker('mail', [item('unreadable', 'Down.'), item('pollers-overdue', 'Late.', { buildId: 'v1' })]);
  const actions = [deleted, { ...deleted, error: 'refused' }];
  await pushMetrics(url, { ...sample, workers: [...sample.workers, troubled], actions });

  const [{ body, ...request }] = requests;
  expect(request).toMatchObject({
    method: 'PUT',
    url: '/base/metrics/job/temporal-gitops/namespace/apps/name/shop?token=p4ss',
  });
  const labels = 'worker="orders",server="temporal:7233",temporal_namespace="shop",deployment="shop/orders"';
  expect(body.split('\n').map((line) => line.replace('temporal_gitops_', ''))).toEqual(
    expect.arrayContaining([
      `versions{${labels},state="Inactive"} 1`,
      `versions{${labels},state="Draining"} 0`,
      `headroom{${labels}} 7`,
      'deletes 1',
      'failures 1',
      'overdue 1',
      `last_pass_timestamp_seconds ${Date.parse(sample.time) / 1000}`,
    ]),
  );
  expect(body.match(/^\w+(?={worker="mail")/gm)).toEqual(['temporal_gitops_worker_failures']);
});

test('an error names the host and no more of the URL', async () => {
  const { url, host, stop } = await gateway((response) => response.writeHead(401).end('bad p4ss'));
  await expect(pushMetrics(url, sample)).rejects.toThrow(
    new Error(`Could not push metrics to ${host}: it answered with status 401`),
  );
  stop();
  const { message } = await pushMetrics(url, sample).catch((error) => error);
  expect(message).toContain(host);
  expect(message).not.toContain('p4ss');
});

test('follows no redirect', async () => {
  const other = await gateway((response) => response.end());
  const { url } = await gateway((response) => response.writeHead(307, { location: `http://${other.host}` }).end());
  await expect(pushMetrics(url, sample)).rejects.toThrow('status 307');
  expect(other.requests).toEqual([]);
});

test('an old version’s pinned workflows have a gauge', async () => {
  const items = [item('draining', 'It is draining.', { buildId: 'v1', status: 'Draining', pinnedWorkflows: 12 })];
  const text = await measure(report({ workers: [worker('orders', items, { versions: 1 })] })).metrics();
  expect(text).toMatch(/^temporal_gitops_pinned_workflows\{worker="orders".*build_id="v1"\} 12$/m);
});

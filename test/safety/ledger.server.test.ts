import { copyFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { afterAll, describe, test } from 'vitest';
import { HOUR } from '../../src/core/duration.js';
import { selfHosted, temporalSync, yaml } from '../kinds/namespace/manifests.js';
import { createPackage } from '../kinds/namespace/package.js';
import { outsider } from '../kinds/namespace/server.js';
import { cli, skewed, tempDir } from '../support/cli.js';
import { startProxy } from '../support/proxy.js';
import { NO_POLLERS, startTemporal } from '../support/temporal.js';
import { waitUntil } from '../support/wait.js';

const temporal = await startTemporal({ dynamicConfig: NO_POLLERS });
afterAll(() => temporal.stop());
const { idOf } = outsider(temporal);
const at = (hostPort: string) => ({ connections: { default: { hostPort } } });
const spec = { ...at(temporal.address), image: 'example.com/temporal-gitops:test' };

describe.concurrent('a ledger file', () => {
  test('is refused by another package, in apply, plan and diff', async ({ expect }) => {
    const [first, second] = [createPackage(spec), createPackage(spec)];
    await first.sync([selfHosted('first')]);
    second.commit([selfHosted('second')]);
    const before = readFileSync(first.ledger, 'utf8');
    for (const command of [['apply'], ['plan'], ['diff', second.directory]]) {
      expect(await cli([...command, second.directory, '--ledger', first.ledger])).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/ledger\.json: package: The ledger belongs to the package apps\/package-\d/),
      });
    }
    expect(readFileSync(first.ledger, 'utf8')).toBe(before);
    expect([await idOf('first'), await idOf('second')]).toEqual([expect.any(String), undefined]);
  });

  test('is refused by an overlay with another identity, and follows a package that changes its own', async ({
    expect,
  }) => {
    const shop = createPackage(spec);
    await shop.sync([selfHosted('common'), selfHosted('production')], { identity: 'production' });
    const staging = await shop.sync([selfHosted('common'), selfHosted('staging')], { identity: 'staging' });
    expect(staging).toMatchObject({ code: 1, stderr: expect.stringContaining('with the identity production') });
    expect([await idOf('production'), await idOf('staging')]).toEqual([expect.any(String), undefined]);

    const renamed = { identity: 'live' };
    expect((await shop.sync([selfHosted('common'), selfHosted('production')], renamed)).code).toBe(0);
    expect((await shop.sync([selfHosted('production')], renamed)).writes).toContain('delete-namespace');
  });

  test('is refused by an overlay whose TemporalSync is alike, and follows one that moves', async ({ expect }) => {
    const overlay = (name: string) => yaml(temporalSync('alike', spec), selfHosted(name));
    const files = {
      '.git/HEAD': '',
      'eu/all.yaml': overlay('eu'),
      'europe/all.yaml': overlay('eu'),
      'us/all.yaml': overlay('us'),
    };
    const ledger = `${tempDir()}/ledger.json`;
    const inNewCheckout = (path: string) => cli(['apply', path, '--ledger', ledger], { cwd: tempDir(files) });
    expect((await inNewCheckout('eu')).code).toBe(0);
    expect(await inNewCheckout('us')).toMatchObject({ code: 1, stderr: expect.stringContaining('the package at eu,') });
    expect((await inNewCheckout('europe')).code).toBe(0);
    expect([await idOf('eu'), await idOf('us')]).toEqual([expect.any(String), undefined]);
  });

  test('that an overlay for another server is given loses nothing on the first', async ({ expect, onTestFinished }) => {
    const other = await startTemporal({ dynamicConfig: NO_POLLERS });
    onTestFinished(() => other.stop());
    const shop = createPackage(spec);
    await shop.sync([selfHosted('twin')]);
    const id = await idOf('twin');
    expect((await shop.sync([selfHosted('twin')], at(other.address))).writes).not.toContain('delete-namespace');
    expect((await shop.sync([selfHosted('twin')])).writes).not.toContain('delete-namespace');
    expect([await idOf('twin'), await outsider(other).idOf('twin')]).toEqual([id, expect.any(String)]);
  });

  test.for(['lost', 'replaced'])('that is %s in mid-pass stops the pass', async (fate, { expect, onTestFinished }) => {
    const proxy = await startProxy(temporal.address);
    onTestFinished(() => proxy.stop());
    const shop = createPackage(at(proxy.address));
    const others = '{"format":3,"installation":"0123456789ab","workers":{},"namespaces":{}}';
    const fault = () => (fate === 'lost' ? rmSync(shop.ledger) : writeFileSync(shop.ledger, others));
    proxy.inject({ on: 'RegisterNamespace', fault });
    const stopped = await shop.sync([selfHosted(fate)]);
    expect([stopped.code, stopped.report.health.message]).toEqual([1, expect.stringContaining('lost or replaced')]);
    expect(existsSync(shop.ledger) && readFileSync(shop.ledger, 'utf8')).toBe(fate === 'replaced' && others);
    expect((await shop.run('apply')).code).toBe(0);
  });
});

describe.concurrent('a teardown that failed on a running workflow', () => {
  async function failed(name: string, more = {}) {
    const shop = createPackage({ ...spec, hookTimeout: '30s', ...more });
    await shop.sync([selfHosted(name)]);
    const { client } = temporal.existing(name);
    const workflow = await client.workflow.start('any', { taskQueue: 'any', workflowId: 'busy' });
    const running = async () => (await client.workflow.count("ExecutionStatus = 'Running'")).count;
    await waitUntil('it to be counted', running);
    const teardown = await shop.run('apply', '--phase', 'teardown', '--timeout', '1s');
    if (teardown.code !== 1) throw new Error(teardown.stdout + teardown.stderr);
    const end = () => workflow.terminate().then(() => waitUntil('it to end', async () => !(await running())));
    return { shop, end };
  }

  test('is called off by the next deploy, and destroys nothing when its ledger is restored', async ({ expect }) => {
    const { shop, end } = await failed('busy');
    expect((await shop.run('plan')).report).toMatchObject({
      health: { status: 'Degraded' },
      notes: [{ reason: 'teardown-stands' }],
    });
    copyFileSync(shop.ledger, `${shop.ledger}.old`);
    shop.commit([selfHosted('busy'), selfHosted('added')]);
    expect(await shop.run('apply')).toMatchObject({ code: 0, report: { health: { status: 'Healthy' } } });
    expect(await idOf('added')).toBeDefined();

    await end();
    copyFileSync(`${shop.ledger}.old`, shop.ledger);
    expect((await shop.run('apply')).writes).not.toContain('delete-namespace');
    expect(await idOf('busy')).toBeDefined();
  });

  test('does not shorten the wait of what the next deploy removes', async ({ expect }) => {
    const { shop, end } = await failed('slow', { namespaces: { deleteAfter: '1h' } });
    await end();
    shop.commit([]);
    const later = (hours: number) =>
      cli(['apply', shop.directory, '--ledger', shop.ledger], { env: skewed(hours * HOUR) });
    await later(2);
    expect(await idOf('slow')).toBeDefined();
    await later(4);
    await waitUntil('it to go', async () => !(await idOf('slow')));
  });
});

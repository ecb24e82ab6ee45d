import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { fleet } from '../engine/fleet.js';
import { selfHosted } from '../kinds/namespace/manifests.js';
import { createPackage } from '../kinds/namespace/package.js';
import { outsider } from '../kinds/namespace/server.js';
import { cli } from '../support/cli.js';
import { ORDERS } from '../support/package.js';
import { root } from '../support/paths.js';
import { startTemporal } from '../support/temporal.js';
import { releasedBinary } from './origins.js';

const [temporal, released] = await Promise.all([startTemporal(), releasedBinary()]);
afterAll(() => temporal.stop());
const { idOf } = outsider(temporal);
const spec = { connections: { default: { hostPort: temporal.address } } };
const DELETE = { 'deletion-policy': 'delete' };

describe.concurrent('beside the released binary', () => {
  test.for(['plain', 'managed', 'migrate', 'controller'])(
    'the %s package renders the same intent and workloads',
    async (name) => {
      const args = ['render', join(root, 'testdata', name, 'input'), '--offline'];
      const [before, now] = await Promise.all([cli(args, { binary: released }), cli(args)]);
      // The sweep, the teardown hook, the Jobs' rights and a controller worker's wave may differ: none restarts a pod.
      const workloads = (text: string) =>
        text
          .split(/^---\n/m)
          .filter((object) => !/^kind: (CronJob|Role)$|hook: PreDelete$/m.test(object))
          .map((object) =>
            /^kind: \w*WorkerDeployment$/m.test(object) ? object.replace(/.*\/sync-wave.*\n/, '') : object,
          );
      expect([before.code, workloads(now.stdout)]).toEqual([0, workloads(before.stdout)]);
    },
  );

  test('each opens the other’s ledger and lifts the other’s hold', async (context) => {
    const { ns, repo } = await fleet(temporal, context, 'v1', 'v2');
    for (const [holder, releaser] of [
      [undefined, released],
      [released, undefined],
    ]) {
      repo.binary = holder;
      expect((await repo.run(['rollback', 'orders'])).code).toBe(0);
      repo.binary = releaser;
      expect((await repo.sweep()).item('rollout-held').message).toMatch(/An emergency rollback.* v1\b/);
      await repo.run(['release', 'orders']);
      expect((await repo.sync()).actions).toEqual(['set-current v2']);
    }
    expect((await ns.routing(ORDERS)).manager).toBe('temporal-gitops/shop/shop');
  });

  test('it stops at a ledger that holds a guard which it would drop, and runs again once the guard has gone', async (context) => {
    const { repo } = await fleet(temporal, context, 'v1');
    const workers = { orders: { buildId: 'v1', sunset: { scaledownDelay: '1h' } } };
    await repo.commit(workers).sync();
    await repo.commit({}).sync();
    const guarded = readFileSync(repo.ledger, 'utf8');
    repo.binary = released;
    expect(await repo.spawn().done).toMatchObject({ code: 1, stderr: expect.stringContaining('has format 2') });
    expect(readFileSync(repo.ledger, 'utf8')).toBe(guarded);
    repo.binary = undefined;
    writeFileSync(repo.ledger, guarded.replace('"format":2', '"format":3'));
    expect(await repo.spawn().done).toMatchObject({ code: 1, stderr: expect.stringContaining('has format 3') });
    writeFileSync(repo.ledger, guarded);
    await repo.commit(workers).sync();
    repo.binary = released;
    expect((await repo.sweep()).code).toBe(0);
  });

  test('it stops at an intent that limits a take-over, and we keep the fields of a later release', async (context) => {
    const shop = createPackage({ ...spec, image: 'example.com/temporal-gitops:1' });
    shop.commit([selfHosted('limited', { 'take-over-from': 'someone' })]);
    const { stdout } = await cli(['render', shop.directory, '--offline']);
    const text = JSON.parse(/intent\.json: (.*)/.exec(stdout)[1].replace(/^'|'$/g, ''));
    const { decodeIntent } = await import(join(released, '..', 'library', 'index.js'));
    expect(() => decodeIntent(typeof text === 'string' ? text : JSON.stringify(text), 'intent')).toThrow(
      /has format 2/,
    );

    const { repo } = await fleet(temporal, context, 'v1');
    writeFileSync(
      repo.ledger,
      readFileSync(repo.ledger, 'utf8').replace('"key":', '"later":1,"key":').replace('{', '{"table":{},'),
    );
    await repo.commit({ orders: { buildId: 'v1', sunset: { keep: 7 } } }).sweep();
    expect([JSON.parse(readFileSync(repo.ledger, 'utf8')).table, repo.entries()]).toMatchObject([
      {},
      [{ later: 1, keep: 7 }],
    ]);
  });

  test.for([
    ['from', released, undefined],
    ['to', undefined, released],
  ])('a namespace moves safely %s a package on it', async ([way, older, newer]) => {
    const [from, to] = [createPackage(spec, {}, older), createPackage(spec, {}, newer)];
    const name = `moved-${way}`;
    await from.sync([selfHosted(name, DELETE)]);
    const id = await idOf(name);
    expect((await to.sync([selfHosted(name)])).code).toBe(0);
    expect([(await from.sync([])).reasons, await idOf(name)]).toEqual([['not-ours'], id]);
  });
});

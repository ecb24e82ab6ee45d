import { diffLines } from 'diff';
import { expect, test } from 'vitest';
import { parseAllDocuments, stringify } from 'yaml';
import { cli, tempDir } from '../../support/cli.js';
import { deployment, stream, sync, temporalNamespace } from '../diff/packages.js';

/** The objects that Argo CD compares, which are all but the hooks. */
async function compared(objects, { args = ['argocd', 'generate'], revision = 'a'.repeat(40) } = {}) {
  const cwd = tempDir({ 'all.yaml': stream(...objects) });
  const env = {
    ARGOCD_APP_NAME: 'shop',
    ARGOCD_APP_NAMESPACE: 'shop',
    ARGOCD_APP_SOURCE_PATH: '.',
    ARGOCD_APP_REVISION: revision,
    TEMPORAL_GITOPS_PLUGIN_CONFIG: `${tempDir({})}/allow.yaml`,
  };
  const { code, stdout, stderr } = await cli(args, { cwd, env });
  expect(code, stderr).toBe(0);
  return parseAllDocuments(stdout)
    .map((document) => document.toJS())
    .filter(({ metadata }) => !metadata.annotations?.['argocd.argoproj.io/hook']);
}

const intentOf = (objects) => objects.find(({ metadata }) => metadata.name === 'shop-temporal-intent');
const shop = (image, ...more) => [
  sync({ defaults: { temporalNamespace: 'shop' } }),
  deployment('orders', image, { worker: 'orders' }),
  temporalNamespace('shop', 'retain'),
  ...more,
];

test.concurrent('a commit that drops a namespace removes a line that says what follows', async () => {
  const sides = [shop('orders:v1', temporalNamespace('billing', 'delete')), shop('orders:v2')];
  const [base, head] = await Promise.all(
    sides.map(async (objects) => stringify(intentOf(await compared(objects)), { lineWidth: 0 })),
  );
  const removed = diffLines(base, head).flatMap(({ removed, value }) => (removed ? value.split('\n') : []));
  expect(removed.map((line) => line.trim()).filter((line) => line.startsWith('If '))).toEqual([
    'If namespace billing on 127.0.0.1:1 leaves Git: It is deleted, with every workflow history in it.',
    expect.stringMatching(/^If Deployment orders-v1-\S+ shows as deleted: It is not pruned/),
  ]);
});

test.concurrent('the summary is the same at every commit, and the stored intent is untouched', async () => {
  const [first, second, rendered] = await Promise.all([
    compared(shop('orders:v1')),
    compared(shop('orders:v1').toReversed(), { revision: 'b'.repeat(40) }),
    compared(shop('orders:v1'), { args: ['render', '--offline', '.'] }),
  ]);
  expect(intentOf(second)).toEqual(intentOf(first));
  expect(intentOf(first).data).toEqual({ ...intentOf(rendered).data, 'summary.txt': expect.any(String) });
});

test.concurrent('the summary is cut before the ConfigMap outgrows a client-side apply', async () => {
  const workers = Object.fromEntries(Array.from({ length: 1200 }, (_, n) => [`worker-with-a-long-name-${n}`, {}]));
  const objects = [sync({ workers, defaults: { external: true } }), temporalNamespace('shop', 'delete')];
  const intent = intentOf(await compared(objects));
  expect(Buffer.byteLength(JSON.stringify(intent))).toBeLessThan(255 * 1024);
  expect(intent.data['summary.txt']).toMatch(/^If namespace shop .*cut short/s);
});

import { expect, test } from 'vitest';
import { configMap, deployment, usesConfig } from '../../manifests/package/package.js';
import { offline, sync } from './packages.js';

const CHECKSUM = 'metadata.annotations.checksum/config';

function packageOf({
  checksum = 'a',
  chart = 'shop-1',
  name = 'settings',
  level = 'info',
  container = {},
  ...entry
} = {}) {
  const worker = deployment({ container: { ...usesConfig(name), ...container }, labels: { 'helm.sh/chart': chart } });
  Object.assign(worker.spec.template.metadata, { annotations: { 'checksum/config': checksum } });
  return [sync({ workers: { orders: { temporalNamespace: 'shop', ...entry } } }), worker, configMap(name, { level })];
}

async function causes(base, head) {
  const { effects } = await offline(packageOf(base), packageOf(head));
  return effects.map(({ message }) => message).filter((message) => message.startsWith('No image changes.'));
}

test.each([
  [{ checksum: 'b', chart: 'shop-2' }, CHECKSUM],
  [{ name: 'settings-2', level: 'debug' }, 'configMaps.settings-2.level'],
  [{ container: { env: [{ name: 'A', value: 'hunter2' }] } }, 'spec.containers.worker.env.A'],
])('%j names the field that makes the build, and how to ignore it', async (change, field) => {
  expect(await causes({}, change)).toEqual([
    `No image changes. The new build comes from a change to ${field}. If that cannot affect workflow code, list it in spec.workers.orders.buildIdIgnores, and later changes to it make no build.`,
  ]);
});

test('the advice works, after one last build', async () => {
  const buildIdIgnores = [CHECKSUM];
  expect(await causes({}, { buildIdIgnores })).toEqual([
    expect.stringContaining('from the change to spec.workers.orders.buildIdIgnores.'),
  ]);
  expect((await offline(packageOf({ buildIdIgnores }), packageOf({ buildIdIgnores, checksum: 'b' }))).effects).toEqual(
    [],
  );
});

test('a new image or a stated build ID needs no reason', async () => {
  expect(await causes({}, { checksum: 'b', container: { image: 'orders:v2' } })).toEqual([]);
  expect(await causes({ buildId: 'b1' }, { buildId: 'b2', checksum: 'b' })).toEqual([]);
});

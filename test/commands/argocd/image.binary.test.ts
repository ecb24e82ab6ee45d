import { expect, test } from 'vitest';
import { generate, parseManifests } from '../../support/argocd/plugin.js';
import { cli, tempDir } from '../../support/cli.js';
import { deployment, offline, stream, sync } from '../diff/packages.js';

const shop = (spec, image = 'orders:v1') => [
  sync({ image: undefined, teardown: true, defaults: { temporalNamespace: 'shop' }, ...spec }),
  deployment('orders', image, { worker: 'orders' }),
];
const directoryOf = (spec) => tempDir({ 'all.yaml': stream(...shop(spec)) });

/** The image of each Job that the plugin emits. */
async function imagesOf(spec, own) {
  const env = { TEMPORAL_GITOPS_IMAGE: own };
  const rendered = await generate(directoryOf(spec), 'a'.repeat(40), { name: 'shop', namespace: 'shop', env });
  return parseManifests(rendered)
    .filter(({ kind }) => kind.endsWith('Job'))
    .map(({ spec }) => (spec.jobTemplate?.spec ?? spec).template.spec.containers[0].image);
}

test.concurrent('every Job runs the sidecar’s image, unless the package names another', async () => {
  expect(await imagesOf({}, 'sidecar:2')).toEqual(Array(4).fill('sidecar:2'));
  expect(await imagesOf({ image: 'mirror:2' }, 'sidecar:2')).toEqual(Array(4).fill('mirror:2'));
});

// Kubernetes gives an empty value for an annotation that is missing.
test.concurrent.each([undefined, ''])('a sidecar that is told its image is %j renders nothing', async (own) => {
  await expect(imagesOf({}, own)).rejects.toThrow(/all.yaml.*spec.image: is missing.*TEMPORAL_GITOPS_IMAGE/s);
});

test.concurrent('render has no default', async () => {
  const outcome = await cli(['render', directoryOf({}), '--offline'], { env: { TEMPORAL_GITOPS_IMAGE: 'sidecar:2' } });
  expect(outcome).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('spec.image: is missing') });
});

test('a diff needs no image where the plugin will give one, and shows the change to it', async () => {
  expect(await offline(shop({}), shop({}, 'orders:v2'))).toMatchObject({ outcome: 'changed', problems: [] });
  expect(await offline(shop({}), shop({}))).toMatchObject({ outcome: 'unchanged' });
  expect(JSON.stringify(await offline(shop({ image: 'mirror:2' }), shop({})))).toContain('image of the Argo CD plugin');
  expect(await offline(shop({}), shop({ engine: 'plain', teardown: false }))).toMatchObject({ outcome: 'failed' });
});

import { describe, expect, test } from 'vitest';
import { diff, readSides } from '../../../src/commands/diff/index.js';
import { describeProblem } from '../../../src/core/problem.js';
import { loadSource } from '../../../src/manifests/source/index.js';
import { chart } from '../../manifests/source/support.js';
import { tempDir } from '../../support/cli.js';
import { missing } from '../../support/programs.js';
import { deployment, stream, sync } from './packages.js';

function chartWith(files = {}, namespace = 'shop') {
  const manifests = stream(
    sync({ defaults: { temporalNamespace: 'shop' } }),
    deployment('orders', 'orders:{{ .Values.tag }}', { worker: 'orders' }),
  );
  return tempDir({
    'Chart.yaml': chart('shop'),
    'values.yaml': 'tag: v1',
    'templates/all.yaml': manifests.replaceAll('namespace: shop', `namespace: ${namespace}`),
    ...files,
  });
}

const offline = async (base, head, options) => diff(await readSides(base, head, options), undefined);

describe.skipIf(missing('helm')).concurrent('a chart', () => {
  test('that follows the release’s namespace is not taken to be in default', async () => {
    const path = chartWith({}, '{{ .Release.Namespace }}');
    await expect(offline(path, path, {})).rejects.toThrow('--namespace: is not given');
    expect(await offline(path, path, { namespace: 'default' })).toMatchObject({ outcome: 'unchanged', problems: [] });
  });

  test('that names its namespace needs no flag', async () => {
    const path = chartWith({}, 'default');
    expect(await offline(path, path, {})).toMatchObject({ outcome: 'unchanged', problems: [] });
  });
});

describe.skipIf(missing('helm')).concurrent('an .argocd-source file', () => {
  const OWN = '.argocd-source-shop.yaml';
  const tagged = (value) => stream({ plugin: { env: [{ name: 'IMAGE_TAG', value }] } });
  const set = ['tag=$ARGOCD_ENV_IMAGE_TAG'];

  async function read(files, options) {
    const path = chartWith(files);
    const { head } = await readSides('absent', path, options);
    const said = [...head.errors, ...head.warnings].map(describeProblem);
    return { image: head.pkg?.intent.workers[0].pods.images[0], said };
  }

  test('makes a commit of Image Updater’s a rollout', async () => {
    const { effects, problems } = await offline(
      chartWith({ [OWN]: tagged('v2') }),
      chartWith({ [OWN]: tagged('v3') }),
      { set },
    );
    expect(effects).toMatchObject([{ headline: expect.stringMatching(/from v2-\w+ to v3-/) }]);
    expect(problems).toEqual([]);
  });

  test('is never taken for what will be applied, unless its Application is named', async () => {
    const path = chartWith({ [OWN]: tagged('v2') });
    await expect(loadSource(path, { namespace: 'shop' })).rejects.toThrow('one Application: shop');
    expect(JSON.stringify((await loadSource(path, { app: 'prod', namespace: 'shop' })).resources)).toContain(
      'orders:v1',
    );
  });

  const several = {
    '.argocd-source.yaml': tagged('all'),
    [OWN]: tagged('own'),
    '.argocd-source-eu.yaml': tagged('eu'),
  };
  const parameters = { [OWN]: stream({ plugin: { parameters: [{ name: 'set', map: { tag: 'v5' } }] } }) };

  test.each([
    [several, { set, app: 'eu' }, 'orders:eu', undefined],
    [several, { set, app: 'us' }, 'orders:all', undefined],
    [several, { set }, undefined, /several Applications: eu, shop. Name one with --app/],
    [{ [OWN]: tagged('$ARGOCD_APP_NAME-1$HOME') }, { set, app: 'shop' }, 'orders:shop-1', undefined],
    [parameters, {}, 'orders:v5', undefined],
    [parameters, { set: ['tag=v9'] }, 'orders:v5', /replaces all of the Application’s, so --set is not used/],
    [{ [OWN]: tagged('v2') }, {}, 'orders:v1', /shop.yaml: plugin.env: sets IMAGE_TAG, which no parameter uses/],
    [{ [OWN]: tagged(1.1) }, { set }, undefined, /shop.yaml: plugin.env\[0\].value: .*in quotes/],
    [{ [OWN]: 'helm: {parameters: []}' }, {}, 'orders:v1', /shop.yaml: helm: is not read.*manifestTargets.plugin/],
    [{}, { set }, undefined, /\$ARGOCD_ENV_IMAGE_TAG, which is not set/],
  ])('%j with %j gives %s', async (files, options, image, said) => {
    expect(await read(files, options)).toEqual({ image, said: said ? [expect.stringMatching(said)] : [] });
  });
});

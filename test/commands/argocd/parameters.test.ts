import { describe, expect, test } from 'vitest';
import { readApplication } from '../../../src/commands/argocd/application.js';
import { loadSource } from '../../../src/manifests/source/index.js';
import { chart, configMap, valueOfKind } from '../../manifests/source/support.js';
import { tempDir } from '../../support/cli.js';
import { missing } from '../../support/programs.js';

const ENV = {
  ARGOCD_APP_NAME: 'shop-eu',
  ARGOCD_APP_REVISION: 'c0ffee1234',
  ARGOCD_APP_REVISION_SHORT: 'c0ffee1',
  ARGOCD_APP_SOURCE_TARGET_REVISION: '{a},admin=true',
  ARGOCD_APP_TOKEN: 'hunter2',
  TEMPORAL_API_KEY: 'hunter2',
  ARGOCD_ENV_IMAGE_TAG: '1.10',
};
const applicationOf = (parameters) => readApplication({ ...ENV, ARGOCD_APP_PARAMETERS: JSON.stringify(parameters) });
const optionsOf = (parameters) => applicationOf(parameters).options;
const braced = (name) => `$\{${name}}`;

test.each([
  ['tag=$ARGOCD_APP_REVISION', 'tag=c0ffee1234'],
  [`tag=${braced('ARGOCD_APP_REVISION_SHORT')}_x-$ARGOCD_APP_NAME`, 'tag=c0ffee1_x-shop-eu'],
  ['tag=$ARGOCD_ENV_IMAGE_TAG', 'tag=1.10'],
  ['project=$ARGOCD_APP_PROJECT_NAME', 'project='],
  ['text=$$ARGOCD_APP_NAME', 'text=$ARGOCD_APP_NAME'],
  ['password=pa$$w$ord', 'password=pa$$w$ord'],
  ['key=$TEMPORAL_API_KEY', 'key=$TEMPORAL_API_KEY'],
])('set: %s gives %s', (string, expected) => {
  expect(optionsOf([{ name: 'set', string }]).set).toEqual([expected]);
});

test('a kustomize image takes build variables too', () => {
  expect(optionsOf([{ name: 'image', array: ['orders:$ARGOCD_APP_REVISION'] }]).image).toEqual(['orders:c0ffee1234']);
});

test.each([
  ['$ARGOCD_APP_REVISON', 'Did you mean "ARGOCD_APP_REVISION"?'],
  ['$ARGOCD_ENV_TAG', 'Set TAG in plugin.env'],
  ['$ARGOCD_APP_TOKEN', 'is not one of Argo CD’s build variables'],
])('%s is refused', (variable, message) => {
  expect(() => optionsOf([{ name: 'set', map: { tag: variable } }])).toThrow(message);
});

test('an entry of plugin.env that no parameter uses is named', () => {
  expect(applicationOf([]).warnings).toMatchObject([{ message: expect.stringContaining('sets IMAGE_TAG') }]);
  expect(applicationOf([{ name: 'image', array: ['orders:$ARGOCD_ENV_IMAGE_TAG'] }]).warnings).toEqual([]);
});

test.each([
  [
    { string: 'a: b\npw: *hunter2' },
    /^--values-object: is not valid YAML at line \d\. Give one mapping as text, as in a values file\.$/,
  ],
  [{ string: '[a]' }, 'is not a mapping'],
  [{ map: { a: 'b' } }, 'is not a mapping'],
])('values-object %j is refused', (value, message) => {
  expect(() => optionsOf([{ name: 'values-object', ...value }])).toThrow(message);
});

describe.skipIf(missing('helm')).concurrent('with Helm', () => {
  const optional = { name: 'ignore-missing-value-files', string: 'true' };

  async function valuesWith(...parameters) {
    const cwd = tempDir({
      'shop/Chart.yaml': chart('shop'),
      'shop/templates/a.yaml': configMap('a', 'data: {{ toJson .Values }}'),
      'shop/base.yaml': 'a: base\nb: base',
      'env/shop-eu.yaml': 'b: eu',
    });
    return valueOfKind(await loadSource('shop', { ...optionsOf(parameters), cwd, confineTo: cwd }), 'ConfigMap').data;
  }

  test('optional files keep their order, a path may start at the top, and a branch’s name stays one value', async () => {
    const values = { name: 'values', array: ['base.yaml', 'absent.yaml', '/env/$ARGOCD_APP_NAME.yaml'] };
    const set = { name: 'set', map: { branch: '$ARGOCD_APP_SOURCE_TARGET_REVISION' } };
    expect(await valuesWith(values, optional, set)).toEqual({ a: 'base', b: 'eu', branch: '{a},admin=true' });
  });

  test('inline values outrank files, yield to set, and take variables as text', async () => {
    const string = 'b: inline\nc: inline\nmore: {tag: $ARGOCD_ENV_IMAGE_TAG, list: [1, "no"]}';
    expect(
      await valuesWith(
        { name: 'set', string: 'c=set' },
        { name: 'values-object', string },
        { name: 'values', array: ['base.yaml'] },
      ),
    ).toEqual({ a: 'base', b: 'inline', c: 'set', more: { tag: '1.10', list: [1, 'no'] } });
  });

  test('a value in a map keeps its commas, unless it is a list', async () => {
    const map = { options: 'name=orders,env=prod', escaped: 'a\\,b', list: '{a,b}' };
    const values = await valuesWith({ name: 'set', map }, { name: 'set', array: ['x=one,y=two'] });
    expect(values).toEqual({ options: map.options, escaped: 'a,b', list: ['a', 'b'], x: 'one', y: 'two' });
  });

  test.each([
    ['absent.yaml', 'false', 'If the file is optional, set ignore-missing-value-files'],
    ['absent.yaml', 'yes', 'Write true or false'],
    ['../env/*.yaml', 'true', 'Patterns are not expanded'],
    ['$values/prod.yaml', 'true', 'another source'],
    ['/../absent.yaml', 'true', 'leads outside the repository'],
  ])('%s is refused with ignore-missing-value-files: %s', async (file, string, message) => {
    await expect(valuesWith({ name: 'values', array: [file] }, { ...optional, string })).rejects.toThrow(message);
  });
});

import { describe, expect, test } from 'vitest';
import { loadOptionsOf } from '../../../src/commands/argocd/application.js';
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
};
const optionsOf = (parameters) => loadOptionsOf({ ...ENV, ARGOCD_APP_PARAMETERS: JSON.stringify(parameters) });
const braced = (name) => `$\{${name}}`;

test.each([
  ['tag=$ARGOCD_APP_REVISION', 'tag=c0ffee1234'],
  [`tag=${braced('ARGOCD_APP_REVISION_SHORT')}_x-$ARGOCD_APP_NAME`, 'tag=c0ffee1_x-shop-eu'],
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
  ['$ARGOCD_APP_TOKEN', 'is not one of Argo CD’s build variables'],
])('%s is refused', (variable, message) => {
  expect(() => optionsOf([{ name: 'set', map: { tag: variable } }])).toThrow(message);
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

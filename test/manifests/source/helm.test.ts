import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { loadSource } from '../../../src/manifests/source/index.js';
import { tempDir } from '../../support/cli.js';
import { missing } from '../../support/programs.js';
import { chart, configMap, manifest, names, valueOfKind } from './support.js';

const CHART = {
  'shop/Chart.yaml': chart('shop'),
  'shop/values.yaml': 'a: chart\nb: chart\nc: chart',
  'shop/prod,eu.yaml': 'b: prod\nc: prod',
  'shop/templates/config.yaml': configMap(
    '{{ .Release.Name }}',
    'data: {{ merge (dict "ns" .Release.Namespace "kube" .Capabilities.KubeVersion.Minor "keda" (.Capabilities.APIVersions.Has "keda.sh/v1alpha1")) .Values | toJson }}\n',
  ),
  'shop/templates/off.yaml': '{{ if false }}kind: A{{ end }}',
  'shop/templates/test.yaml': configMap('test', '  annotations: {helm.sh/hook: test}\n'),
};

describe.skipIf(missing('helm')).concurrent('Helm', () => {
  test('a chart is rendered under its own name, without its tests', async () => {
    const source = await loadSource('shop', { cwd: tempDir(CHART) });
    expect([source.kind, ...names(source)]).toEqual(['helm', 'shop']);
    expect(source.resources[0].origin.file).toBe('shop/templates/config.yaml');
  });

  test.each(['prod,eu.yaml', 'shop/prod,eu.yaml'])('the options reach it as text, with --values %s', async (values) => {
    const source = await loadSource('shop', {
      cwd: tempDir(CHART),
      namespace: 'eu',
      releaseName: 'mine',
      values: [values],
      set: ['c=$(id) `id`', '--debug=x'],
      destination: { releaseName: 'app', kubeVersion: '1.31', apiVersions: ['keda.sh/v1alpha1'] },
    });
    expect(valueOfKind(source, 'ConfigMap')).toMatchObject({
      metadata: { name: 'mine' },
      data: { a: 'chart', b: 'prod', c: '$(id) `id`', '--debug': 'x', ns: 'eu', kube: '31', keda: true },
    });
  });

  test('a fault in the output names its template, with advice that fits a chart', async () => {
    const cwd = tempDir({
      ...CHART,
      'shop/templates/account.yaml': manifest('ServiceAccount', '{{ .Values.account }}'),
      'shop/templates/more/twice.yaml': `${configMap('a')}---\n${configMap('b')}${configMap('c')}`,
    });
    const { message } = await loadSource('shop', { cwd }).catch((error) => error);
    expect(message).toMatch(/^shop\/templates\/account.yaml: metadata.name: is missing.*check that value\.$/m);
    expect(message).toMatch(/^shop\/templates\/more\/twice.yaml: .*is given twice/m);
    expect(message).not.toContain('.krmignore');
  });

  test('a chart can tell that temporal-gitops renders it', async () => {
    const guarded = `{{ if .Capabilities.APIVersions.Has "temporal-gitops.dev/v1alpha1" }}\n${configMap('ours')}{{ end }}`;
    const cwd = tempDir({ ...CHART, 'shop/templates/ours.yaml': guarded });
    expect(names(await loadSource('shop', { cwd }))).toContain('ours');
  });

  test('a committed dependency is used, whatever its directory is called', async () => {
    const cwd = tempDir({
      ...CHART,
      'shop/Chart.yaml': chart(
        'shop',
        'dependencies: [{name: common, version: 1.0.0, repository: "http://127.0.0.1:1"}]',
      ),
      'shop/charts/our-common/Chart.yaml': chart('common'),
      'shop/charts/our-common/templates/a.yaml': configMap('patched'),
    });
    expect(names(await loadSource('shop', { cwd, confineTo: cwd })).sort()).toEqual(['patched', 'shop']);
  });

  test('file:// dependencies are brought in without writing to the chart', async () => {
    const needs = (name) => `dependencies: [{name: ${name}, version: 1.0.0, repository: "file://../${name}"}]`;
    const cwd = tempDir({
      ...CHART,
      'shop/Chart.yaml': chart('shop', needs('common')),
      'common/Chart.yaml': chart('common', needs('deeper')),
      'deeper/Chart.yaml': chart('deeper'),
      'deeper/templates/a.yaml': configMap('deeper'),
    });
    const before = readdirSync(cwd, { recursive: true });
    expect(names(await loadSource('shop', { cwd, confineTo: cwd })).sort()).toEqual(['deeper', 'shop']);
    expect(readdirSync(cwd, { recursive: true })).toEqual(before);
  });

  test.each([
    ['a: b', 'pw=ab,hunter2', 'failed parsing --set data'],
    ['a: {{ .Values.pw }}', 'pw=*hunter2', 'unknown anchor'],
    ['a: {{ .Values.pw }}', 'pw=!!int hunter2', 'as a !!int'],
    ['a: {{ "{{" }}{{ .Values.pw }}}}', 'pw=hunter2', 'invalid map key'],
    ['{{ range .Values.pw }}{{ end }}', 'pw=hunter2', 'bad.yaml:1'],
    ['{{ tpl .Values.pw . }}', 'pw=hunter2{{', 'error calling tpl'],
    ['a: b', 'token=hunter2', 'not match pattern'],
  ])('the error for %s with --set %s quotes no value', async (template, set, cause) => {
    const schema = '{"properties": {"token": {"pattern": "^x"}}}';
    const cwd = tempDir({ ...CHART, 'shop/templates/bad.yaml': template, 'shop/values.schema.json': schema });
    const { message } = await loadSource('shop', { cwd, set: [set] }).catch((error) => error);
    expect(message).toContain(cause);
    expect(message).not.toContain('hunter2');
  });

  test.each([
    [{ 'shop/templates/bad.yaml': '{{ required "give a tag" .Values.tag }}' }, {}, 'give a tag'],
    [{ 'shop/bad.yaml': 'a: [' }, { values: ['bad.yaml'] }, 'failed to parse bad.yaml'],
    [{}, { values: ['absent.yaml'] }, 'absent.yaml: does not exist'],
    [{ 'prod,eu.yaml': '' }, { values: ['prod,eu.yaml'] }, 'could be shop/prod,eu.yaml or prod,eu.yaml'],
    [{}, { releaseName: '--post-renderer=x' }, '--release-name: is not valid'],
    [{}, { image: ['a:1'] }, '--image: is for a kustomization'],
  ])('%j with %j is refused', async (files, options, message) => {
    await expect(loadSource('shop', { cwd: tempDir({ ...CHART, ...files }), ...options })).rejects.toThrow(message);
  });
});

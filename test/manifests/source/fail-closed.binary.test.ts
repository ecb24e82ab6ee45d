import { describe, expect, test } from 'vitest';
import { stream, sync } from '../../commands/diff/packages.js';
import { transformer } from '../../functions/package.js';
import { cli, tempDir } from '../../support/cli.js';
import { missing } from '../../support/programs.js';

const annotations = { 'config.kubernetes.io/local-config': 'true' };
const local = (spec = {}) => stream({ ...sync(spec), metadata: { ...sync().metadata, annotations } });
const kustomized = (text, more = '') => ({
  'sync.yaml': text,
  'kustomization.yaml': `resources: [sync.yaml]\n${more}`,
});
const chart = (values = '') => ({
  'Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
  'values.yaml': values,
  'templates/sync.yaml': `{{- if or (.Capabilities.APIVersions.Has "temporal-gitops.dev/v1alpha1") (.Values.temporalGitops).enabled }}\n${stream(sync())}{{- end }}\n`,
});

describe.skipIf(missing('kustomize', 'helm')).concurrent('a TemporalSync that Argo CD alone would not see', () => {
  test.each([
    ['local config under kustomize', kustomized(local()), /local-config.*Remove this annotation/s],
    ['behind a chart’s condition', chart(), /sync.yaml.*temporalGitops.enabled: true/s],
    ['in a subdirectory', { 'temporal/sync.yaml': stream(sync()) }, /sync.yaml.*Move its file to the top/s],
  ])('%s still renders, and every command says what to change', async (_, files, mend) => {
    const cwd = tempDir(files);
    const [render, plan, diff, plugin] = await Promise.all([
      cli(['render', '.', '--offline'], { cwd }),
      cli(['plan', '.'], { cwd }),
      cli(['diff', '.', '.', '--offline', '-o', 'json'], { cwd }),
      cli(['argocd', 'generate'], { cwd, env: { ARGOCD_APP_NAME: 'shop', ARGOCD_APP_NAMESPACE: 'shop' } }),
    ]);
    expect([render.code, plan.code, diff.code, plugin.code]).toEqual([0, 0, 0, 0]);
    for (const said of [render.stderr, plan.stderr, diff.stdout, plugin.stdout]) expect(said).toMatch(mend);
    for (const { stdout } of [render, plugin]) expect(stdout).not.toMatch(/^kind: TemporalSync/m);
  });

  test.each([
    ['an ordinary one under kustomize', kustomized(stream(sync()))],
    ['local config in a plain directory', { 'sync.yaml': local() }],
    ['one that Argo CD does not apply', kustomized(local({ engine: 'plain' }))],
    [
      'one beside our function',
      { ...kustomized(local(), 'transformers: [fn.yaml]'), 'fn.yaml': transformer('render') },
    ],
    ['a chart whose values turn it on', chart('temporalGitops: {enabled: true}')],
  ])('is not %s', async (_, files) => {
    expect(await cli(['render', tempDir(files), '--offline'])).toMatchObject({ code: 0, stderr: '' });
  });
});

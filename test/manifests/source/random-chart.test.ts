import { describe, expect, test } from 'vitest';
import { describeProblem } from '../../../src/core/problem.js';
import { toYaml } from '../../../src/manifests/krm/index.js';
import { readIntent } from '../../../src/manifests/package/read.js';
import { loadSource } from '../../../src/manifests/source/index.js';
import { tempDir } from '../../support/cli.js';
import { missing } from '../../support/programs.js';
import { configMap, connection, controller, deployment, object, sync, usesConfig } from '../package/package.js';
import { chart } from './support.js';

/** Reads a chart of these manifests, in which the word RANDOM is a new text each time and NOW is the time. */
async function readChart(...manifests) {
  const text = manifests
    .map((manifest) => toYaml(manifest))
    .join('---\n')
    .replaceAll('RANDOM', 'r{{ randAlphaNum 12 | lower }}')
    .replaceAll('NOW', 't{{ now | unixEpoch }}');
  const cwd = tempDir({ 'Chart.yaml': chart('shop'), 'templates/all.yaml': text });
  const { intent, warnings } = readIntent((await loadSource('.', { cwd })).resources);
  return { buildId: intent.workers[0].buildId, warnings: warnings.map(describeProblem) };
}

const annotated = (annotations) => {
  const made = deployment();
  made.spec.template.metadata.annotations = annotations;
  return made;
};

describe.skipIf(missing('helm')).concurrent('a chart that makes values up', () => {
  test.each([
    ['spec.containers.worker.env.NONCE', [deployment({ container: { env: [{ name: 'NONCE', value: 'RANDOM' }] } })]],
    ['metadata.annotations.example.com/rollme', [annotated({ 'example.com/rollme': 'RANDOM' })]],
    ['metadata.labels.deployed', [deployment({ labels: { deployed: 'NOW' } })]],
    ['spec.containers.worker.args.1', [deployment({ container: { args: ['--nonce', 'RANDOM'] } })]],
    ['configMaps.env.nonce', [deployment({ container: usesConfig('env') }), configMap('env', { nonce: 'RANDOM' })]],
  ])('is warned about %s, and has one build ID once that is ignored', async (field, manifests) => {
    const warned = await readChart(sync(), ...manifests);
    expect(warned.warnings).toEqual([expect.stringMatching(/^templates\/all.yaml: .* changes each time/)]);
    expect(warned.warnings[0]).toContain(`add "${field}" to spec.workers.orders.buildIdIgnores`);

    const ignoring = sync({ workers: { orders: { buildIdIgnores: [field] } } });
    const first = await readChart(ignoring, ...manifests);
    expect(first.buildId).not.toBe(warned.buildId);
    expect(await readChart(ignoring, ...manifests)).toEqual({ buildId: first.buildId, warnings: [] });
  });

  test.each([
    [/image: changes each time.*only on Git\.$/, [sync(), deployment({ container: { image: 'orders:RANDOM' } })]],
    [/image: .*the controller makes a new version/, [sync(), connection(), controller({ image: 'orders:RANDOM' })]],
    [/orders.buildId: changes each time/, [sync({ workers: { orders: { external: true, buildId: 'RANDOM' } } })]],
  ])('is warned about %s', async (pattern, manifests) => {
    expect((await readChart(...manifests)).warnings).toEqual([expect.stringMatching(pattern)]);
  });

  test('gets no warning for what no build ID is made from', async () => {
    const options = { unsafeCustomBuildID: 'b1' };
    const { warnings } = await readChart(
      sync({ workers: { mail: { buildId: 'b1' } } }),
      deployment(),
      deployment({ name: 'mail', labels: { nonce: 'RANDOM' } }),
      object('v1', 'Secret', 'password', { stringData: { password: 'RANDOM' } }),
      connection(),
      controller({ name: 'billing', image: 'billing:RANDOM', options }),
    );
    expect(warnings).toEqual([]);
  });
});

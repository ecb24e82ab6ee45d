import { describe, expect, test } from 'vitest';
import { diff, readSides } from '../../../src/commands/diff/index.js';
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

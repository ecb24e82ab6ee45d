import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '../test/support/paths.js';
import { missing } from '../test/support/programs.js';
import { type Figure, memory, within } from './figures.js';
import { barePeak, medians, peakOf, product, REPORT_PEAK, timed } from './measure.js';
import { largestResourceList, packageOf, resourceListOf } from './packages.js';

/** Fails unless the output has the sweep, and a versioned copy of each worker. */
function checkRendered(output: string, workers: number): void {
  assert.match(output, /kind: CronJob/);
  assert.equal(output.match(/name: TEMPORAL_WORKER_BUILD_ID/g)?.length ?? 0, workers);
}

async function render(path: string, workers: number): Promise<number> {
  const { seconds, stdout } = await product(['render', '--offline', path]);
  checkRendered(stdout, workers);
  return seconds;
}

export async function kpt(): Promise<Figure[]> {
  if (missing('kpt')) return [];
  const files = packageOf(1000);
  const pipeline = (exec: string) => async () => {
    const Kptfile = JSON.stringify({
      apiVersion: 'kpt.dev/v1',
      kind: 'Kptfile',
      metadata: { name: 'shop' },
      pipeline: { mutators: [{ exec }] },
    });
    const dir = tempDir({ ...files, Kptfile });
    const { seconds } = await timed('kpt', ['fn', 'render', '--allow-exec', dir]);
    if (exec !== 'cat') {
      const written = readdirSync(dir, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.yaml'));
      checkRendered(written.map((name) => readFileSync(join(dir, name), 'utf8')).join(''), 10);
    }
    return seconds;
  };
  const seconds = await medians(7, { ours: pipeline('temporal-gitops fn render --offline'), cat: pipeline('cat') });
  return [within('1,000 resources through `fn render`', seconds.ours, ['`cat`', seconds.cat], 2)];
}

export async function scale(): Promise<Figure[]> {
  const files = packageOf(10_000);
  const [small, large] = [tempDir(packageOf(1000)), tempDir(files)];
  const seconds = await medians(3, { small: () => render(small, 10), large: () => render(large, 100) });
  const rendered = await product(['render', '--offline', large], { env: REPORT_PEAK });
  const filtered = await product(['fn', 'render', '--offline'], { env: REPORT_PEAK, stdin: resourceListOf(files) });
  checkRendered(filtered.stdout, 100);
  // If the heap is too small, this run throws.
  const largest = await product(['fn', 'render', '--offline'], {
    env: { NODE_OPTIONS: `${REPORT_PEAK.NODE_OPTIONS} --max-old-space-size=512` },
    stdin: largestResourceList(),
  });
  checkRendered(largest.stdout, 0);
  const bare = await barePeak();
  return [
    within('offline render of 10,000 resources', seconds.large, ['1,000 resources', seconds.small], 12),
    memory('its peak memory', peakOf(rendered), bare, 400),
    memory('peak memory of `fn render` on the same', peakOf(filtered), bare, 400),
    {
      ...memory('peak memory of `fn render` near the limits', peakOf(largest), bare, 512),
      target: 'fits a 512 MB heap',
      holds: true,
    },
  ];
}

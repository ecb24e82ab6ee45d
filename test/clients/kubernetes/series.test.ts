import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { seriesData, seriesIn } from '../../../src/clients/kubernetes/series.js';
import { formatTime } from '../../../src/core/duration.js';
import { MOST_POINTS, withReport } from '../../../src/stored/series.js';
import { report, worker } from '../../report/fixtures.js';

const START = Date.UTC(2026, 2, 1);
const at = (seconds: number) => formatTime(START + seconds * 1000);
const sync = { namespace: 'apps', name: 'shop' };

function analysis(runs: number, verdict = 'passing') {
  return { verdict, candidate: { runs, medianSeconds: undefined }, current: { runs: runs * 9 } };
}

function ramping(percentage: number, runs: number, { key = 'orders', target = 'v2', epoch = START } = {}) {
  const ramp = { buildId: target, percentage };
  return worker(key, [], { target, current: 'v1', ramp, steering: { epoch }, analysis: analysis(runs) });
}

const look = (seconds: number, row: object, more = {}) => report({ time: at(seconds), workers: [row], ...more });
/** Each report goes through JSON, as it does from one Job to the next. */
const after = (reports: object[]) =>
  reports.reduce((stored, one) => JSON.parse(JSON.stringify(withReport(stored, one))), []);
const shown = ([{ points }]) => points.map(({ percentage, candidate }) => `${percentage}%: ${candidate.runs}`);

function write(seconds: number, percentage: number, figures: object) {
  const compared = { buildId: 'v2', baseline: 'v1', rampedAt: at(0) };
  return { time: at(seconds), worker: 'orders', analysis: { ...compared, percentage, ...figures } };
}

test('a series has each change of the figures and the look that ended each step, and outlasts the rollout', () => {
  const actions = [write(30, 10, analysis(25)), write(50, 50, analysis(40, 'rejected'))];
  const series = after([
    look(0, ramping(10, 0)),
    look(10, ramping(10, 9)),
    look(20, ramping(10, 9)),
    look(30, ramping(50, 0), { actions: actions.slice(0, 1) }),
    look(30, ramping(50, 0), { actions: actions.slice(0, 1) }),
    look(40, ramping(50, 30), { actions: actions.slice(0, 1) }),
    look(50, worker('orders', []), { actions }),
    look(300, worker('orders', [])),
    report({ outcome: 'failed' }),
  ]);
  expect(shown(series)).toEqual(['10%: 0', '10%: 9', '10%: 25', '50%: 0', '50%: 30', '50%: 40']);
  expect(series).toMatchObject([{ worker: 'orders', buildId: 'v2', baseline: 'v1', rampedAt: at(0) }]);
  expect(series[0].points.at(-1)).toEqual({ time: at(50), percentage: 50, ...analysis(40, 'rejected') });
  expect(withReport(series, report())).toEqual([]);
});

test.each([
  [
    'goes on into the bake',
    worker('orders', [], {
      target: 'v2',
      current: 'v2',
      probation: { buildId: 'v2', previous: 'v1' },
      analysis: analysis(3),
    }),
    2,
  ],
  ['begins anew with another build', ramping(10, 3, { target: 'v3' }), 1],
  ['begins anew with another ramp of the same build', ramping(10, 3, { epoch: START + 50_000 }), 1],
])('a series %s', (_, row, length) => {
  expect(shown(after([look(0, ramping(10, 9)), look(60, row)]))).toHaveLength(length);
});

test('a rollout of many hours keeps few points, evenly spread, with its first and the end of each step', () => {
  const looks = Array.from({ length: 2000 }, (_, index) => look(index * 10, ramping(index < 7 ? 10 : 50, index)));
  const series = looks.reduce(withReport, []);
  const { points } = series[0];
  expect(points.length).toBeGreaterThan(MOST_POINTS / 2);
  expect(points.length).toBeLessThanOrEqual(MOST_POINTS);
  expect(shown(series)).toEqual(expect.arrayContaining(['10%: 0', '10%: 6', '50%: 1999']));
  const gaps = points.slice(1).map(({ time }, index) => Date.parse(time) - Date.parse(points[index].time));
  expect(Math.max(...gaps)).toBeLessThan((2.1 * 20_000_000) / MOST_POINTS);
});

test('the series of many workers fit beside the largest report, and the latest rollouts are the ones that stay', async () => {
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647);
  const stored = Array.from({ length: 600 }, (_, index) => ({
    worker: `w${index}`,
    buildId: 'v2',
    points: Array.from({ length: 40 }, (_, point) => ({
      time: at(index * 1000 + point * 10),
      percentage: 10,
      ...analysis(random()),
    })),
  }));
  const packed = gzipSync(JSON.stringify({ format: 1, series: stored })).toString('base64');
  const live = { metadata: {}, binaryData: { 'series.json.gz': packed } };
  const binaryData = await seriesData(sync, live, report({ workers: stored.map((one) => worker(one.worker, [])) }));
  const bytes = Buffer.from(binaryData['series.json.gz'], 'base64');
  expect(bytes.length).toBeLessThan((1024 - 900) * 1024);
  const { series } = JSON.parse(gunzipSync(bytes).toString());
  expect(series.length).toBeGreaterThan(300);
  expect(series.at(-1).points.at(-1)).toEqual(stored.at(-1).points.at(-1));
});

test('a status with no series, or with damaged ones, opens', () => {
  expect(seriesIn(sync, { metadata: {}, binaryData: {} })).toEqual([]);
  expect(seriesIn(sync, { metadata: {}, binaryData: { 'series.json.gz': 'AAAA' } })).toEqual([]);
});

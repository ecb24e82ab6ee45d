import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect, onTestFinished, test } from 'vitest';
import { DAY, HOUR, MINUTE, SECOND } from '../../../../src/core/duration.js';
import { known } from '../../../../src/core/facts.js';
import { metricCalls } from '../../../../src/kinds/worker/analysis/backend/prometheus.js';
import { withBuildId } from '../../../../src/kinds/worker/analysis/promql.js';
import { metrics as signal } from '../../../../src/kinds/worker/analysis/signals/metrics.js';
import { renderPackage } from '../../../../src/manifests/package/render.js';
import { offline } from '../../../commands/diff/packages.js';
import { deployment, read, sync } from '../../../manifests/package/package.js';
import { current, decide, figures, inactive, routing, samples } from '../plan/state.js';
import { judged, settingsOf } from './judge.js';

const ENOUGH = { started: { candidate: figures(50), current: figures(50) } };
const DECLINES = { name: 'declines', prometheus: 'http://127.0.0.1:1', query: 'd{build="$BUILD_ID"}', max: 1 };
const TOKEN = { tokenSecretRef: { name: 'prometheus', key: 'token' } };
const EVERY = 15 * SECOND;

test.each([
  ['d{b="$BUILD_ID"}', 'a"} or x{b="\\', String.raw`d{b="a\"} or x{b=\"\\"}`],
  ["d{b='$BUILD_ID'}", `a'"`, String.raw`d{b='a\'"'}`],
  ['d{b=`x\\$BUILD_ID`}', 'a`}', 'd{b="x\\\\a`}"}'],
  ['d{b=~"$BUILD_ID-.*"}', '1.2+a|b', String.raw`d{b=~"1\\.2\\+a\\|b-.*"}`],
  ['d{b !~ `$BUILD_ID`, c="$BUILD_ID$BUILD_ID"}', '$&.', String.raw`d{b !~ "\\$&\\.", c="$&.$&."}`],
  ['# it\'s "$BUILD_ID"\nd{a="#\\"", b="$BUILD_ID"}', 'v2', '# it\'s "$BUILD_ID"\nd{a="#\\"", b="v2"}'],
])('a build ID stays text in %j', (query, buildId, filled) => expect(withBuildId(query, buildId)).toBe(filled));

/** Each series is its values, 15 seconds apart from the start of the step. Null is no data. */
function readings(candidate, ofCurrent = [], metric = {}) {
  const seriesOf = (values) => values.flatMap((value, index) => (value === null ? [] : { at: index * EVERY, value }));
  const end = ((candidate[0]?.length ?? 1) - 1) * EVERY;
  return {
    metric: { ...DECLINES, ...metric },
    since: 0,
    end,
    candidate: candidate.map(seriesOf),
    current: ofCurrent.map(seriesOf),
  };
}

const ONE = { settings: settingsOf({ metrics: [DECLINES] }) };
const AT_LEAST = { min: 1, max: undefined, query: 'rate(d{build="$BUILD_ID"}[1m])' };

test.each([
  ['within bounds', readings([[0, 1]]), 'passing'],
  ['no data', readings([]), 'inconclusive'],
  ['data that has stopped', readings([[0, 0, null]]), 'inconclusive'],
  ['one noisy scrape', readings([[0, 9, 9, 9, 9]]), 'held'],
  ['one good reading after it', readings([[0, 9, 9, 9, 9, 0]]), 'held'],
  ['and then more', readings([[0, 9, 9, 9, 9, 0, 0, 0]]), 'passing'],
  ['a minute out of bounds', readings([[9, 9, 9, 9, 9]]), 'rejected'],
  ['a minute that nobody saw', readings([[9, 9, 9, 9, 9, 0, 0, 0]]), 'rejected'],
  ['readings out of bounds with gaps', readings([[9, 9, null, 9, 9, 9]]), 'held'],
  ['one series of two', readings([Array(5).fill(0), Array(5).fill(Infinity)]), 'rejected'],
  ['Current out of bounds alike', readings([[9, 9, 9, 9, 9]], [[8, 9, 7, 8, 9]]), 'held'],
  ['Current only just out', readings([[9, 9, 9, 9, 9]], [[2, 2, 2, 2, 2]]), 'rejected'],
  ['a rate that is still rising to its min', readings([Array(8).fill(0)], [], AT_LEAST), 'held'],
  ['a rate that stays under it', readings([Array(9).fill(0)], [], AT_LEAST), 'rejected'],
])('%s', (_, given, is) => expect(judged(ENOUGH, ONE, [given]).is).toBe(is));

test('both builds have their figures', () => {
  const { summary, words } = judged(ENOUGH, ONE, [readings([[0.5]], [[0.25]])]);
  expect([summary.candidate.metrics, summary.current.metrics]).toEqual([{ declines: 0.5 }, { declines: 0.25 }]);
  expect(words).toMatch(/on v2, .*declines 0.5; .*on v1, .*declines 0.25/);
});

describe('a step whose pause is over, with inconclusive: proceed', () => {
  const DOWN = { state: 'failed', error: 'declines: down' };
  const BAD = { started: { candidate: figures(50, 50), current: figures(50) } };
  test.each([
    ['has no data', known([readings([])]), ENOUGH, 'promote set-current'],
    ['cannot read its metrics', DOWN, ENOUGH, 'rollout-unreadable'],
    ['cannot, and has runs that fail', DOWN, BAD, 'clear-ramp clear-ramp'],
    ['may not read them', known(null), ENOUGH, 'analysis-unread'],
    ['has a metric out of bounds', known([readings([[9]])]), ENOUGH, 'analysis-unfavourable'],
  ])('%s', (_, metrics, runs, line) => {
    const analysis = settingsOf({ metrics: [DECLINES], inconclusive: 'proceed' });
    const steps = [{ rampPercentage: 50, pauseDuration: MINUTE }];
    const { lines } = decide({
      worker: { buildId: 'v2', routing: routing({ strategy: 'Progressive', steps, analysis }) },
      versions: { v1: current(DAY), v2: inactive(2 * HOUR, { polled: 0 }) },
      ramp: { buildId: 'v2', percentage: 50 },
      rampAge: HOUR,
      facts: { samples: known(samples(runs)), metrics },
    });
    expect(lines[0]).toBe(`v2 ${line}`);
  });
});

describe('the calls', () => {
  const NOW = 100 * MINUTE;
  const matrix = (...values) =>
    JSON.stringify({ status: 'success', data: { resultType: 'matrix', result: [{ values }] } });

  async function listen(answer: (response, form: URLSearchParams) => void) {
    const requests = [];
    const server = createServer(async (request, response) => {
      const form = new URLSearchParams(Buffer.concat(await request.toArray()).toString());
      requests.push({ url: request.url, authorization: request.headers.authorization, ...Object.fromEntries(form) });
      answer(response, form);
    }).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close().closeAllConnections());
    await once(server, 'listening');
    return { prometheus: `http://127.0.0.1:${server.address().port}`, requests };
  }

  function gather(metrics, step = {}, clients = {}) {
    const calls = metricCalls({ now: () => NOW, readInput: async () => 'hunter2\n', ...clients } as never);
    const ref = { buildId: 'v2', current: 'v1', since: NOW - 70 * SECOND, settings: { metrics }, ...step };
    return signal.source.gather(calls as never, ref as never);
  }

  test('ask for each build over its own window, with the token, and drop NaN', async () => {
    const { prometheus, requests } = await listen((response) => response.end(matrix([1, 'NaN'], [2, '+Inf'])));
    const before = { since: 0, until: HOUR };
    const [{ candidate }] = await gather([{ ...DECLINES, ...TOKEN, prometheus: `${prometheus}/prom/` }], { before });
    expect(candidate).toEqual([[{ at: 2000, value: Infinity }]]);
    const common = { url: '/prom/api/v1/query_range', authorization: 'Bearer hunter2', step: '15' };
    expect(requests.toSorted((a, b) => a.end - b.end)).toEqual([
      { ...common, query: 'd{build="v1"}', start: '2700', end: '3600' },
      { ...common, query: 'd{build="v2"}', start: '5940', end: '6000' },
    ]);
  });

  test.each([
    ['a refusal that echoes the token', (to) => to.writeHead(401).end('{"error":"bad hunter2"}'), /HTTP 401\.$/],
    ['a complaint that does', (to) => to.writeHead(400).end('{"error":"bad hunter2"}'), /HTTP 400: bad \*\*\*$/],
    ['a login page', (to) => to.end('<html>hunter2'), /did not answer as Prometheus does/],
    ['an endless answer', (to) => to.write(Buffer.alloc(2 ** 21)), /over 1 MiB/],
    ['a cut connection', (to) => to.destroy(), /did not answer \(\w+\)/],
    ['an answer that never ends', (to) => to.write('{'), /did not answer within 5s/],
    [
      'a store that is down',
      (to) => to.end('{"data":{"resultType":"matrix","result":[]},"warnings":["hunter2"]}'),
      /no data, with a warning/,
    ],
  ])('fail on %s, and never quote the token', { timeout: 30_000 }, async (_, answer, words) => {
    const { prometheus } = await listen(answer);
    const { message } = await gather([{ ...DECLINES, ...TOKEN, prometheus }]).catch((error) => error);
    expect(message).toMatch(words);
    expect(message).toMatch(/^declines: /);
    expect(message).not.toContain('hunter2');
  });

  test('follow no redirect', async () => {
    const other = await listen((response) => response.end(matrix()));
    const { prometheus } = await listen((response) => response.writeHead(307, { location: other.prometheus }).end());
    await expect(gather([{ ...DECLINES, ...TOKEN, prometheus }])).rejects.toThrow('a redirect, which is not followed');
    expect(other.requests).toEqual([]);
  });

  test('are not made with a token that is missing or malformed', async () => {
    const { prometheus, requests } = await listen((response) => response.end(matrix()));
    const metrics = [{ ...DECLINES, ...TOKEN, prometheus }];
    await expect(gather(metrics, {}, { readInput: undefined })).rejects.toThrow('Pass --cluster.');
    await expect(gather(metrics, {}, { readInput: async () => 'hun\nter2' })).rejects.toThrow(
      /^declines: Key token of Secret prometheus is empty, or is not one line of printable ASCII.$/,
    );
    expect(requests).toEqual([]);
  });

  test('give a breach although another metric cannot be read', async () => {
    const breach = matrix(...[0, 15, 30, 45, 60].map((time) => [5940 + time, '9']));
    const { prometheus } = await listen((response, form) =>
      response.writeHead(form.get('query') === 'a' ? 200 : 503).end(breach),
    );
    const metrics = ['a', 'b'].map((query) => ({ ...DECLINES, name: query, query, prometheus }));
    expect(judged(ENOUGH, ONE, await gather(metrics)).rejection).toContain('the metric a was out of bounds');
  });
});

describe('in Git', () => {
  const inGit = (...metrics) => {
    const rollout = {
      strategy: 'Progressive',
      steps: [{ rampPercentage: 10, pauseDuration: '1m' }],
      analysis: { metrics },
    };
    return [sync({ workers: { orders: { rollout } } }), deployment()];
  };

  test.each([
    [{ max: undefined }, /metrics\[0\].*has no bound/s],
    [{ min: 2 }, /has a min above its max/],
    [{ prometheus: 'prometheus:9090' }, /prometheus.*is not an HTTP URL/s],
    [{ prometheus: 'http://me:hunter2@prometheus' }, /put a token in tokenSecretRef/],
    [{ prometheus: 'http://prometheus/admin?x=' }, /without credentials or parameters/],
    [{ query: 'd{build=$BUILD_ID}' }, /query.*outside a string/s],
    [{ query: ['d{build="$', '{BUILD_ID}"}'].join('') }, /has BUILD_ID in braces/],
    [{ tokenSecretRef: { name: 'prometheus', key: '../token' } }, /is not a valid key/],
  ])('%j is refused', (fields, words) => expect(() => read(inGit({ ...DECLINES, ...fields }))).toThrow(words));

  test('two metrics may not share a name', () => {
    expect(() => read(inGit(DECLINES, DECLINES))).toThrow(/metrics\[1\].name.*another metric/s);
  });

  test('every pod of ours mounts the token, and starts without it', () => {
    const pods = renderPackage(read(inGit({ ...DECLINES, ...TOKEN })))
      .map(({ value }) => (value.spec?.jobTemplate ?? value).spec?.template?.spec)
      .filter((pod) => pod?.containers[0].name === 'temporal-gitops');
    expect(pods.length).toBeGreaterThan(2);
    for (const { volumes } of pods)
      expect(volumes.map(({ secret }) => secret)).toContainEqual({ secretName: 'prometheus', optional: true });
  });

  test.each([
    ['removed', [], ['declines on off']],
    ['loosened', [{ ...DECLINES, max: 2, min: 0 }], ['declines.max 1 2']],
    ['left with the other bound', [{ ...DECLINES, max: undefined, min: 0 }], ['declines.max 1 unset']],
    ['given another query', [{ ...DECLINES, query: 'vector(0)' }], ['declines.query d{build="$BUILD_ID"} vector(0)']],
    [
      'tightened, beside a new one',
      [
        { ...DECLINES, name: 'more' },
        { ...DECLINES, max: 0.5 },
      ],
      [],
    ],
  ])('a diff says whether a guard is weakened when a metric is %s', async (_, after, lines) => {
    const { effects } = await offline(inGit(DECLINES), inGit(...after));
    const guards = effects.flatMap(({ guard }) => (guard ? `${guard.field} ${guard.before} ${guard.after}` : []));
    expect(guards).toEqual(lines.map((line) => `rollout.analysis.metrics.${line}`));
  });
});

import { stripVTControlCharacters } from 'node:util';
import stringWidth from 'string-width';
import { describe, expect, test } from 'vitest';
import { toJson } from '../../src/core/printable.js';
import { formatReport, logLine } from '../../src/report/format.js';
import { code, comment, fence, prose } from '../../src/report/gfm.js';
import { formatProblems } from '../../src/report/print.js';
import { toResults } from '../../src/report/results.js';
import { styleOf } from '../../src/report/terminal.js';
import { progressLine } from '../../src/report/text.js';
import { deleted, item, namespace, report, sample, worker } from './fixtures.js';

describe('text', () => {
  test('has a row a version, a headroom bar and the work in a namespace', () => {
    expect(formatReport(sample, 'text')).toBe(`Plan for apps/shop at 2026-03-01T10:00:00Z
Temporal at temporal:7233 (connection default; credentials: profile prod)

Worker orders  shop/orders in shop
  ██████░░░░░░░░░░░░░░ 3 of 10 versions, room for 7
  current v2, target v3
  rollout: gate Smoke → 10% for 5m → Current
  BUILD  STATUS    VERDICT  REASON          WHY
  v3     Inactive  change   ramp            It takes 10% of new work.
                   keep     target          It is the build in Git.
  v1     Drained   delete   delete-drained  It drained 2d ago, and its delays have passed.
  v2     Current   keep     current         It is Current.

Namespace shop  on temporal:7233
  Active, created, policy delete
  it has 4 running workflows and 1 schedule
  keep  namespace-in-sync  It is as declared.

Changes pending: 1 to delete, 1 to change, 2 versions kept.
`);
  });

  test.each([60, 80, 100])('fits %i columns and loses no word', (width) => {
    const narrow = formatReport(sample, 'text', { width });
    expect(Math.max(...narrow.split('\n').map((line) => stringWidth(line)))).toBeLessThanOrEqual(width);
    const words = (text) => text.split(/\s+/).filter((word) => word !== 'WHY');
    expect(words(narrow)).toEqual(words(formatReport(sample, 'text')));
  });

  test('aligns wide characters', () => {
    const items = ['注文', 'v1234'].map((buildId) => item('draining', 'Why.', { buildId, status: 'Draining' }));
    const text = formatReport(report({ workers: [worker('a', items)] }), 'text');
    expect(text).toContain('  注文   Draining');
    expect(text).toContain('  v1234  Draining');
  });

  test('colour adds nothing but colour', () => {
    const coloured = formatReport(sample, 'text', { colour: true });
    expect(coloured).toContain('\x1b[31mdelete\x1b[39m');
    expect(stripVTControlCharacters(coloured)).toBe(formatReport(sample, 'text'));
  });

  test.each([
    [{ isTTY: true, columns: 90 }, {}, { colour: true, width: 90 }],
    [{ isTTY: true, columns: 0 }, { NO_COLOR: '1', FORCE_COLOR: '1' }, { colour: false }],
    [{ isTTY: true }, { NO_COLOR: '' }, { colour: true }],
    [{ isTTY: true }, { TERM: 'dumb' }, { colour: false }],
    [{}, {}, { colour: false }],
    [{}, { FORCE_COLOR: '1' }, { colour: true }],
  ])('the style of %j with %j', (stream, env, style) => expect(styleOf(stream, env)).toEqual(style));

  test('lists what was done, and a write that failed', () => {
    const actions = [deleted, { ...deleted, error: 'refused' }];
    const text = formatReport(report({ phase: 'sweep', outcome: 'done', actions }), 'text');
    expect(text).toContain('10:00:01  delete-version  orders v0  Drained long ago. Failed: refused');
    expect(text).toContain('Done: 1 write made.');
  });
});

const FORMS = {
  text: (each) => formatReport(each, 'text'),
  markdown: (each) => formatReport(each, 'markdown'),
  results: (each) =>
    toResults(each)
      .map(({ message }) => message)
      .join('\n'),
};

test.each(Object.keys(FORMS))('%s has an error that workers share once', (form) => {
  const workers = ['a', 'b', 'c'].map((key) =>
    worker(key, [item('unreadable', `Could not read ${key}: Connection refused.`)]),
  );
  const shown = FORMS[form](report({ outcome: 'failed', workers }));
  expect(shown.match(/Connection refused/g)).toHaveLength(1);
  expect(shown).toContain('a, b, c');
});

describe('text from users and servers', () => {
  const odd = 'x\x1b[2J\r\n\x9b\u202e\u2066\x07y';
  const record = { ...deleted, worker: odd, buildId: odd, message: odd, error: odd };
  const hostile = report({
    name: odd,
    connections: [{ name: odd, address: odd, credentials: odd }],
    workers: [worker(odd, [item('current', odd, { buildId: odd })], { current: odd, manager: odd })],
    namespaces: [namespace(odd, [item('namespace-busy', odd)], { server: odd })],
    notes: [item('not-seen', odd)],
    actions: [record],
  });

  test.each(
    Object.entries({
      ...FORMS,
      json: (each) => formatReport(each, 'json'),
      log: () => logLine(record),
      progress: () => progressLine(record),
      problems: () => formatProblems([{ file: odd, message: odd, mend: odd }]),
    }),
  )('never reaches the terminal raw in %s', (_, show) => {
    const shown = show(hostile);
    expect(shown.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
    expect(shown).toContain('u202e');
  });

  test('keeps its value in JSON', () => {
    expect(JSON.parse(formatReport(hostile, 'json'))).toEqual(hostile);
    expect(JSON.parse(logLine(record))).toEqual({ ...record, level: 'error' });
    expect(toJson({ big: 2n ** 60n })).toBe('{"big":1152921504606846976}');
  });

  test.each([
    ['@team #12 GH-3', '@&#8203;team #&#8203;12 GH-&#8203;3'],
    ['<img src=x> &amp;', '&lt;img src=x&gt; &amp;amp;'],
    ['![a](http://b) www.c', '!\\[a\\](http:&#8203;//b) www.&#8203;c'],
    ['a|b *c* `d`\n/close', 'a\\|b \\*c\\* \\`d\\`\\\\n/close'],
  ])('%j stays text in Markdown', (text, escaped) => expect(prose(text)).toBe(escaped));

  test('cannot leave a code span or a fence', () => {
    expect(code('a`|b')).toBe('<code>a\\`\\|b</code>');
    expect(fence([' ````', '@team'], 'diff')).toBe('`````diff\n ````\n@team\n`````');
  });
});

describe('a comment', () => {
  test('cuts the least important first, and says so', () => {
    const filler = { rank: 2, head: '<details>', parts: Array(2000).fill('x'.repeat(99)), foot: '</details>' };
    const text = comment([filler, { rank: 1, parts: ['vital'] }, { rank: 3, parts: ['trivial'] }]);
    expect(text.length).toBeLessThanOrEqual(65_000);
    expect(text).toMatch(/x\n\n_… and \d+ more\._\n\n<\/details>\n\nvital\n\n\*\*Cut to fit/);
    expect(text).not.toContain('trivial');
  });

  test('keeps the one delete of a huge plan', () => {
    const quiet = Array.from({ length: 30 }, (_, n) => item('draining', 'Still draining.', { buildId: `v${n}` }));
    const workers = Array.from({ length: 100 }, (_, n) => worker(`w${n}`, quiet));
    const last = worker('last', [item('delete-drained', 'It goes.', { buildId: 'old' })]);
    const text = formatReport(report({ workers: [...workers, last] }), 'markdown');
    expect(text.length).toBeLessThan(65_536);
    expect(text).toContain('| `old` |  | **delete** | `delete-drained` | It goes. |');
  });
});

test('results are tagged, and the same whenever they are made', () => {
  expect(toResults({ ...sample, time: '2030-01-01T00:00:00Z' })).toEqual(toResults(sample));
  expect(toResults(sample)).toContainEqual({
    message: 'Worker orders v2: It is Current. (current)',
    severity: 'info',
    tags: { reason: 'current', verdict: 'keep', worker: 'orders', buildId: 'v2' },
  });
});

test('a problem has its place and mend, once', () => {
  const object = { kind: 'TemporalSync', name: 'shop' };
  const problem = { file: 'a.yaml', line: 3, object, field: 'spec.x', message: 'is unknown.', mend: 'Remove it.' };
  expect(formatProblems([problem, problem])).toBe(
    'error: a.yaml:3: TemporalSync/shop: spec.x: is unknown.\n  Remove it.\n',
  );
  expect(formatProblems([{ message: 'helm said:\nmore' }], { level: 'warning' })).toBe(
    'warning: helm said:\n  | more\n',
  );
});

import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import { expect, test } from 'vitest';
import { Entries } from '../../src/ui/history.js';

const HASH = '0123456789abcdef0123456789abcdef01234567';

test.each([
  [HASH, '0123456'],
  [`main@sha1:${HASH}`, `main@sha1:${HASH}`],
  ['release-1.2.3', 'release-1.2.3'],
  [undefined, '–'],
])('the commit %s is shown as %s', (commit, shown) => {
  const entries = [{ time: '2026-01-15T00:00:00Z', type: 'command', worker: 'orders', message: 'Paused.', commit }];
  expect(renderToStaticMarkup(createElement(Entries, { entries }))).toContain(`<td>${shown}</td>`);
});

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkOwner, signed } from '../../src/engine/ledger-owner.js';
import { decodeIntent, decodeLedger, EMPTY_LEDGER } from '../../src/index.js';
import { sourceName } from '../../src/job/source-name.js';
import { root, tempDir } from '../support/paths.js';

const fixture = (name: string) => readFileSync(join(root, 'testdata', 'format-1', name), 'utf8');
const intent = decodeIntent(fixture('intent.json'), 'intent.json');
/** It has entries that have left Git. */
const unnamed = decodeLedger(fixture('ledger.json'), 'ledger.json');
const stranger = { ...intent, name: 'mail', identity: 'temporal-gitops/shop/mail', workers: [], namespaces: [] };

function refusal(ledger, user): string | undefined {
  try {
    checkOwner(ledger, user);
  } catch (error) {
    return error.message;
  }
}

describe('a ledger that names no package', () => {
  const workersOnly = { ...unnamed, namespaces: {} };
  test.for([
    ['its own package', unnamed, intent, true],
    ['its own package, once that has removed everything', unnamed, { ...intent, workers: [], namespaces: [] }, true],
    ['a package that its marks do not name', unnamed, stranger, false],
    ['an overlay that its marks do not name', unnamed, { ...intent, identity: 'staging' }, false],
    ['its own package, with no marks to tell', workersOnly, intent, true],
    ['a package that has none of its workers', workersOnly, stranger, false],
  ])('and %s', ([, ledger, user, isTaken]) => {
    expect(refusal(ledger, { intent: user, file: 'ledger.json' }) === undefined).toBe(isTaken);
  });
});

describe('a named ledger', () => {
  const ledger = signed(unnamed, { intent, application: 'shop' }, true);
  const fewer = { ...intent, workers: intent.workers.slice(1) };

  test('is refused by the same chart with another environment’s values, even after a run that had no path', () => {
    const chart = join(tempDir({ '.git/HEAD': '' }), 'chart');
    const sourceOf = (environment: string) => sourceName(chart, { values: [join(chart, environment, 'values.yaml')] });
    const production = signed(signed(unnamed, { intent, source: sourceOf('prod') }, true), { intent }, true);
    expect(refusal(production, { intent: fewer, file: 'ledger.json', source: sourceOf('staging') })).toContain(
      'chart/prod/values.yaml',
    );
  });

  test('is refused by another package, unless it holds nothing', () => {
    expect(refusal(ledger, { intent: { ...intent, namespace: 'staging' } })).toMatch(
      /belongs to the package shop\/shop/,
    );
    expect(refusal({ ...ledger, ...EMPTY_LEDGER }, { intent: stranger })).toBeUndefined();
  });

  test('follows a renamed Application, but not one that would remove something', () => {
    expect(refusal(ledger, { intent, application: 'store' })).toBeUndefined();
    expect(refusal(ledger, { intent: fewer, application: 'store' })).toMatch(/belongs to shop, .*different names/s);
  });

  test('follows a new identity that also removes something only in a cluster', () => {
    const user = { intent: { ...fewer, identity: 'new' }, intentUid: 'uid' };
    expect(refusal(ledger, user)).toBeUndefined();
    expect(refusal(ledger, { ...user, file: 'ledger.json' })).toMatch(/apply that change by itself/);
    expect(refusal(ledger, { intent: { ...intent, identity: 'new' }, file: 'ledger.json' })).toBeUndefined();
  });
});

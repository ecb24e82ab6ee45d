import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fitName, isCountable, partName } from '../../src/core/names.js';

fc.configureGlobal({ seed: 8, numRuns: 500 });

const DNS_LABEL = /^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/;
const PARTS = ['intent', 'ledger', 'status', 'lease', 'jobs', 'prepare', 'sync', 'sweep', 'teardown'];
const inner = fc.string({ unit: fc.constantFrom('a', 'z', '0', '-', '-'), maxLength: 80, size: 'max' });
const stem = inner.map((middle) => `a${middle}z`);
const suffix = fc.constantFrom('', '-v1', '-temporal-teardown');
const limit = fc.integer({ min: 26, max: 63 });

test('a fitted name is a DNS label within the limit, ends in its suffix, and is changed only if it must be', () => {
  fc.assert(
    fc.property(stem, suffix, limit, (stem, suffix, limit) => {
      const name = fitName(stem, suffix, limit);
      expect(name).toMatch(DNS_LABEL);
      expect(name.length).toBeLessThanOrEqual(limit);
      expect(name.endsWith(suffix)).toBe(true);
      expect(name === stem + suffix).toBe(stem.length + suffix.length <= limit);
    }),
  );
});

test('stems that differ only past the cut get different names', () => {
  fc.assert(
    fc.property(stem, fc.uniqueArray(stem, { minLength: 2 }), suffix, limit, (head, tails, suffix, limit) => {
      const names = tails.map((tail) => fitName(head.padEnd(limit, 'x') + tail, suffix, limit));
      return new Set(names).size === tails.length;
    }),
  );
});

test('no two parts of any TemporalSyncs share a name, and each fits a CronJob', () => {
  fc.assert(
    fc.property(fc.uniqueArray(stem, { minLength: 2 }), (syncs) => {
      const names = syncs.flatMap((sync) => PARTS.map((part) => partName(sync, part)));
      expect(new Set(names).size).toBe(names.length);
      expect(names.filter((name) => name.length > 52 || !DNS_LABEL.test(name))).toEqual([]);
    }),
  );
});

test('names stay as they are in clusters', () => {
  expect(partName('shop', 'ledger')).toBe('shop-temporal-ledger');
  expect(partName('a'.repeat(64), 'sweep')).toBe(`${'a'.repeat(28)}-ffe054fe-temporal-sweep`);
});

test.for(['v1', '1.2.3+build_7', 'shop/orders:v 1', 'é日本😀', 'e\u0301', '%_`;?', 'x'.repeat(255)])(
  '%j can be counted',
  (name) => {
    expect(isCountable(name)).toBe(true);
  },
);

test.for([...'"\'\\\n\r\t\b\0\u200b\ufffd\ue000', 'x'.repeat(254)])(
  '%j, anywhere in a name, makes it uncountable',
  (mark) => {
    expect([`${mark}v1`, `v${mark}1`, `v1${mark}`].filter(isCountable)).toEqual([]);
  },
);

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DAY, formatDuration, formatTime, parseDuration } from '../../src/core/duration.js';

fc.configureGlobal({ seed: 8, numRuns: 500 });

const LONGEST = Math.floor(2 ** 63 / 1e6);
const UNITS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const terms = fc.array(fc.tuple(fc.nat(9999), fc.constantFrom(...Object.keys(UNITS))), { minLength: 1, maxLength: 6 });
const written = (parts) => parts.map(([amount, unit]) => `${amount}${unit}`).join('');

test('every duration reads back from its spelling', () => {
  const durations = fc.integer({ min: 0, max: LONGEST });
  fc.assert(fc.property(durations, (duration) => parseDuration(formatDuration(duration)) === duration));
});

test('terms add up, in any order, to one spelling', () => {
  fc.assert(
    fc.property(terms, (parts) => {
      const total = parts.reduce((sum, [amount, unit]) => sum + amount * UNITS[unit], 0);
      expect(parseDuration(written(parts))).toBe(total);
      expect(parseDuration(`+${written(parts.toReversed())}`)).toBe(total);
      expect(formatDuration(total)).toMatch(/^(0s|([1-9]\d*d)?([1-9]\d?h)?([1-9]\d?m)?([1-9]\d?s)?([1-9]\d{0,2}ms)?)$/);
    }),
  );
});

test('fractions and small units mean what whole milliseconds do', () => {
  fc.assert(
    fc.property(fc.nat(DAY), fc.constantFrom('us', 'µs', 'μs'), (duration, micro) => {
      const spellings = [`${(duration / 1000).toFixed(3)}s`, `${duration}000${micro}`, `${duration}000000ns`];
      expect(spellings.map(parseDuration)).toEqual([duration, duration, duration]);
    }),
  );
});

test('one stray character, anywhere, makes it no duration', () => {
  const stray = fc.constantFrom('\n', '-', ',', 'y', 'M', 'e', '٣');
  fc.assert(
    fc.property(terms, stray, fc.nat(), (parts, character, place) => {
      const text = written(parts);
      const at = place % (text.length + 1);
      return parseDuration(text.slice(0, at) + character + text.slice(at)) === undefined;
    }),
  );
});

test('weeks, words, capitals and spaces are read, and what may be months or two numbers is not', () => {
  const texts = ['1w', '2 Weeks', '10 minutes', '1h 30min', '24H', '1 day 1 sec'];
  expect(texts.map((text) => formatDuration(parseDuration(text)))).toEqual(['7d', '14d', '10m', '1h30m', '1d', '1d1s']);
  expect(['1M', '1 month', '1y', '1 30m', '1,5h'].map(parseDuration).filter(Boolean)).toEqual([]);
});

test('a number needs a unit, unless it is zero', () => {
  fc.assert(fc.property(fc.integer({ min: 1 }), (number) => parseDuration(`${number}`) === undefined));
  expect(['0', '', '+', '.s', 's'].map(parseDuration)).toEqual([0, undefined, undefined, undefined, undefined]);
});

test('whatever is accepted can be added to a time', () => {
  const texts = fc.stringMatching(/^([0-9]{1,20}(\.[0-9]{0,4})?(ns|ms|s|m|h|d)){1,3}$/);
  fc.assert(
    fc.property(texts, (text) => {
      const duration = parseDuration(text) ?? 0;
      expect(Number.isSafeInteger(duration)).toBe(true);
      expect(formatTime(Date.UTC(2100, 0) + duration)).toMatch(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/);
    }),
  );
});

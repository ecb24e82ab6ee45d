import fc from 'fast-check';
import { expect, test } from 'vitest';
import { matchesGlob } from '../../src/core/glob.js';

fc.configureGlobal({ seed: 8, numRuns: 2000 });

const made = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });

test('a glob matches what the regular expression for it matches', () => {
  fc.assert(
    fc.property(made('a', 'b', '/', '*', '?'), made('a', 'b', '/', '*', '?', '\n'), (glob, text) => {
      const pattern = new RegExp(`^${glob.replaceAll('?', '.').replaceAll('*', '.*')}$`, 's');
      return matchesGlob(glob, text) === pattern.test(text);
    }),
  );
});

test('every other character stands for itself', () => {
  const literal = made('a', 'A', '.', '[', ']', '\\', '+', '{', '}', ',', '$', 'é');
  fc.assert(fc.property(literal, literal, (glob, text) => matchesGlob(glob, text) === (glob === text)));
  fc.assert(fc.property(literal, fc.string(), (prefix, rest) => matchesGlob(`${prefix}*`, prefix + rest)));
});

test('many stars do not make it search for ever', () => {
  expect(matchesGlob(`${'a*'.repeat(100)}b`, 'a'.repeat(5000))).toBe(false);
});

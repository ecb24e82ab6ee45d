import fc from 'fast-check';

export const seeded = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 300) };

const pieces = [
  ...' \n\t\r:#-?*&!|>\'"%@`,[]{}\\~=.01aeé世😀\u0085\u00a0\u2028\ufeff\x7f\x01',
  ': ',
  ' #',
  '- ',
  '---',
  '...',
  '<<',
  'on',
  'null',
];

export const awkwardString = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 6 });

const key = fc.oneof({ weight: 4, arbitrary: fc.constantFrom('a', 'b', 'c', 'd') }, awkwardString);
const number = fc.oneof(fc.integer(), fc.double({ min: 1e-30, max: 1e30, noNaN: true }));

export const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 4, depthSize: 'medium' },
    fc.oneof(awkwardString, number, fc.boolean(), fc.constant(null)),
    fc.array(tie('json'), { maxLength: 4 }),
    fc.dictionary(key, tie('json'), { maxKeys: 4, noNullPrototype: true }),
  ),
}));

/** Set by `npm run test:full`, which adds the tests that take too long for every commit. */
export const IS_FULL_SIZE = process.env.FULL_SIZE === '1';

/**
 * Further cases of a test, which only `npm run test:full` runs. Each must be a variant of a case that always runs.
 * A kill before a write is no variant of a kill after it: it leaves a record of something that never happened.
 */
export const atFullSize = <Case>(...cases: Case[]): Case[] => (IS_FULL_SIZE ? cases : []);

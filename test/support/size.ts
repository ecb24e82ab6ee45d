/** Set by `npm run test:full`. The costliest tests then run at their full size, which takes too long for every commit. */
export const IS_FULL_SIZE = process.env.FULL_SIZE === '1';

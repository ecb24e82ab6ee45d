import { setFlagsFromString } from 'node:v8';

/** On less input than this the work ends before optimised code pays for itself, and compiling it takes a core. */
const WORTH_OPTIMISING = 2 * 1024 * 1024;

/**
 * Runs the synchronous part of `work`, on `bytes` of input, with V8's optimiser off if that is faster.
 * The flag is put back because a chunk that is loaded under other flags loses its code cache.
 */
export function tunedFor<T>(bytes: number, work: () => T): T {
  if (bytes >= WORTH_OPTIMISING) return work();
  setFlagsFromString('--no-opt');
  try {
    return work();
  } finally {
    setFlagsFromString('--opt');
  }
}

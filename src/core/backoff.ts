/** How long to wait after the given number of failures in a row: doubling, capped, and jittered to break up herds. */
export function backoff(failures: number): number {
  return Math.min(3200, 50 * 2 ** failures) * (0.5 + Math.random() / 2);
}

import { setTimeout as sleep } from 'node:timers/promises';

export { sleep };

/** Pauses between two probes. Each probe costs a server work, so the pause is half of the time since `began`, up to `longest`. */
export function backOff(began: number, longest = 1000): Promise<void> {
  return sleep(Math.min(Math.max((Date.now() - began) / 2, 50), longest));
}

/** Polls until `probe` gives something truthy, and returns that. A throw, such as a failed `expect`, means "not yet". */
export async function waitUntil<T>(
  what: string,
  probe: () => T | Promise<T>,
  { timeout = 180_000, interval = 1000 } = {},
): Promise<NonNullable<T>> {
  const began = Date.now();
  while (true) {
    let cause: unknown;
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (Date.now() - began > timeout) {
      throw new Error(`Gave up after ${timeout} ms waiting for ${what}${cause ? `: ${cause}` : ''}`, { cause });
    }
    await backOff(began, interval);
  }
}

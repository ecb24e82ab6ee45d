import { setTimeout as sleep } from 'node:timers/promises';

export { sleep };

/** Polls until `probe` gives something truthy, and returns that. A throw, such as a failed `expect`, means "not yet". */
export async function waitUntil<T>(
  what: string,
  probe: () => T | Promise<T>,
  { timeout = 180_000, interval = 250 } = {},
): Promise<NonNullable<T>> {
  const deadline = Date.now() + timeout;
  for (let pause = Math.min(25, interval); ; pause = Math.min(pause * 2, interval)) {
    let cause: unknown;
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) {
      throw new Error(`Gave up after ${timeout} ms waiting for ${what}${cause ? `: ${cause}` : ''}`, { cause });
    }
    await sleep(pause);
  }
}

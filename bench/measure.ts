import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { cleanEnv } from '../test/support/cli.js';
import { binary, root } from '../test/support/paths.js';

export interface Timed {
  seconds: number;
  stdout: string;
  stderr: string;
}

/** Makes a Node process print its peak memory as it ends. */
export const REPORT_PEAK = { NODE_OPTIONS: `--require ${JSON.stringify(join(root, 'bench', 'peak.cjs'))}` };

export function peakOf({ stderr }: { stderr: string }): number {
  const kibibytes = /^peak (\d+)$/m.exec(stderr)?.[1];
  if (!kibibytes) throw new Error(`The process did not say how much memory it took:\n${stderr}`);
  return (Number(kibibytes) * 1024) / 1e6;
}

/** A whole process, from spawn to exit. Any exit code but 0 throws. */
export async function timed(command: string, args: readonly string[], { env = {}, stdin = '' } = {}): Promise<Timed> {
  const options = { env: cleanEnv(env), maxBuffer: 2 ** 30, timeout: 600_000 };
  const start = performance.now();
  const running = promisify(execFile)(command, args, options);
  running.child.stdin?.on('error', () => {}).end(stdin);
  const output = await running.catch((error) => {
    throw new Error(`${error.message.slice(-2000)}\n${error.stdout?.slice(-2000)}`);
  });
  return { seconds: (performance.now() - start) / 1000, ...output };
}

export function product(args: readonly string[], options?: Parameters<typeof timed>[2]): Promise<Timed> {
  return timed(process.execPath, [binary, ...args], options);
}

export function countFrom(variable: string, usual: number): number {
  const count = Number(process.env[variable] ?? usual);
  assert.ok(Number.isInteger(count) && count > 0, `${variable} must be a whole number above 0.`);
  return count;
}

export function median(results: readonly number[]): number {
  return results.toSorted((a, b) => a - b)[Math.floor(results.length / 2)];
}

/** Runs the contenders in turn, `rounds` times, each round starting with the next one. Gives each one's median. */
export async function medians<K extends string>(
  rounds: number,
  contenders: Record<K, () => Promise<number>>,
): Promise<Record<K, number>> {
  const runs = Object.entries<() => Promise<number>>(contenders).map(([name, run]) => ({ name, run, results: [] }));
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < runs.length; turn++) {
      const { run, results } = runs[(round + turn) % runs.length];
      results.push(await run());
    }
  }
  return Object.fromEntries(runs.map(({ name, results }) => [name, median(results)])) as Record<K, number>;
}

/** The peak memory of a Node that does nothing. */
export async function barePeak(): Promise<number> {
  return peakOf(await timed(process.execPath, ['-e', '0'], { env: REPORT_PEAK }));
}

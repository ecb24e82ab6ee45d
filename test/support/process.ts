import { type ChildProcess, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { constants } from 'node:os';
import { join } from 'node:path';
import { root } from './paths.js';
import { waitUntil } from './wait.js';

export type Env = Record<string, string | undefined>;

export interface Options {
  cwd?: string;
  env?: Env;
  stdin?: string | Uint8Array;
}

export interface Result {
  /** As in a shell: 128 plus the signal's number if it was killed. */
  code: number;
  stdout: string;
  stderr: string;
}

export interface Running {
  child: ChildProcess;
  /** What it has printed so far. */
  output: { stdout: string; stderr: string };
  done: Promise<Result>;
  /** Sends the signal, then SIGKILL after `grace` ms, and waits for the end. */
  kill(signal?: NodeJS.Signals, grace?: number): Promise<Result>;
}

const { CODE_CACHE } = process.env;
/** Variables that make short runs of Node and Go programs cheaper. Only the suite has them: a benchmark must time a real start. */
export const quickStart: Env = CODE_CACHE
  ? { GOGC: '400', CODE_CACHE, NODE_OPTIONS: `--require "${join(root, 'test/support/code-cache.cjs')}"` }
  : {};

// A test runner that is itself killed runs no exit handler; with setpriv the kernel ends its children.
const dieWithParent = existsSync('/usr/bin/setpriv') ? ['/usr/bin/setpriv', '--pdeathsig', 'KILL'] : [];
const alive = new Set<ChildProcess>();
process.once('exit', () => {
  for (const child of alive) child.kill('SIGKILL');
});

export function start(command: string, args: readonly string[], { cwd, env, stdin }: Options = {}): Running {
  const [file = command, ...rest] = [...dieWithParent, command, ...args];
  const child = spawn(file, rest, { cwd, env });
  alive.add(child);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  // A program may exit without reading its input.
  child.stdin.on('error', () => {}).end(stdin);
  const done = new Promise<Result>((resolve) => {
    child.on('error', (error) => resolve({ code: 127, stdout: '', stderr: error.message }));
    child.on('close', (code, signal) =>
      resolve({ code: signal ? 128 + constants.signals[signal] : (code ?? 1), ...output }),
    );
  }).finally(() => alive.delete(child));
  function kill(signal: NodeJS.Signals = 'SIGTERM', grace = 30_000) {
    child.kill(signal);
    const timer = setTimeout(() => child.kill('SIGKILL'), grace);
    return done.finally(() => clearTimeout(timer));
  }
  return { child, output, done, kill };
}

/** Runs a program to its end and returns its stdout. Any exit code but 0 throws. */
export async function runOrThrow(command: string, args: readonly string[], options?: Options): Promise<string> {
  const { code, stdout, stderr } = await start(command, args, options).done;
  if (code !== 0) throw new Error(`${command} ${args.join(' ')} exited with ${code}:\n${stderr || stdout}`);
  return stdout;
}

/** Waits for a server to answer `probe`, and fails at once, with its last words, if it exits first. */
export async function waitForServer<T>(name: string, server: Running, probe: () => T | Promise<T>): Promise<void> {
  let ended = false;
  server.done.then(() => {
    ended = true;
  });
  await waitUntil(`${name} to start`, () => ended || probe(), { interval: 250 });
  if (ended) throw new Error(`${name} exited:\n${(server.output.stdout + server.output.stderr).slice(-4000)}`);
}

/** A loopback port that nothing listens on. It is below the ephemeral range, where any connection could take it first. */
export async function freePort(): Promise<number> {
  const port = randomInt(12_000, 32_000);
  const server = createServer().listen(port, '127.0.0.1');
  try {
    await once(server, 'listening');
  } catch (error) {
    if (error.code === 'EADDRINUSE') return freePort();
    throw error;
  }
  await new Promise((resolve) => server.close(resolve));
  return port;
}

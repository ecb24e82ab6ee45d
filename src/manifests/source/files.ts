import { readFileSync, realpathSync, type Stats, statSync } from 'node:fs';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import { InputError } from '../../core/problem.js';
import { LIMITS, tooLarge } from '../krm/index.js';
import type { LoadOptions } from './source.js';

/** The only way a source's files are reached, so that confinement and the size limit hold everywhere. */
export interface Files {
  readonly cwd: string;
  readonly confined: boolean;
  /** The path as the user would write it. */
  name(path: string): string;
  /** With links followed. Undefined if nothing is there; throws if it is out of bounds. */
  find(path: string): { readonly real: string; readonly stats: Stats } | undefined;
  read(path: string): Buffer;
}

export function isInside(root: string, path: string): boolean {
  const route = relative(root, path);
  return route !== '..' && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}

export function openFiles({ confineTo, label = '', ...options }: LoadOptions): Files {
  const cwd = realpathSync(options.cwd ?? '.');
  const root = confineTo === undefined ? undefined : realpathSync(confineTo);
  let bytes = 0;

  function name(path: string): string {
    const base = root ?? cwd;
    const route = relative(base, path) || '.';
    return label + (isInside(base, path) || route.length < path.length || label ? route : path);
  }

  function unreadable(path: string, error: unknown): InputError {
    const message = `cannot be read (${(error as NodeJS.ErrnoException).code}).`;
    return new InputError({ file: name(path), message, mend: 'Check its permissions, and where it links to.' });
  }

  function confine(path: string, target: string): void {
    if (root === undefined || isInside(root, target)) return;
    throw new InputError({
      file: name(path),
      message: 'leads outside the repository.',
      mend: 'Commit the files that it needs.',
    });
  }

  function find(path: string): ReturnType<Files['find']> {
    // Checked before looking too, so that an error never tells what exists outside.
    confine(path, resolve(path));
    options.provide?.(path);
    let real: string;
    try {
      real = realpathSync.native(path);
    } catch (error) {
      if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
      throw unreadable(path, error);
    }
    confine(path, real);
    return { real, stats: statSync(real) };
  }

  function read(path: string): Buffer {
    const found = find(path);
    if (!found?.stats.isFile()) {
      throw new InputError({
        file: name(path),
        message: found ? 'is not a regular file.' : 'does not exist.',
        mend: 'Check the path, and where it links to.',
      });
    }
    bytes += found.stats.size;
    if (bytes > LIMITS.bytes) throw tooLarge(name(path));
    try {
      return readFileSync(found.real);
    } catch (error) {
      throw unreadable(path, error);
    }
  }

  return { cwd, confined: root !== undefined, name, find, read };
}

export async function withTempDirectory<T>(use: (directory: string) => Promise<T>): Promise<T> {
  const directory = await realpath(await mkdtemp(join(tmpdir(), 'temporal-gitops-')));
  try {
    return await use(directory);
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}

import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { InputError, messageOf } from '../../core/problem.js';

/** Adds a file to a package, whole or not at all. If anything has that name, even a broken link, the error says `ifTaken`. */
export function createFile(file: string, content: string, ifTaken: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content, { flag: 'wx' });
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (syscall === 'open' && code === 'EEXIST')
      throw new InputError({ file, message: ifTaken, mend: 'Add it to the package, or move it away.' });
    // Only once it has been opened is the file ours to remove.
    if (syscall === 'write' || syscall === 'close') rmSync(file, { force: true });
    throw new InputError({ file, message: `cannot be written: ${messageOf(error)}` });
  }
}

import { randomUUID } from 'node:crypto';
import { mkdir, open, readFile, realpath, rename, rm, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { SECOND } from '../../core/duration.js';
import { InputError } from '../../core/problem.js';
import type { Ledger, LedgerStore } from '../../kinds/index.js';
import { decodeLedger, EMPTY_LEDGER, encodeLedger } from '../../stored/ledger.js';

/** An update takes milliseconds, so a lock this old was left by a process that was killed. */
const ABANDONED = 10 * SECOND;

const codeOf = (error: unknown) => (error as NodeJS.ErrnoException).code;

/** Keeps out other processes. A folder, because making one is atomic on every file system. */
async function whileLocked<T>(lock: string, run: () => Promise<T>): Promise<T> {
  await mkdir(dirname(lock), { recursive: true });
  for (;;) {
    try {
      await mkdir(lock);
      break;
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error;
    }
    const held = await stat(lock).catch(() => undefined);
    if (held && Math.abs(Date.now() - held.mtimeMs) > ABANDONED) await rm(lock, { recursive: true, force: true });
    else await sleep(20);
  }
  try {
    return await run();
  } finally {
    await rm(lock, { recursive: true, force: true });
  }
}

/** After a crash the file is whole: the old text or the new. */
async function replaceFile(path: string, text: string): Promise<void> {
  const draft = `${path}.${randomUUID()}.tmp`;
  try {
    const file = await open(draft, 'wx', (await stat(path).catch(() => undefined))?.mode);
    await file
      .writeFile(text)
      .then(() => file.sync())
      .finally(() => file.close());
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
  // Windows cannot flush a folder.
  if (process.platform === 'win32') return;
  const folder = await open(dirname(path));
  await folder.sync().finally(() => folder.close());
}

/** The ledger of `--ledger FILE`. */
export function fileLedger(path: string): LedgerStore {
  const inTurn = pLimit(1);

  function explain(error: unknown, verb: string): never {
    if (!codeOf(error)) throw error;
    const mend = 'Give --ledger a file in a folder that you can write to.';
    throw new InputError({ file: path, message: `The ledger cannot be ${verb} (${codeOf(error)}).`, mend });
  }

  function load(): Promise<Ledger> {
    return readFile(path, 'utf8').then(
      (text) => decodeLedger(text, path),
      (error) => (codeOf(error) === 'ENOENT' ? EMPTY_LEDGER : explain(error, 'read')),
    );
  }

  async function update(change: (ledger: Ledger) => Ledger): Promise<Ledger> {
    // A symbolic link stays one.
    const target = await realpath(path).catch(() => path);
    return whileLocked(`${target}.lock`, async () => {
      const ledger = await load();
      const next = change(ledger);
      const text = encodeLedger(next);
      if (text !== encodeLedger(ledger)) await replaceFile(target, text);
      return next;
    });
  }

  return {
    file: path,
    load,
    update: (change) => inTurn(() => update(change).catch((error) => explain(error, 'written'))),
  };
}

import { mkdir, readFile, realpath } from 'node:fs/promises';
import { dirname } from 'node:path';
import pLimit from 'p-limit';
import writeFileAtomic from 'write-file-atomic';
import { SECOND } from '../core/duration.js';
import { InputError } from '../core/problem.js';
import type { Ledger, LedgerStore } from '../kinds/index.js';
import { decodeLedger, EMPTY_LEDGER, encodeLedger } from '../stored/ledger.js';

/** An update takes milliseconds, so a lock that is `stale` was left by a process that was killed. The retries outlast that. */
const LOCKING = { realpath: false, stale: 10 * SECOND, retries: { retries: 300, minTimeout: 20, maxTimeout: 50 } };

const codeOf = (error: unknown) => (error as NodeJS.ErrnoException).code;

/** The ledger of `--ledger FILE`. */
export function fileLedger(path: string): LedgerStore {
  const inTurn = pLimit(1);

  function explain(error: unknown, verb: string): never {
    if (!codeOf(error)) throw error;
    const mend =
      codeOf(error) === 'ELOCKED'
        ? `If no other command is using it, remove ${path}.lock.`
        : 'Give --ledger a file in a folder that you can write to.';
    throw new InputError({ file: path, message: `The ledger cannot be ${verb} (${codeOf(error)}).`, mend });
  }

  function load(): Promise<Ledger> {
    return readFile(path, 'utf8').then(
      (text) => decodeLedger(text, path),
      (error) => (codeOf(error) === 'ENOENT' ? EMPTY_LEDGER : explain(error, 'read')),
    );
  }

  async function update(change: (ledger: Ledger) => Ledger): Promise<Ledger> {
    // Loading it adds signal handlers, under which Ctrl-C would not interrupt a long render.
    const { lock } = await import('proper-lockfile');
    await mkdir(dirname(path), { recursive: true });
    // A link shares the lock of its file, which may not exist yet.
    const unlock = await lock(await realpath(path).catch(() => path), LOCKING);
    try {
      const ledger = await load();
      const next = change(ledger);
      const text = encodeLedger(next);
      if (text !== encodeLedger(ledger)) await writeFileAtomic(path, text);
      return next;
    } finally {
      await unlock();
    }
  }

  return {
    file: path,
    load,
    update: (change) => inTurn(() => update(change).catch((error) => explain(error, 'written'))),
  };
}

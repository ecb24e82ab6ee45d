import { chmodSync, lstatSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { fileLedger } from '../../src/clients/file-ledger.js';
import { EMPTY_LEDGER } from '../../src/stored/ledger.js';
import { tempDir } from '../support/cli.js';
import { withWorker } from './kubernetes/entries.js';

const keysIn = async (path: string) => Object.keys((await fileLedger(path).load()).workers).sort();

test('starts empty, loses no concurrent update, and leaves only the file', async () => {
  const path = join(tempDir(), 'new', 'ledger.json');
  expect(await fileLedger(path).load()).toEqual(EMPTY_LEDGER);
  const stores = [fileLedger(path), fileLedger(path)];
  await Promise.all([...'abcdef'].map((key, n) => stores[n % 2].update(withWorker(key))));
  expect(await keysIn(path)).toEqual([...'abcdef']);
  expect(readdirSync(dirname(path))).toEqual(['ledger.json']);
});

test('never writes over a file that is not a ledger', async () => {
  const path = join(tempDir({ 'notes.txt': 'mine' }), 'notes.txt');
  await expect(fileLedger(path).update(withWorker('a'))).rejects.toThrow(`${path}: The ledger is not JSON.`);
  expect(readFileSync(path, 'utf8')).toBe('mine');
  await expect(fileLedger(dirname(path)).load()).rejects.toThrow('cannot be read (EISDIR)');
});

test("writes through a link, keeps the file's mode, and waits out a killed process's lock", async () => {
  const [path, link] = ['ledger.json', 'link.json'].map((name) => join(tempDir(), name));
  await fileLedger(path).update(withWorker('a'));
  symlinkSync(path, link);
  mkdirSync(`${path}.lock`);
  const killedAt = new Date(Date.now() - 9000);
  utimesSync(`${path}.lock`, killedAt, killedAt);
  chmodSync(path, 0o660);
  await fileLedger(link).update(withWorker('b'));
  expect(await keysIn(path)).toEqual(['a', 'b']);
  expect([lstatSync(link).isSymbolicLink(), statSync(path).mode & 0o777]).toEqual([true, 0o660]);
});

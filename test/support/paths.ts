import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const toolsDir = join(root, '.tools');
export const binary = join(root, 'dist', 'temporal-gitops.cjs');

export type Files = Record<string, string | Uint8Array>;

let scratch: string | undefined;

export function writeFiles(dir: string, files: Files): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
}

/** A new directory that holds `files`, and is removed when the run ends. */
export function tempDir(files: Files = {}): string {
  if (!scratch) {
    const made = mkdtempSync(join(process.env.TEST_SCRATCH ?? tmpdir(), 'tg-'));
    process.once('exit', () => rmSync(made, { recursive: true, force: true, maxRetries: 3 }));
    scratch = made;
  }
  const dir = mkdtempSync(join(scratch, 'd'));
  writeFiles(dir, files);
  return dir;
}

import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

/** The declaration files that the library's entry point leads to, as `[path, text]`. */
export function declarations(root) {
  const out = mkdtempSync(join(tmpdir(), 'temporal-gitops-types-'));
  try {
    const tsc = join(root, 'node_modules', 'typescript', 'bin', 'tsc');
    const flags = ['--noEmit', 'false', '--noCheck', '--stripInternal', '--emitDeclarationOnly', '--rootDir', root];
    execFileSync(process.execPath, [tsc, '-p', root, ...flags, '--outDir', out], { stdio: 'inherit' });
    const files = new Map([['index.d.ts', '']]);
    for (const path of files.keys()) {
      const text = readFileSync(join(out, 'src', path), 'utf8');
      files.set(path, text);
      for (const [, module] of text.matchAll(/(?:from |import[ (])['"](\.[^'"]*)\.js['"]/g)) {
        const imported = join(dirname(path), `${module}.d.ts`);
        if (!files.has(imported)) files.set(imported, '');
      }
    }
    return [...files];
  } finally {
    rmSync(out, { recursive: true });
  }
}

import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { toolsDir } from './paths.js';

export const filesIn = (dir: string) => readdirSync(dir).map((name) => join(dir, name));

/** A directory in .tools/ that `fill` has filled. It is made again only when one of the `inputs` has changed. */
export async function builtFrom(name: string, inputs: string[], fill: (dir: string) => Promise<unknown>) {
  const hash = createHash('sha256');
  for (const file of inputs) hash.update(readFileSync(file));
  const dir = join(toolsDir, `${name}-${hash.digest('hex').slice(0, 12)}`);
  if (existsSync(dir)) return dir;

  const staging = `${dir}.${crypto.randomUUID()}`;
  mkdirSync(staging, { recursive: true });
  try {
    await fill(staging);
    renameSync(staging, dir);
  } catch (error) {
    // Another test file may have built it meanwhile.
    if (!existsSync(dir)) throw error;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  return dir;
}

import { join } from 'node:path';
import { root } from '../paths.js';
import { runOrThrow } from '../process.js';
import { installAll, installable } from '../programs.js';

/** Two projects share this setup, and it builds once for both. */
export default async function setup(): Promise<void> {
  await installAll(installable);
  if (process.env.SKIP_BUILD !== '1') await runOrThrow(process.execPath, [join(root, 'scripts', 'build.mjs')]);
  process.env.SKIP_BUILD = '1';
}

import { join } from 'node:path';
import { root, tempDir } from './paths.js';
import { runOrThrow } from './process.js';
import { installable, program } from './programs.js';

export default async function setup(): Promise<void> {
  // Test processes are killed rather than left to exit, so their files go under a directory that this one removes.
  process.env.TEST_SCRATCH = tempDir();
  for (const name of installable) {
    await program(name).catch((error) => console.error(`Could not get ${name}. ${error}`));
  }
  if (process.env.SKIP_BUILD !== '1') await runOrThrow(process.execPath, [join(root, 'scripts', 'build.mjs')]);
}

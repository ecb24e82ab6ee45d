import { tempDir } from '../paths.js';
import { installAll } from '../programs.js';

export default async function setup(): Promise<void> {
  // Test processes are killed rather than left to exit, so their files go under a directory that this one removes.
  process.env.TEST_SCRATCH = tempDir();
  process.env.CODE_CACHE = tempDir();
  await installAll(['kubectl', 'kustomize', 'helm', 'kpt', 'lua']);
}

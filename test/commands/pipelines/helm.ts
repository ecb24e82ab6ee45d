import { join } from 'node:path';
import { cleanEnv, run } from '../../support/cli.js';
import { root, tempDir } from '../../support/paths.js';
import { runOrThrow } from '../../support/process.js';
import { missing, skipping } from '../../support/programs.js';

export const CHART = join(root, 'examples/helm');
export const PLUGIN = join(root, 'deploy/helm-plugin');

/** For `describe.skipIf`. The Helm on a developer's PATH may be 3, which has no post-renderer plugins. */
export async function noHelm4(): Promise<boolean> {
  if (missing('helm')) return true;
  const isOlder = (await run('helm', ['version', '--short'])).stdout.startsWith('v3.');
  return isOlder && skipping('Helm 4', 'Helm 3 is on PATH');
}

/** Installs the plugin as a user would, and gives the variable with which Helm finds it. */
export async function withPlugin() {
  const env = { HELM_DATA_HOME: tempDir() };
  await runOrThrow('helm', ['plugin', 'install', PLUGIN], { env: cleanEnv(env) });
  return env;
}

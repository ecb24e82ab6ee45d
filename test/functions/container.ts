import { spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { cleanEnv, tempDir } from '../support/cli.js';
import { binary } from '../support/paths.js';
import { missing, skipping } from '../support/programs.js';

export const IMAGE = 'registry.example.com/temporal-gitops:0.2.0';

/** For `describe.skipIf`: the stand-in needs a network namespace, to give a container no network. */
export function noContainers(): boolean {
  if (missing('kpt', 'unshare')) return true;
  const isRefused = spawnSync('unshare', ['--net', '--map-root-user', 'true']).status !== 0;
  return isRefused && skipping('containers', 'this machine refuses a network namespace');
}

/** The variables under which kpt's `docker` is ./docker.mjs. It runs `IMAGE` as the built binary, or with buildah. */
export function withDocker(image: object = { entrypoint: [process.execPath, binary] }) {
  const bin = tempDir({ docker: `#!/bin/sh\nexec node '${join(import.meta.dirname, 'docker.mjs')}' "$@"\n` });
  chmodSync(join(bin, 'docker'), 0o755);
  return { PATH: [bin, cleanEnv().PATH].join(delimiter), STAND_IN_IMAGE: JSON.stringify({ name: IMAGE, ...image }) };
}

// Stands in for Docker under the real kpt. It takes only the arguments that kpt passes, and refuses any other.
// STAND_IN_IMAGE is JSON: the image's `name` and `entrypoint`, and `buildah`'s arguments if it is a built image.
import { spawnSync } from 'node:child_process';
import { parseArgs } from 'node:util';

const [verb, ...rest] = process.argv.slice(2);
const { name, entrypoint, buildah } = JSON.parse(process.env.STAND_IN_IMAGE);

function run() {
  const text = { type: 'string' };
  const { values } = parseArgs({
    args: rest.slice(0, rest.indexOf(name)),
    options: {
      rm: { type: 'boolean' },
      interactive: { type: 'boolean', short: 'i' },
      network: text,
      user: text,
      pull: text,
      'security-opt': text,
      env: { ...text, short: 'e', multiple: true },
    },
  });
  const variables = (values.env ?? []).map((one) => (one.includes('=') ? one : `${one}=${process.env[one] ?? ''}`));
  const flags = [...(values.user ? ['--user', values.user] : []), ...variables.map((one) => `--env=${one}`)];
  const [command, ...args] = [
    ...(values.network === 'none' ? ['unshare', '--net', ...(process.getuid() === 0 ? [] : ['--map-root-user'])] : []),
    ...(buildah
      ? ['buildah', ...buildah.storage, 'run', ...flags, buildah.container, '--']
      : ['env', '-i', ...variables]),
    ...entrypoint,
    ...rest.slice(rest.indexOf(name) + 1),
  ];
  return spawnSync(command, args, { stdio: [values.interactive ? 'inherit' : 'ignore', 'inherit', 'inherit'] }).status;
}

if (verb === 'version') console.log('28.2.2');
else if (verb === 'run' && rest.includes(name)) process.exitCode = run() ?? 1;
else throw new Error(`Unexpected arguments: ${verb} ${rest.join(' ')}`);

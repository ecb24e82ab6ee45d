// Starts a real Temporal server, gives it leaked versions, finds them with a scan, and prunes them with the example package.
import { cli, run } from '../test/support/cli.js';
import { root } from '../test/support/paths.js';
import { findProgram } from '../test/support/programs.js';
import { startTemporal } from '../test/support/temporal.js';

const ORDERS = 'shop/orders';

function heading(text: string) {
  console.log(`\n== ${text}\n`);
}

async function succeed(running: ReturnType<typeof cli>) {
  const result = await running;
  if (result.code !== 0) throw new Error(`It exited ${result.code}:\n${result.stdout}${result.stderr}`);
  return result;
}

heading('Starting a Temporal dev server');
const temporal = await startTemporal();
try {
  const shop = await temporal.namespace('shop');
  const options = {
    cwd: root,
    env: { TEMPORAL_ADDRESS: temporal.address, FORCE_COLOR: process.stdout.isTTY ? '1' : '0' },
  };
  const showVersions = async () => {
    for (const [build, status] of Object.entries(await shop.versions(ORDERS)).sort())
      console.log(`${build}  ${status}`);
  };
  console.log(`Deploying v1 to v5 of ${ORDERS} on ${temporal.address}, and pinning a workflow to v2.`);
  await shop.history(ORDERS, ['v1', 'v2', 'v3', 'v4', 'v5']);
  await shop.startPinned(ORDERS, 'v2');
  await shop.poll(ORDERS, 'v5');
  await shop.waitUnpolled(ORDERS, 'v1', 'v2', 'v3', 'v4');

  heading('Before');
  await showVersions();

  // These versions are seconds old, so the scan is told not to wait the usual day.
  const scan = ['scan', '--delay', '0s'];
  heading(`temporal-gitops ${scan.join(' ')}`);
  process.stdout.write((await succeed(cli(scan, options))).stdout);

  const command = findProgram('kpt')
    ? ['kpt', 'fn', 'render', '--allow-exec', '-o', 'unwrap']
    : ['temporal-gitops', 'render', '.'];
  heading(command.join(' '));
  const { stdout } = await succeed(run(command[0], command.slice(1), options));
  for (const [, kind, name] of stdout.matchAll(/^kind: (\w+)\nmetadata:.*\n(?: {2}.*\n)*? {2}name: (\S+)/gm))
    console.log(`${kind}/${name}`);

  for (const args of [
    ['plan', '.'],
    ['apply', '.'],
  ]) {
    heading(`temporal-gitops ${args.join(' ')}`);
    process.stdout.write((await succeed(cli(args, options))).stdout);
  }

  heading('After');
  await showVersions();
} finally {
  await temporal.stop();
}

// Runs the workers in examples/workers, from which the walk-through takes its code.

import { cpSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { builtFrom } from '../support/built.js';
import { root, tempDir } from '../support/paths.js';
import { type Env, runOrThrow, start, waitForServer } from '../support/process.js';
import { startProxy } from '../support/proxy.js';
import { atFullSize } from '../support/size.js';
import { startTemporal } from '../support/temporal.js';
import { goCommand, pythonCommand } from '../support/worker-sdks/index.js';

const API_KEY = 'key-of-the-examples';
const ORDERS = 'shop/orders';

async function javaCommand(directory: string) {
  const inputs = ['pom.xml', 'src/main/java/Main.java'].map((file) => join(directory, file));
  const built = await builtFrom('java-worker', inputs, (cwd) => {
    cpSync(directory, cwd, { recursive: true });
    return runOrThrow('mvn', ['--batch-mode', '--quiet', 'compile', 'dependency:copy-dependencies'], { cwd });
  });
  const classPath = ['classes', 'dependency/*'].map((path) => join(built, 'target', path)).join(delimiter);
  return ['java', `-Duser.home=${tempDir()}`, '-cp', classPath, 'Main'];
}

const COMMANDS = {
  typescript: (directory: string) => [process.execPath, '--import', 'tsx', join(directory, 'worker.ts')],
  python: pythonCommand,
  go: goCommand,
  java: javaCommand,
};

const temporal = await startTemporal();
const proxy = await startProxy(temporal.address, { tls: 'tls', apiKey: API_KEY });
afterAll(() => Promise.all([proxy.stop(), temporal.stop()]));

test.each(['typescript', ...atFullSize('python', 'go', 'java')])(
  'the %s worker is unversioned until it is given a version, and then pins its workflows to that',
  async (language) => {
    const [command, ...args] = await COMMANDS[language](join(root, 'examples/workers', language));
    const ns = await temporal.namespace();

    function startWorker(variables: Env) {
      // Python would otherwise leave its cache among the examples.
      const own = { PATH: process.env.PATH, HOME: tempDir(), PYTHONPYCACHEPREFIX: tempDir() };
      const env = { ...own, TEMPORAL_NAMESPACE: ns.name, ...variables };
      const worker = start(command, args, { cwd: root, env });
      onTestFinished(() => void worker.kill('SIGKILL'));
      return worker;
    }

    /** Runs a workflow, and gives what Temporal knows of its version. */
    async function order(worker) {
      const options = { workflowId: crypto.randomUUID(), taskQueue: 'orders', args: ['tea'] };
      const handle = await ns.client.workflow.start('Order', options);
      await waitForServer('the worker', worker, async () => (await handle.describe()).status.name !== 'RUNNING');
      expect(await handle.result()).toBe('Ordered tea');
      return (await handle.describe()).raw.workflowExecutionInfo.versioningInfo;
    }

    const unversioned = startWorker({ TEMPORAL_ADDRESS: temporal.address });
    expect((await order(unversioned))?.deploymentVersion).toBeFalsy();
    await unversioned.kill('SIGKILL');

    // What a version's pod gets for the walk-through's server, which takes an API key and has a private CA.
    const versioned = startWorker({
      TEMPORAL_ADDRESS: proxy.address,
      TEMPORAL_API_KEY: API_KEY,
      TEMPORAL_TLS: 'true',
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: proxy.certs.ca.path,
      TEMPORAL_DEPLOYMENT_NAME: ORDERS,
      TEMPORAL_WORKER_BUILD_ID: 'v1',
    });
    await waitForServer('the worker', versioned, () => ns.status(ORDERS, 'v1'));
    await ns.setCurrent(ORDERS, 'v1');
    const PINNED = 1;
    expect(await order(versioned)).toMatchObject({
      behavior: PINNED,
      deploymentVersion: { deploymentName: ORDERS, buildId: 'v1' },
    });
  },
);

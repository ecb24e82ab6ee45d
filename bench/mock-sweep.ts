import assert from 'node:assert/strict';
import { parseAllDocuments } from 'yaml';
import type { MockKubernetes } from '../test/support/cluster/mock.js';
import type { KubeObject } from '../test/support/cluster/mock-objects.js';
import { canUnshare, launchMounted, launchRewritten } from '../test/support/cluster/sandbox.js';
import { binary, tempDir } from '../test/support/paths.js';
import { product, REPORT_PEAK, type Timed } from './measure.js';

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** What a sync leaves in the cluster: everything that the package renders but its hooks. */
export async function renderOffline(resources: readonly object[]): Promise<KubeObject[]> {
  const path = tempDir({ 'package.yaml': resources.map((resource) => JSON.stringify(resource)).join('\n---\n') });
  const { stdout } = await product(['render', '--offline', path]);
  return parseAllDocuments(stdout)
    .map((document) => document.toJS())
    .filter(({ kind }) => kind !== 'Job');
}

/** Runs the CronJob's own arguments. Where the system allows, it has in-cluster credentials, as a Pod does. */
export async function runSweep({ access, objects }: MockKubernetes): Promise<Timed> {
  const [{ args, env }] = objects('cronjobs')[0].spec.jobTemplate.spec.template.spec.containers;
  const launch = {
    argv: [process.execPath, binary, ...args],
    env: { ...Object.fromEntries(env.map(({ name, value }) => [name, value])), ...REPORT_PEAK },
    files: { [`${SERVICE_ACCOUNT}/token`]: access.token, [`${SERVICE_ACCOUNT}/ca.crt`]: access.ca },
    mountPaths: [SERVICE_ACCOUNT],
  };
  const launcher = canUnshare() ? launchMounted : launchRewritten;
  const running = launcher(launch, access);
  const start = performance.now();
  const { code, stdout, stderr } = await running.done;
  assert.equal(code, 0, `The sweep failed:\n${stderr.slice(-2000)}\n${stdout.slice(-2000)}`);
  return { seconds: (performance.now() - start) / 1000, stdout, stderr };
}

import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { toYaml } from '../../../src/manifests/krm/index.js';
import { filesIn } from '../../functions/package.js';
import { configMap, deployment, usesConfig } from '../../manifests/package/package.js';
import { ArgoApp } from '../../support/argocd.js';
import { cli } from '../../support/cli.js';
import { temporalSync } from '../../support/package.js';
import { waitUntil } from '../../support/wait.js';
import { repository } from './repository.js';

export const PATIENT = { timeout: 300_000, interval: 1000 };

export type Shop = Awaited<ReturnType<typeof openShop>>;

/** A real Git repository whose package has the managed worker `orders`. Builds go by their image tags. */
export async function openShop(ns, namespace: string) {
  const repo = await repository();
  const name = `${namespace}/orders`;
  const tagged = async () =>
    Object.fromEntries(
      Object.entries(await ns.versions(name)).map(([id, status]) => [id.split('-')[0], { id, status }]),
    );

  return {
    ...repo,
    name,
    tagged,
    /** Its workers answer with the tag as their configuration. */
    files(tag: string, { worker = {}, path = 'app', spec = {} } = {}) {
      const sync = { ...temporalSync(ns, {}, { workers: { orders: worker } }), metadata: { name: 'shop', namespace } };
      const container = { image: `example.com/worker:${tag}`, ...usesConfig('settings') };
      const settings = configMap('settings', { TASK_QUEUE: 'orders', CONFIG_VALUE: `of ${tag}` });
      return {
        [`${path}/all.yaml`]: [sync, settings, deployment({ container, spec })].map((one) => toYaml(one)).join('---\n'),
      };
    },
    /** An Application for one directory. `deploy` commits the work tree, and syncs that commit. */
    application(cluster, path = 'app') {
      const app = new ArgoApp(cluster, { name: namespace, namespace });
      async function deploy(files = {}) {
        const revision = await repo.commit(files);
        return app.sync({ ...PATIENT, revision: app.commit(filesIn(join(repo.cwd, path)), revision) });
      }
      return { app, deploy };
    },
    /** Starts a workflow that Temporal pins to the Current build, which is `tag`. */
    async startOn(tag: string) {
      const options = { taskQueue: 'orders', workflowId: `on-${tag}` };
      const handle = await ns.client.workflow.start('pinnedWait', options);
      const query = `TemporalWorkerDeploymentVersion STARTS_WITH '${name}:${tag}-' AND ExecutionStatus = 'Running'`;
      await waitUntil(`a run on ${tag}`, async () => (await ns.client.workflow.count(query)).count, PATIENT);
      return handle;
    },
    restore: (args: string[], env = {}) => cli(['restore', 'orders', ...args], { cwd: repo.cwd, env }),
    read: (file: string) => readFileSync(join(repo.cwd, file), 'utf8'),
    remove: (file: string) => rmSync(join(repo.cwd, file)),
  };
}

/** Ends a waiting workflow, and says which build served it and with what configuration. */
export async function finish(handle): Promise<string> {
  await handle.signal('finish');
  const { buildId, config } = await handle.result();
  return `${buildId.split('-')[0]}: ${config}`;
}

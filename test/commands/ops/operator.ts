import { afterAll, beforeAll } from 'vitest';
import { cli, spawnCli, tempDir } from '../../support/cli.js';
import { joinCluster } from '../../support/cluster.js';
import { temporalSync } from '../../support/package.js';
import { startGateway } from '../../support/pushgateway.js';
import { startTemporal } from '../../support/temporal.js';
import { waitUntil } from '../../support/wait.js';

/** Joins the cluster and starts a Temporal server, for a file. The function that it gives sets up one package on them. */
export function useOperators() {
  const servers = {};
  beforeAll(async () => {
    [servers.cluster, servers.temporal] = await Promise.all([joinCluster(), startTemporal()]);
  });
  afterAll(() => Promise.all([servers.cluster.stop(), servers.temporal.stop()]));

  return async ({ onTestFinished }, { restricted = false } = {}) => {
    const [kube, ns] = await Promise.all([servers.cluster.namespace({ restricted }), servers.temporal.namespace()]);
    const gateway = await startGateway(onTestFinished);
    const [name, deployment] = [`${kube.name}/shop`, `${kube.name}/orders`];
    const env = { KUBECONFIG: kube.kubeconfig, USER: 'ann' };
    /** Set `binary` to have another release render and run the package. */
    const using = { env, binary: undefined as string | undefined };
    const run = (...args: string[]) => cli(args, using);
    const json = async (...args: string[]) => {
      const result = await run(...args, '-o', 'json');
      if (!result.stdout) throw new Error(`${args.join(' ')} printed nothing: ${result.stderr}`);
      return { ...result, ...JSON.parse(result.stdout) };
    };
    const spawn = (...args: string[]) => {
      const running = spawnCli(args, { env });
      onTestFinished(() => running.kill('SIGKILL'));
      return running;
    };
    const poll = async (buildId: string, options?: object) => {
      const poller = await ns.poll(deployment, buildId, options);
      onTestFinished(() => poller.stop());
      return poller;
    };
    const checkout = (workers: Record<string, object>, ...others: object[]) => {
      const sync = temporalSync(ns, workers, { pushgateway: gateway.url });
      const objects = [{ ...sync, metadata: { name: 'shop', namespace: kube.name } }, ...others];
      return tempDir(Object.fromEntries(objects.map((one, index) => [`${index}.json`, JSON.stringify(one)])));
    };
    const annotations = async () => (await kube.get('ConfigMap', 'shop-temporal-status')).metadata.annotations;
    return {
      ...{ kube, ns, gateway, name, deployment, env, using, run, json, spawn, poll, checkout, annotations },
      intent: ['--intent', name],
      /** Applies all that a checkout renders but its Jobs and the watcher, so that the test runs each pass itself. Gives its path. */
      async commit(workers: Record<string, object>, ...others: object[]) {
        const path = checkout(workers, ...others);
        const { code, stdout, stderr } = await run('render', path);
        if (code !== 0) throw new Error(stderr);
        const documents = stdout
          .split(/^---\n/m)
          .filter((document) => !/^kind: (Cron)?Job$|emitted: watcher$/m.test(document));
        await kube.apply(documents.join('---\n'));
        return path;
      },
      /** v1 is Current, and it and v2 both poll. */
      async serving() {
        const pollers = await Promise.all(['v1', 'v2'].map((buildId) => poll(buildId)));
        await ns.setCurrent(deployment, 'v1');
        return pollers;
      },
      routing: () => ns.routing(deployment),
      untilHealth: (status: string, words = '') =>
        waitUntil(`the health to be ${status}: ${words}`, async () => {
          const { 'temporal-gitops.dev/health': now, 'temporal-gitops.dev/health-message': why } = await annotations();
          if (now !== status || !why.includes(words)) throw new Error(`It is ${now}: ${why}`);
          return why;
        }),
    };
  };
}

export function progressive(...steps: object[]) {
  return { buildId: 'v2', rollout: { strategy: 'Progressive', steps } };
}

export const pause = (rampPercentage: number) => ({ rampPercentage, pauseDuration: '1h' });
export const approval = (rampPercentage: number) => ({ rampPercentage, pauseDuration: '0s', approval: true });

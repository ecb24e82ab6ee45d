import { parseAllDocuments } from 'yaml';
import { ACTIONS } from '../../../scripts/generate/argocd.js';
import { cli, spawnCli, tempDir } from '../cli.js';
import { writeKubeconfig } from '../cluster/control-plane.js';
import { startMockKubernetes } from '../cluster/mock.js';
import type { Running } from '../process.js';

const TRACKING_ID = 'argocd.argoproj.io/tracking-id';
/** How much of a failed container's log Kubernetes keeps on its pod. */
const LOG_TAIL = 2048;

export type Site = Awaited<ReturnType<typeof openSite>>;

const argsOf = (workload): string[] => (workload.spec.jobTemplate ?? workload).spec.template.spec.containers[0].args;

/** The Application `shop`, with no cluster. Its objects are in a mock API server, and its Jobs are the real binary. */
export async function openSite() {
  const kube = await startMockKubernetes();
  const env = { KUBECONFIG: writeKubeconfig(kube.access, 'shop') };
  const processes = new Set<Running>();
  const find = (plural: string, name: string) => kube.objects(plural).find(({ metadata }) => metadata.name === name);
  let watcher: Running | undefined;

  async function run(args: readonly string[], more = {}) {
    const running = spawnCli(args, { env: { ...env, ...more } });
    processes.add(running);
    return running.done.finally(() => processes.delete(running));
  }

  /** As an apply does, it keeps an object's UID, and a size that the manifest does not state. */
  function apply(object): void {
    const live = find(`${object.kind.toLowerCase()}s`, object.metadata.name);
    const annotations = {
      ...object.metadata.annotations,
      [TRACKING_ID]: `shop:/${object.kind}:shop/${object.metadata.name}`,
    };
    const metadata = { ...object.metadata, ...(live && { uid: live.metadata.uid }), annotations };
    kube.add({ ...live, ...object, metadata, spec: object.spec && { replicas: live?.spec.replicas, ...object.spec } });
  }

  return {
    kube,
    find,

    /** Renders a package, applies it and runs its hooks. With `hooks: false` no Job runs. */
    async sync(resources: readonly object[], { hooks = true, commit = '' } = {}) {
      const path = tempDir({ 'package.yaml': resources.map((one) => JSON.stringify(one)).join('\n---\n') });
      const { code, stdout, stderr } = await cli(['render', '--offline', path]);
      if (code !== 0) throw new Error(stderr);
      const objects = parseAllDocuments(stdout).map((document) => document.toJS());
      for (const object of objects.filter(({ kind }) => kind !== 'Job')) apply(object);
      if (!hooks) return;
      const watching = objects.find(({ metadata }) => metadata.name.endsWith('-temporal-watcher'));
      watcher ??= watching && spawnCli(argsOf(watching), { env });
      for (const phase of ['prepare', 'sync']) {
        const hook = objects.find(({ kind, metadata }) => kind === 'Job' && metadata.name.endsWith(phase));
        if (hook) await run(argsOf(hook), { TEMPORAL_GITOPS_COMMIT: commit });
      }
    },

    sweep: () => Promise.all(kube.objects('cronjobs').map((cronJob) => run(argsOf(cronJob)))),

    /** Makes the Job that the action's Lua would, and runs its command. */
    async runAction(sweep: string, action: string, { worker, ...parameters }: Record<string, string>) {
      const { args, takes = [] } = ACTIONS[action];
      const name = `${sweep}-${args[0]}-${crypto.randomUUID().slice(0, 5)}`;
      const creationTimestamp = new Date().toISOString().replace(/\.\d+/, '');
      const owned = (kind: string, owner: string) => ({
        namespace: 'shop',
        creationTimestamp,
        ownerReferences: [{ kind, name: owner }],
      });
      const marks = {
        labels: { 'app.kubernetes.io/component': args[0] },
        annotations: { 'temporal-gitops.dev/worker': worker },
      };
      const metadata = { name, ...owned('CronJob', sweep) };
      kube.add({ apiVersion: 'batch/v1', kind: 'Job', metadata, spec: { template: { metadata: marks } } });

      const own = argsOf(find('cronjobs', sweep));
      const flags = [
        `--intent=${own[own.indexOf('--intent') + 1]}`,
        ...takes.filter((one) => parameters[one]).map((one) => `--${one}=${parameters[one]}`),
      ];
      const { code, stdout, stderr } = await run([...args, ...flags, '--', worker], { USER: 'argocd' });
      const terminated = { message: code === 0 ? undefined : (stdout + stderr).slice(-LOG_TAIL) };
      const status = { containerStatuses: [{ state: { terminated } }] };
      kube.add({ apiVersion: 'v1', kind: 'Pod', metadata: { name: `${name}-pod`, ...owned('Job', name) }, status });
      kube.add({
        ...find('jobs', name),
        status: { conditions: [{ type: code === 0 ? 'Complete' : 'Failed', status: 'True' }] },
      });
    },

    /** What Argo CD counts as a part of the Application: the tracked objects, and those that they own. */
    objects: () =>
      ['configmaps', 'cronjobs', 'jobs', 'pods']
        .flatMap((plural) => kube.objects(plural))
        .filter(({ metadata }) => metadata.annotations?.[TRACKING_ID] || metadata.ownerReferences),

    async stop() {
      await Promise.all([...processes, watcher].map((running) => running?.kill('SIGKILL')));
      kube.stop();
    },
  };
}

import type { V1Container, V1ContainerState, V1Pod } from '@kubernetes/client-node';
import { binary } from '../paths.js';
import type { Running } from '../process.js';
import { sleep } from '../wait.js';
import { workerFiles } from '../worker/build.js';
import type { Access, KubeApi } from './api.js';
import { expand, podInputs } from './pod-inputs.js';
import type { Launch } from './sandbox.js';

/** One start of one container. */
export interface Run extends Running {
  pod: V1Pod;
  container: string;
}

type Launcher = (launch: Launch, access: Access) => Running;

const now = () => new Date().toISOString().replace(/\.\d+/, '');

async function entrypoint({ image = '', command }: V1Container): Promise<string[] | undefined> {
  const name = image.split('/').at(-1)?.split(/[:@]/)[0] ?? '';
  if (command) return command;
  if (name.includes('temporal-gitops')) return [process.execPath, binary];
  if (name.includes('worker')) return [process.execPath, (await workerFiles()).script];
  return name === 'pause' ? ['sleep', '86400'] : undefined;
}

/** Takes one Pod from Pending to gone. */
class PodRunner {
  private readonly states = new Map<
    string,
    { state: V1ContainerState; lastState?: V1ContainerState; restartCount: number }
  >();
  private readonly live = new Set<Running>();
  private readonly finished: Promise<void>;
  private reporting: Promise<unknown> = Promise.resolve();
  private readonly startTime = now();
  private ending = false;

  constructor(
    private readonly api: KubeApi,
    private readonly pod: V1Pod,
    private readonly launch: Launcher,
    private readonly runs: Run[],
  ) {
    this.finished = this.run();
  }

  /** SIGTERM, then SIGKILL after the grace period. */
  async terminate(graceSeconds: number): Promise<void> {
    this.ending = true;
    await Promise.all([...this.live].map((running) => running.kill('SIGTERM', graceSeconds * 1000)));
    await this.finished;
  }

  private async run(): Promise<void> {
    const { name = '', namespace } = this.pod.metadata ?? {};
    const { initContainers = [], containers = [] } = this.pod.spec ?? {};
    // There is no scheduler, and a Pod on no node would be deleted with no grace period.
    const binding = { metadata: { name }, target: { name: 'stand-in' } };
    await this.api.request('POST', await this.api.path('Pod', namespace, `${name}/binding`), binding).catch(() => {});
    let succeeded = true;
    for (const container of initContainers) succeeded &&= await this.runContainer(container, true);
    succeeded &&= (await Promise.all(containers.map((each) => this.runContainer(each, false)))).every(Boolean);
    await this.report(succeeded ? 'Succeeded' : 'Failed');
  }

  private async runContainer(container: V1Container, init: boolean): Promise<boolean> {
    const policy = this.pod.spec?.restartPolicy;
    let lastState: V1ContainerState | undefined;
    for (
      let restartCount = 0;
      !this.ending;
      await sleep(Math.min(2 ** (restartCount + Number(!!lastState)), 8) * 500)
    ) {
      const set = (state: V1ContainerState) => {
        if (JSON.stringify(state) === JSON.stringify(this.states.get(container.name)?.state)) return;
        this.states.set(container.name, { state, lastState, restartCount });
        this.report();
      };
      const launch = await this.prepare(container);
      if (this.ending) break;
      if ('reason' in launch) {
        set({ waiting: launch });
        continue;
      }
      const running = this.launch(launch, this.api.access);
      this.live.add(running);
      this.runs.push({ ...running, pod: this.pod, container: container.name });
      const startedAt = now();
      if (lastState) restartCount++;
      set({ running: {} });
      const { code, stdout, stderr } = await running.done;
      this.live.delete(running);
      const again = code === 0 ? policy === 'Always' && !init : policy !== 'Never';
      if (this.ending || !again) {
        const keepsLog = code !== 0 && container.terminationMessagePolicy === 'FallbackToLogsOnError';
        const message = keepsLog ? (stdout + stderr).slice(-2048) : undefined;
        set({ terminated: { exitCode: code, reason: code === 0 ? 'Completed' : 'Error', message } });
        return code === 0;
      }
      lastState = { terminated: { exitCode: code, reason: 'Error', startedAt, finishedAt: now() } };
      set({ waiting: { reason: 'CrashLoopBackOff' } });
    }
    return false;
  }

  private async prepare(container: V1Container): Promise<Launch | { reason: string; message: string }> {
    const program = await entrypoint(container);
    if (!program) return { reason: 'ErrImagePull', message: `no program stands for ${container.image}` };
    try {
      const inputs = await podInputs(this.api, this.pod, container);
      const argv = [...program, ...(container.args ?? [])].map((arg) => expand(arg, inputs.env));
      return { ...inputs, argv, env: { HOSTNAME: this.pod.metadata?.name ?? '', ...inputs.env } };
    } catch (error) {
      return { reason: 'CreateContainerConfigError', message: (error as Error).message };
    }
  }

  private report(finalPhase?: string): Promise<unknown> {
    const statusOf = ({ name, image }: V1Container) => {
      const { state, lastState, restartCount } = this.states.get(name) ?? { state: { waiting: {} }, restartCount: 0 };
      return { name, image, imageID: image, state, lastState, restartCount, ready: 'running' in state };
    };
    const containerStatuses = this.pod.spec?.containers.map(statusOf) ?? [];
    const ready = containerStatuses.every((each) => each.ready);
    const started = containerStatuses.every(({ state, lastState }) => lastState || !('waiting' in state));
    const status = {
      phase: finalPhase ?? (started ? 'Running' : 'Pending'),
      startTime: this.startTime,
      conditions: ['ContainersReady', 'Ready'].map((type) => ({
        type,
        status: ready ? 'True' : 'False',
        lastTransitionTime: now(),
      })),
      containerStatuses,
      initContainerStatuses: this.pod.spec?.initContainers?.map(statusOf),
    };
    const { name, namespace, uid } = this.pod.metadata ?? {};
    // In order, and a failure only means that the Pod or the cluster has gone.
    this.reporting = this.reporting
      .then(() => this.api.patch('Pod', namespace, `${name}/status`, { metadata: { uid }, status }))
      .catch(() => {});
    return this.reporting;
  }
}

/** Stands in for the scheduler and the kubelet: runs the Pods of some namespaces as local processes. */
export function startKubelet(
  api: KubeApi,
  launch: Launcher,
  isOurs: (namespace: string) => boolean,
): { runs: Run[]; stop(): Promise<unknown> } {
  const runners = new Map<string, PodRunner>();
  const leaving = new Set<string>();
  const runs: Run[] = [];
  let stopped = false;

  async function observe(type: string, pod: V1Pod) {
    const { uid = '', name = '', namespace, deletionTimestamp, deletionGracePeriodSeconds } = pod.metadata ?? {};
    if (type !== 'DELETED' && !deletionTimestamp) {
      if (!runners.has(uid)) runners.set(uid, new PodRunner(api, pod, launch, runs));
    } else if (!leaving.has(uid)) {
      leaving.add(uid);
      await runners.get(uid)?.terminate(deletionGracePeriodSeconds ?? 0);
      await api.delete('Pod', namespace, name, { gracePeriodSeconds: 0, preconditions: { uid } }).catch(() => {});
    }
  }

  void (async () => {
    while (!stopped) {
      try {
        for await (const { type, object } of api.watch<V1Pod>('Pod')) {
          if (stopped) return;
          if (type !== 'ERROR' && isOurs(object.metadata?.namespace ?? '')) void observe(type, object);
        }
      } catch {
        await sleep(250);
      }
    }
  })();

  return {
    runs,
    stop() {
      stopped = true;
      return Promise.all([...runners.values()].map((runner) => runner.terminate(0)));
    },
  };
}

import type { V1CronJob, V1Job, V1Pod } from '@kubernetes/client-node';
import { run, tempDir } from '../cli.js';
import type { Result } from '../process.js';
import { waitUntil } from '../wait.js';
import type { KubeApi, KubeObject, Labels } from './api.js';
import { writeKubeconfig } from './control-plane.js';
import type { Run } from './kubelet.js';

export interface JobResult extends Result {
  name: string;
  succeeded: boolean;
  /** Everything that every attempt printed. `code`, `stdout` and `stderr` are the last one's; `code` is -1 if it never exited. */
  logs: string;
}

export function jobCondition(job: V1Job | undefined, type: string): boolean {
  return job?.status?.conditions?.some((each) => each.type === type && each.status === 'True') ?? false;
}

/** kubectl keeps what it learns of each server's API here, and would otherwise fetch it at every start. */
const KUBECACHEDIR = tempDir();

/** Applies its input. kubectl merges by the types that it was built with, which is quicker than reading the server's schemas. */
export const APPLY = ['apply', '--validate=strict', '--openapi-patch=false', '-f', '-'];

/** Acts in one Kubernetes namespace, as the cluster's administrator. */
export class KubeNamespace {
  /** A kubeconfig whose default namespace is this one. */
  readonly kubeconfig: string;
  /** A test that replaces `kubeconfig` with one that has fewer rights sets this to false. */
  readonly isClusterAdmin: boolean = true;

  constructor(
    readonly name: string,
    private readonly api: KubeApi,
    private readonly allRuns: readonly Run[],
  ) {
    this.kubeconfig = writeKubeconfig(api.access, name);
  }

  kubectl(args: readonly string[], stdin?: string): Promise<Result> {
    return run('kubectl', args, { stdin, env: { KUBECONFIG: this.kubeconfig, KUBECACHEDIR } });
  }

  /** `kubectl apply` of YAML text or of objects. Throws if it fails. */
  async apply(manifests: string | object | object[]): Promise<void> {
    const list = { apiVersion: 'v1', kind: 'List', items: [manifests].flat() };
    const stdin = typeof manifests === 'string' ? manifests : JSON.stringify(list);
    const { code, stderr } = await this.kubectl(APPLY, stdin);
    if (code !== 0) throw new Error(stderr);
  }

  get<T = KubeObject>(kind: string, name: string): Promise<T | undefined> {
    return this.api.get<T>(kind, this.name, name);
  }

  list<T = KubeObject>(kind: string, labels?: Labels): Promise<T[]> {
    return this.api.list<T>(kind, this.name, labels);
  }

  async names(kind: string, labels?: Labels): Promise<string[]> {
    return (await this.list(kind, labels)).map(({ metadata }) => metadata?.name ?? '');
  }

  patch(kind: string, name: string, patch: object): Promise<KubeObject> {
    return this.api.patch(kind, this.name, name, patch);
  }

  /** Deletes the object, and waits until it is gone. */
  async delete(kind: string, name: string): Promise<void> {
    const uid = (await this.get(kind, name))?.metadata?.uid;
    if (!uid) return;
    await this.api.delete(kind, this.name, name);
    await waitUntil(`${kind} ${name} to go`, async () => (await this.get(kind, name))?.metadata?.uid !== uid);
  }

  /** Deletes what would keep pods running or controllers busy. That costs far less than deleting the namespace. */
  async deleteWorkloads(): Promise<void> {
    for (const kind of ['HorizontalPodAutoscaler', 'Deployment']) {
      await this.api.request('DELETE', await this.api.path(kind, this.name), { propagationPolicy: 'Background' });
    }
  }

  /** A kubeconfig with only that ServiceAccount's rights. */
  async kubeconfigOf(serviceAccount: string): Promise<string> {
    const path = await this.api.path('ServiceAccount', this.name, `${serviceAccount}/token`);
    const { status } = await this.api.request<{ status: { token: string } }>('POST', path, { spec: {} });
    return writeKubeconfig({ ...this.api.access, token: status.token }, this.name);
  }

  /** Every start of a container in Pods with these labels, oldest first, whether or not the Pod still exists. */
  runs(labels: Labels = {}): Run[] {
    const matches = ({ metadata }: V1Pod) =>
      metadata?.namespace === this.name &&
      Object.entries(labels).every(([key, value]) => metadata.labels?.[key] === value);
    return this.allRuns.filter(({ pod }) => matches(pod));
  }

  /** What a Job has done so far. */
  jobResult(job: V1Job): JobResult {
    const runs = this.runs({ 'batch.kubernetes.io/controller-uid': job.metadata?.uid ?? '' });
    const last = runs.at(-1);
    return {
      name: job.metadata?.name ?? '',
      succeeded: jobCondition(job, 'Complete'),
      code: last?.child.exitCode ?? -1,
      stdout: last?.output.stdout ?? '',
      stderr: last?.output.stderr ?? '',
      logs: runs.map(({ output }) => output.stdout + output.stderr).join(''),
    };
  }

  async waitForJob(name: string, { timeout = 180_000 } = {}): Promise<JobResult> {
    const ended = async () => {
      const job = await this.get<V1Job>('Job', name);
      return jobCondition(job, 'Complete') || jobCondition(job, 'Failed') ? job : undefined;
    };
    return this.jobResult(await waitUntil(`Job ${name} to end`, ended, { timeout }));
  }

  /** Starts a CronJob's Job now, and returns the Job's name. */
  async triggerCronJob(name: string): Promise<string> {
    const cronJob = await this.get<V1CronJob>('CronJob', name);
    if (!cronJob?.spec) throw new Error(`There is no CronJob ${this.name}/${name}`);
    const { metadata, spec } = cronJob.spec.jobTemplate;
    const ownerReferences = [{ apiVersion: 'batch/v1', kind: 'CronJob', name, uid: cronJob.metadata?.uid }];
    const job = { metadata: { ...metadata, generateName: `${name}-`, ownerReferences }, spec };
    return (await this.api.create('Job', this.name, job)).metadata?.name ?? '';
  }

  /** Runs a CronJob's Job now, to its end. */
  async runCronJob(name: string): Promise<JobResult> {
    return this.waitForJob(await this.triggerCronJob(name));
  }
}

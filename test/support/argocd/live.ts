import { isDeepStrictEqual } from 'node:util';
import type { V1Job } from '@kubernetes/client-node';
import type { KubeObject } from '../cluster/api.js';
import { APPLY, type JobResult, type KubeNamespace } from '../cluster/namespace.js';
import type { TestCluster } from '../cluster.js';
import { waitUntil } from '../wait.js';
import type { HealthScripts } from './health.js';
import { hasOption, inGroups, isHook, keyOf, kindOf, labelOf, nameOf, PREFIX } from './objects.js';
import { applyWithoutKubectl, LAST_APPLIED } from './shortcut.js';

const TRACKING = `${PREFIX}tracking-id`;

const isServerSide = (object: KubeObject) => hasOption(object, 'ServerSideApply=true');

function comparable({ metadata, status: _status, ...rest }: KubeObject) {
  const { [LAST_APPLIED]: _applied, ...annotations } = metadata?.annotations ?? {};
  return { ...rest, labels: metadata?.labels, annotations };
}

/** One Application's view of the cluster. */
export class Live {
  /** Only the kinds and namespaces that the application has rendered at some time are searched for its objects. */
  private readonly places = new Map<string, [kind: string, namespace: string | undefined]>();
  private readonly destination: KubeNamespace;

  constructor(
    private readonly cluster: TestCluster,
    private readonly app: string,
    namespace: string,
    readonly healthScripts: HealthScripts = {},
  ) {
    this.destination = cluster.existing(namespace);
  }

  /** Gives a rendered object its namespace and its tracking annotation. Throws on a kind that the cluster lacks. */
  async track(object: KubeObject): Promise<KubeObject> {
    const { namespaced } = await this.cluster.api.kind(kindOf(object));
    const namespace = namespaced ? (object.metadata?.namespace ?? this.destination.name) : undefined;
    this.places.set(`${kindOf(object)} ${namespace}`, [kindOf(object), namespace]);
    const metadata = { ...object.metadata, namespace };
    const annotations = { ...metadata.annotations, [TRACKING]: `${this.app}:${keyOf({ ...object, metadata })}` };
    return { ...object, metadata: { ...metadata, annotations } };
  }

  get(object: KubeObject): Promise<KubeObject | undefined> {
    return this.cluster.api.get(kindOf(object), object.metadata?.namespace, nameOf(object));
  }

  /** The application's live objects, hooks included. */
  async tracked(): Promise<KubeObject[]> {
    const all = (await Promise.all([...this.places.values()].map((place) => this.cluster.api.list(...place)))).flat();
    const isOurs = (object: KubeObject) => object.metadata?.annotations?.[TRACKING] === `${this.app}:${keyOf(object)}`;
    return all.filter((object) => isOurs(object) && !object.metadata?.ownerReferences);
  }

  async extraneous(rendered: readonly KubeObject[]): Promise<KubeObject[]> {
    const keys = new Set(rendered.map(keyOf));
    return (await this.tracked()).filter((object) => !isHook(object) && !keys.has(keyOf(object)));
  }

  /** Those of `objects` that applying would change. */
  async differing(objects: readonly KubeObject[]): Promise<KubeObject[]> {
    const groups = inGroups(objects, (object) => Number(isServerSide(object)));
    if (groups.length !== 1) return (await Promise.all(groups.map((some) => this.differing(some)))).flat();
    const { code, stdout } = await this.kubectlApply(objects, '--dry-run=server', '-o', 'json');
    if (code !== 0) {
      return objects.length === 1
        ? [...objects]
        : (await Promise.all(objects.map((one) => this.differing([one])))).flat();
    }
    const output = JSON.parse(stdout);
    const predicted: KubeObject[] = output.items ?? [output];
    const live = await Promise.all(objects.map((object) => this.get(object)));
    return objects.filter((_, index) => {
      const [before, after] = [live[index], predicted[index]];
      return !before || !after || !isDeepStrictEqual(comparable(before), comparable(after));
    });
  }

  async apply(objects: readonly KubeObject[]): Promise<void> {
    const left: KubeObject[] = [];
    // The shortcut has the cluster admin's rights, so an applier with rights of its own goes through kubectl.
    const isAdmin = this.destination.isClusterAdmin;
    for (const object of objects)
      if (!isAdmin || isServerSide(object) || !(await applyWithoutKubectl(this.cluster.api, object))) left.push(object);
    for (const some of inGroups(left, (object) => Number(isServerSide(object)))) {
      const { code, stderr } = await this.kubectlApply(some);
      if (code !== 0) throw new Error(stderr);
    }
  }

  /** Deletes in the foreground, and waits. */
  async delete(objects: readonly KubeObject[]): Promise<void> {
    for (const object of objects) {
      const options = { propagationPolicy: 'Foreground' };
      await this.cluster.api.delete(kindOf(object), object.metadata?.namespace, nameOf(object), options);
    }
    for (const object of objects) await waitUntil(`${labelOf(object)} to go`, async () => !(await this.get(object)));
  }

  /** Takes the finalizers off a hook. */
  async release(hook: KubeObject): Promise<void> {
    if (!(await this.get(hook))?.metadata?.finalizers) return;
    await this.cluster.api.patch(kindOf(hook), hook.metadata?.namespace, nameOf(hook), {
      metadata: { finalizers: null },
    });
  }

  jobResult(job: KubeObject): JobResult {
    return this.cluster.existing(job.metadata?.namespace ?? '').jobResult(job as V1Job);
  }

  private kubectlApply(items: readonly KubeObject[], ...flags: string[]) {
    const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
    const side = items.some(isServerSide)
      ? ['--server-side', '--force-conflicts', '--field-manager=argocd-controller']
      : [];
    return this.destination.kubectl([...APPLY, ...side, ...flags], list);
  }
}

import { randomBytes } from 'node:crypto';
import { type Health, type HealthScripts, healthOf, healths } from './argocd/health.js';
import { Live } from './argocd/live.js';
import { isHook, labelOf, setting } from './argocd/objects.js';
import { emptyOutcome, Operation, type OperationOptions, type Outcome } from './argocd/operation.js';
import { generate, type PluginOptions, parseManifests } from './argocd/plugin.js';
import type { KubeObject } from './cluster/api.js';
import type { TestCluster } from './cluster.js';
import { type Files, tempDir } from './paths.js';
import { sleep } from './wait.js';

export interface AppOptions extends PluginOptions {
  /** Renders a checkout, in place of the plugin. */
  render?: (checkout: string) => string | Promise<string>;
  health?: HealthScripts;
}

interface DeleteOptions extends OperationOptions {
  cascade?: boolean;
  /** Takes the PreDelete hooks for finished as soon as they are created, as Argo CD does when its cache is behind. */
  staleCache?: boolean;
}

/** Stands in for one Argo CD Application and its Git repository. Nothing happens until the test asks. */
export class ArgoApp {
  private readonly commits = new Map<string, Files>();
  private readonly cache = new Map<string, KubeObject[]>();
  private readonly live: Live;
  private head = '';
  private busy = false;
  private operation: Operation | undefined;

  constructor(
    cluster: TestCluster,
    private readonly options: AppOptions,
  ) {
    this.live = new Live(cluster, options.name, options.namespace, options.health);
  }

  /** Makes these files the whole of the repository's head, and returns the revision. */
  commit(files: Files, revision = randomBytes(20).toString('hex')): string {
    this.head = revision;
    this.commits.set(this.head, { ...files });
    return this.head;
  }

  /** A revision's manifests. It is rendered once, and again only on a `hard` refresh. */
  async refresh({ revision = this.head, hard = false } = {}): Promise<KubeObject[]> {
    const cached = this.cache.get(revision);
    if (cached && !hard) return cached;
    const files = this.commits.get(revision);
    if (!files) throw new Error(`There is no commit "${revision}"`);
    const checkout = tempDir(files);
    const manifests = parseManifests(
      await (this.options.render?.(checkout) ?? generate(checkout, revision, this.options)),
    );
    this.cache.set(revision, manifests);
    return manifests;
  }

  /** One attempt at a sync, with pruning unless told otherwise. A failure is an outcome, not a throw. */
  sync({ revision = this.head, ...options }: OperationOptions & { revision?: string } = {}): Promise<Outcome> {
    return this.operate(revision, options, (operation) => operation.sync());
  }

  /** Commits and syncs, and throws unless the sync succeeded. */
  async deploy(files: Files, options?: OperationOptions): Promise<Outcome> {
    const outcome = await this.sync({ ...options, revision: this.commit(files) });
    if (outcome.phase !== 'Succeeded') throw new Error(`Sync ${outcome.phase}: ${outcome.message}`);
    return outcome;
  }

  /** Syncs only what is out of sync, with no hooks. */
  async selfHeal(): Promise<Outcome> {
    return this.sync({ only: (await this.status()).outOfSync });
  }

  /** Ends the running operation, deleting its running hooks. */
  terminate(): void {
    this.operation?.terminate();
  }

  /** Deletes the Application once a running sync has ended: PreDelete hooks, the cascade, PostDelete hooks. */
  async delete({ cascade = true, staleCache = false, ...options }: DeleteOptions = {}): Promise<Outcome> {
    while (this.busy) await sleep(100);
    return this.operate(this.head, options, (operation) => operation.deleteApplication(cascade, staleCache));
  }

  async status(): Promise<{ sync: 'Synced' | 'OutOfSync'; outOfSync: string[]; health: Health }> {
    const rendered = await this.desired(this.head, await this.refresh());
    const wanted = rendered.filter((object) => !isHook(object));
    const extraneous = await this.live.extraneous(rendered);
    const counted = extraneous.filter((object) => !setting(object, 'compare-options').includes('IgnoreExtraneous'));
    const outOfSync = [...(await this.live.differing(wanted)), ...counted].map(labelOf);
    const live = [...(await Promise.all(wanted.map((object) => this.live.get(object)))), ...extraneous];
    const all = live
      .filter((each) => !each || setting(each, 'ignore-healthcheck')[0] !== 'true')
      .map((each) => healthOf(each, this.options.health));
    const health = healths.findLast((each) => all.includes(each)) ?? 'Healthy';
    return { sync: outOfSync.length > 0 ? 'OutOfSync' : 'Synced', outOfSync, health };
  }

  private desired(revision: string, manifests: readonly KubeObject[]): Promise<KubeObject[]> {
    const named = (object: KubeObject) => {
      const { name, generateName } = object.metadata ?? {};
      const suffix = [revision.slice(0, 7), setting(object, 'hook')[0]?.toLowerCase(), Math.floor(Date.now() / 1000)];
      return { ...object, metadata: { ...object.metadata, name: name ?? `${generateName}${suffix.join('-')}` } };
    };
    return Promise.all(manifests.map((object) => this.live.track(named(object))));
  }

  private async operate(revision: string, options: OperationOptions, run: (operation: Operation) => Promise<Outcome>) {
    if (this.busy) throw new Error('Another operation is already in progress');
    this.busy = true;
    let phase: Outcome['phase'] = 'Error';
    try {
      const manifests = await this.refresh({ revision });
      phase = 'Failed';
      this.operation = new Operation(this.live, await this.desired(revision, manifests), options);
      return await run(this.operation);
    } catch (error) {
      return { ...emptyOutcome(), phase, message: (error as Error).message };
    } finally {
      this.busy = false;
    }
  }
}

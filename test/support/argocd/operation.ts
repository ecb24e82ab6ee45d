import type { KubeObject } from '../cluster/api.js';
import type { JobResult } from '../cluster/namespace.js';
import { backOff } from '../wait.js';
import { healthOf } from './health.js';
import type { Live } from './live.js';
import {
  hasDeletePolicy,
  hasOption,
  inGroups,
  isHook,
  kindRank,
  labelOf,
  nameOf,
  PREFIX,
  setting,
  waveOf,
} from './objects.js';

export interface Outcome {
  /** Error means that the render failed. */
  phase: 'Succeeded' | 'Failed' | 'Error';
  /** Why it did not succeed, with the logs of the hooks that failed. */
  message: string;
  /** As `Kind/name`, in order. */
  applied: string[];
  pruned: string[];
  /** The hook Jobs that ran, by name. */
  hooks: Record<string, JobResult>;
}

export interface OperationOptions {
  prune?: boolean;
  /** A selective sync of these `Kind/name`s, which runs no hooks. */
  only?: readonly string[];
  /** False skips the hooks, as the apply strategy does. */
  hooks?: boolean;
  /** Fails the sync half-way: on reaching this `Kind/name`, or an object that passes this test. */
  failAt?: string | ((object: KubeObject) => boolean);
  /** Awaited before each wave. */
  beforeWave?: (wave: number, phase: string) => unknown;
  /** For each wave to become healthy, in ms. Argo CD itself waits for ever. */
  timeout?: number;
}

interface Task {
  object: KubeObject;
  wave: number;
  prune?: boolean;
}

const HOOK_FINALIZER = `${PREFIX}hook-finalizer`;

export const emptyOutcome = (): Outcome => ({ phase: 'Succeeded', message: '', applied: [], pruned: [], hooks: {} });

/** One sync or deletion of an Application. */
export class Operation {
  private readonly outcome = emptyOutcome();
  private readonly startedHooks: KubeObject[] = [];
  private terminated = false;

  constructor(
    private readonly live: Live,
    private readonly rendered: readonly KubeObject[],
    private readonly options: OperationOptions,
  ) {}

  terminate(): void {
    this.terminated = true;
  }

  async sync(): Promise<Outcome> {
    const steps = await this.steps();
    await this.attempt(async () => {
      for (const [index, { phase, tasks }] of steps.entries()) {
        await this.options.beforeWave?.(tasks[0]?.wave ?? 0, phase);
        const [doomed = [], wanted = []] = [true, false].map((prune) =>
          tasks.filter((task) => Boolean(task.prune) === prune).map(({ object }) => object),
        );
        await this.prune(doomed.filter((object) => this.options.prune !== false && !hasOption(object, 'Prune=false')));
        await this.apply(wanted);
        if (index < steps.length - 1 || wanted.some(isHook)) await this.settle(wanted);
      }
    });
    if (this.outcome.phase === 'Failed' && !this.terminated) await this.runHooks('SyncFail').catch(() => {});
    return this.outcome;
  }

  /** A failed delete hook ends it, with nothing more deleted. Argo CD would try again: so call it again. */
  async deleteApplication(cascade: boolean, staleCache: boolean): Promise<Outcome> {
    await this.attempt(async () => {
      await (staleCache ? this.live.apply(this.hooks('PreDelete')) : this.runHooks('PreDelete'));
      const doomed = cascade ? (await this.live.tracked()).filter((each) => !hasOption(each, 'Delete=false')) : [];
      for (const objects of inGroups(doomed, (object) => -waveOf(object))) await this.prune(objects);
      await this.runHooks('PostDelete');
    });
    if (this.outcome.phase === 'Failed') await this.live.delete(this.startedHooks);
    return this.outcome;
  }

  private async attempt(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      Object.assign(this.outcome, { phase: 'Failed', message: (error as Error).message });
    }
    for (const hook of this.startedHooks) await this.live.release(hook);
    const policy = this.outcome.phase === 'Failed' ? 'HookFailed' : 'HookSucceeded';
    await this.live.delete(this.startedHooks.filter((hook) => hasDeletePolicy(hook, policy)));
  }

  private hooks(type: string): KubeObject[] {
    if (this.options.only || this.options.hooks === false) return [];
    return this.rendered.filter((object) => setting(object, 'hook').includes(type));
  }

  private async steps(): Promise<{ phase: string; tasks: Task[] }[]> {
    const selected = (object: KubeObject) => this.options.only?.includes(labelOf(object)) ?? true;
    const tasksOf = (objects: KubeObject[]): Task[] => objects.map((object) => ({ object, wave: waveOf(object) }));
    const wanted = tasksOf([...this.rendered.filter((each) => !isHook(each) && selected(each)), ...this.hooks('Sync')]);
    const doomed = inGroups((await this.live.extraneous(this.rendered)).filter(selected), waveOf);
    const mirrored = doomed.map(([first = {}]) => waveOf(first)).reverse();
    const last = Math.max(0, ...mirrored, ...wanted.map(({ wave }) => wave)) + 1;
    const prunes = doomed.flatMap((objects, index) =>
      objects.map((object) => ({
        object,
        wave: hasOption(object, 'PruneLast=true') ? last : (mirrored[index] ?? 0),
        prune: true,
      })),
    );
    const phases = {
      PreSync: tasksOf(this.hooks('PreSync')),
      Sync: [...wanted, ...prunes],
      PostSync: tasksOf(this.hooks('PostSync')),
    };
    return Object.entries(phases).flatMap(([phase, all]) =>
      inGroups(all, ({ wave }) => wave).map((tasks) => ({ phase, tasks })),
    );
  }

  private async runHooks(type: string): Promise<void> {
    await this.apply(this.hooks(type));
    await this.settle(this.hooks(type));
  }

  private checkpoint(objects: readonly KubeObject[]): void {
    if (this.terminated) throw new Error('Operation terminated');
    const { failAt } = this.options;
    const hit = objects.find((object) => (typeof failAt === 'function' ? failAt(object) : labelOf(object) === failAt));
    if (hit) throw new Error(`${labelOf(hit)} was made to fail`);
  }

  private async prune(objects: readonly KubeObject[]): Promise<void> {
    this.checkpoint(objects);
    await this.live.delete(objects);
    this.outcome.pruned.push(...objects.map(labelOf));
  }

  private async apply(objects: readonly KubeObject[]): Promise<void> {
    await this.live.delete(objects.filter((each) => isHook(each) && hasDeletePolicy(each, 'BeforeHookCreation')));
    const sorted = objects.toSorted((a, b) => nameOf(a).localeCompare(nameOf(b)));
    for (const group of inGroups(sorted, kindRank)) {
      this.checkpoint(group);
      // The finalizer keeps a Job with a short TTL until its result has been seen.
      const held = (each: KubeObject) => ({ ...each, metadata: { ...each.metadata, finalizers: [HOOK_FINALIZER] } });
      await this.live.apply(group.map((each) => (isHook(each) ? held(each) : each)));
      this.startedHooks.push(...group.filter(isHook));
      this.outcome.applied.push(...group.map(labelOf));
    }
  }

  /** Waits until no task is running, and then throws if any failed. */
  private async settle(objects: readonly KubeObject[]): Promise<void> {
    const began = Date.now();
    const deadline = began + (this.options.timeout ?? 180_000);
    const running = new Set(objects);
    const failures: string[] = [];
    while (running.size > 0) {
      const givingUp = this.terminated || Date.now() > deadline;
      for (const object of running) {
        const live = await this.live.get(object);
        const health = healthOf(live, this.live.healthScripts);
        const unfinished = health === 'Progressing' || health === 'Suspended';
        if (unfinished && !givingUp) continue;
        running.delete(object);
        const result = live && isHook(object) ? await this.endHook(live, unfinished) : undefined;
        if (health !== 'Healthy') failures.push(`${labelOf(object)} is ${health}\n${result?.logs ?? ''}`.trim());
      }
      if (running.size > 0) await backOff(began);
    }
    this.checkpoint([]);
    if (failures.length > 0) throw new Error(failures.join('\n'));
  }

  private async endHook(hook: KubeObject, unfinished: boolean): Promise<JobResult | undefined> {
    await this.live.release(hook);
    if (unfinished) await this.live.delete([hook]);
    if (hook.kind !== 'Job') return undefined;
    this.outcome.hooks[nameOf(hook)] = this.live.jobResult(hook);
    return this.outcome.hooks[nameOf(hook)];
  }
}

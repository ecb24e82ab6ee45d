import { HOUR, SECOND } from '../../src/core/duration.js';
import type { Intent } from '../../src/kinds/index.js';
import type { Settings } from '../../src/kinds/schedule/types.js';
import type { Event } from './history.js';
import type { OwnedType } from './owned-history.js';

/** A Schedule or an endpoint, cut down to one field of each sort. */
export interface Shape {
  readonly type: OwnedType;
  readonly name: string;
  /** The workflow type, or the endpoint's task queue: a change must wait for the worker. */
  target: string;
  /** The jitter, or the description: a change need not wait. */
  detail: number;
  paused?: boolean;
}

export interface Declared extends Readonly<Shape> {
  readonly policy?: Event['policy'];
}

export const keyOf = ({ type, name }: Pick<Shape, 'type' | 'name'>) => `${type} ${name}`;

/** A Schedule does the same job under each of its names. */
export const jobOf = ({ name }: Pick<Shape, 'name'>) => name[0];

export function shapeOf({ endpoint, name = 'x' }: Event): Shape {
  return { type: endpoint ? 'nexus-endpoint' : 'schedule', name, target: endpoint ? 'a' : 'report', detail: 1 };
}

export function changed({ type, target, detail }: Shape, { redirects }: Event): Partial<Shape> {
  if (!redirects) return { detail: detail + 1 };
  return { target: type === 'schedule' ? `${target}2` : target === 'a' ? 'a-side' : 'a' };
}

export function settingsOf({ name, target, detail, paused }: Shape): Settings {
  const workflow = { type: target, taskQueue: 'a', input: [jobOf({ name })] };
  return { intervals: [{ every: HOUR }], jitter: detail * SECOND, paused, workflow };
}

function renamed(all: readonly Declared[], some: readonly Declared[]): Declared[] {
  const next = all.map((one) =>
    some.includes(one) ? { ...one, name: one.name[1] ? one.name[0] : `${one.name}2` } : one,
  );
  return [...new Map(next.map((one) => [keyOf(one), one])).values()];
}

/** The Schedules and endpoints in Git. All of them send their work to worker `a`. */
export class OwnedGit {
  declared: readonly Declared[] = [];
  maxDeletes = 1;
  isUsed = false;
  private previous: readonly Declared[] = [];

  /** Says whether the event is one of its commits. */
  edit(event: Event): boolean {
    const { declared } = this;
    const named = shapeOf(event);
    const old = declared.find((one) => keyOf(one) === keyOf(named)) ?? (event.do === 'add' ? named : declared[0]);
    const others = declared.filter((one) => one !== old);
    const paused = old?.type === 'schedule' ? event.paused : undefined;
    if (event.do === 'add') this.declared = [...others, { ...old, paused, policy: event.policy }];
    else if (event.do === 'change') this.declared = old ? [...others, { ...old, ...changed(old, event), paused }] : [];
    else if (event.do === 'drop') this.declared = others;
    else if (event.do === 'drop-all') this.declared = [];
    else if (event.do === 'prefix') this.declared = renamed(declared, event.name ? [old] : declared);
    else if (event.do === 'undo') this.declared = this.previous;
    else return false;
    [this.previous, this.isUsed] = [declared, true];
    return true;
  }

  intent(shared: { temporalNamespace: string; takeOverFrom?: string }): Partial<Intent> {
    if (!this.isUsed) return {};
    const ofType = (type: OwnedType) => this.declared.filter((one) => one.type === type);
    const common = ({ name, policy }: Declared) => ({ name, policy, connection: 'default', ...shared });
    return {
      schedules: ofType('schedule').map((one) => ({ ...common(one), ...settingsOf(one) })),
      nexusEndpoints: ofType('nexus-endpoint').map((one) => ({
        ...common(one),
        taskQueue: one.target,
        description: `${one.detail}`,
      })),
      scheduleDeletion: { maxDeletes: this.maxDeletes },
      nexusEndpointDeletion: { maxDeletes: this.maxDeletes },
    };
  }
}

import type { Action } from '../../src/core/action.js';
import { SECOND } from '../../src/core/duration.js';
import { ConflictError } from '../../src/core/ports.js';
import type { EndpointAction, LiveEndpoint } from '../../src/kinds/nexus-endpoint/types.js';
import type { LiveSchedule, ScheduleAction } from '../../src/kinds/schedule/types.js';
import { HOME } from './git.js';
import type { Event } from './history.js';
import { changed, keyOf, type Shape, settingsOf, shapeOf } from './owned-git.js';
import type { OwnedType } from './owned-history.js';
import { STRANGER, type World } from './world.js';

export type OwnedAction = ScheduleAction | EndpointAction;

export interface OwnedRecord extends Shape {
  readonly id: string;
  /** The ID of the namespace in which it was made. A Schedule goes with that. */
  readonly homeId?: string;
  version: number;
  owner?: string;
  creation?: string;
  isPausedByHand?: boolean;
  /** The rest is the simulation's own record, which no read shows. */
  readonly madeBy: 'us' | 'person' | 'package';
  /** We created it, and the ledger has not been lost since. */
  isRemembered?: boolean;
  mayDelete?: boolean;
  mustDelete?: boolean;
}

export const isOwnedAction = (action: Action): action is OwnedAction => /-(schedule|nexus-endpoint)$/.test(action.type);

export function subjectOf({ type, name }: OwnedAction): Pick<Shape, 'type' | 'name'> {
  return { type: type.endsWith('schedule') ? 'schedule' : 'nexus-endpoint', name };
}

/** What a create or an update sets. */
export function writtenBy(action: OwnedAction): Partial<OwnedRecord> {
  if ('change' in action) {
    const { target, description } = action.change;
    return {
      ...(target && { target: target.taskQueue }),
      ...(description && { detail: +description.text, owner: description.owner, creation: description.creation }),
    };
  }
  if (!('settings' in action)) return {};
  const { workflow, jitter = 0, paused } = action.settings;
  const sets = (field: 'workflow.type' | 'jitter' | 'paused') => !('fields' in action) || action.fields.includes(field);
  return {
    owner: action.owner,
    ...('creation' in action && { creation: action.creation }),
    ...(sets('workflow.type') && { target: workflow.type }),
    ...(sets('jitter') && { detail: jitter / SECOND }),
    ...(sets('paused') && { paused, isPausedByHand: false }),
  };
}

/** The Schedules and Nexus endpoints on the server, and what people do to them. */
export class Owned {
  private readonly records = new Map<string, OwnedRecord>();
  private made = 0;

  constructor(private readonly world: World) {}

  all(type?: OwnedType): OwnedRecord[] {
    return [...this.records.values()].filter(
      (one) => (type ?? one.type) === one.type && (one.type !== 'schedule' || one.homeId === this.world.home?.id),
    );
  }

  find({ type, name }: Pick<Shape, 'type' | 'name'>): OwnedRecord | undefined {
    return this.all(type).find((one) => one.name === name);
  }

  remove(one: Pick<Shape, 'type' | 'name'>): void {
    this.records.delete(keyOf(one));
  }

  /** A new one takes the place of any namesake. */
  make({ type, name, target, detail }: Shape, madeBy: OwnedRecord['madeBy']): OwnedRecord {
    const [id, homeId] = [`owned-${++this.made}`, this.world.home?.id];
    const owner = madeBy === 'package' ? STRANGER : undefined;
    const record = { type, name, target, detail, id, homeId, version: 1, madeBy, owner };
    this.records.set(keyOf(record), record);
    return record;
  }

  pause(record: OwnedRecord): void {
    if (record.type === 'schedule')
      Object.assign(record, { paused: true, isPausedByHand: true, version: record.version + 1 });
  }

  disturb(event: Event): void {
    const named = shapeOf(event);
    if (event.do === 'make-by-hand' && this.world.home) this.make(named, event.marked ? 'package' : 'person');
    const record = this.find(named) ?? this.all()[0];
    if (!record) return;
    if (event.do === 'edit-by-hand') Object.assign(record, changed(record, event), { version: record.version + 1 });
    if (event.do === 'pause-by-hand') this.pause(record);
    if (event.do === 'delete-by-hand') this.remove(record);
  }

  schedule(name: string): LiveSchedule | undefined {
    const record = this.find({ type: 'schedule', name });
    if (!record) return undefined;
    const { id, owner, creation, version, paused = false, isPausedByHand } = record;
    const [settings, isPausedByUs] = [{ ...settingsOf(record), paused }, paused && !isPausedByHand];
    return { id, owner, creation, conflictToken: `${version}`, settings, opaque: [], exclusions: [], isPausedByUs };
  }

  endpoints(): LiveEndpoint[] {
    return this.all('nexus-endpoint').map(({ id, name, owner, creation, version, target, detail }) => ({
      id,
      name,
      owner,
      creation,
      version: `${version}`,
      target: { namespace: HOME, taskQueue: target },
      description: `${detail}`,
      allowedCallers: [],
    }));
  }

  /** Throws the refusal, if there is one. Nothing stops the delete of a Schedule, which goes by name alone. */
  admit(action: OwnedAction): void {
    const live = this.find(subjectOf(action));
    if (action.type.startsWith('create-')) {
      if (!this.world.home) throw new Error(`Namespace ${HOME} is not found.`);
      if (live) throw new ConflictError('it already exists');
    } else if ('id' in action) {
      const version = 'conflictToken' in action ? action.conflictToken : action.resourceVersion;
      if (live?.id !== action.id || `${live.version}` !== version) throw new ConflictError('it has changed');
    }
  }

  apply(action: OwnedAction): void {
    const subject = subjectOf(action);
    if (action.type.startsWith('delete-')) {
      this.remove(subject);
      return;
    }
    const record = this.find(subject) ?? Object.assign(this.make(subject as Shape, 'us'), { isRemembered: true });
    Object.assign(record, writtenBy(action), { version: record.version + 1 });
  }
}

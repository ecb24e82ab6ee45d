import { SECOND } from '../../src/core/duration.js';
import type { Strings } from '../../src/core/labels.js';
import { ConflictError } from '../../src/core/ports.js';
import type { Action } from '../../src/kinds/index.js';
import type { EndpointAction, LiveEndpoint } from '../../src/kinds/nexus-endpoint/types.js';
import type { LiveSchedule, ScheduleAction } from '../../src/kinds/schedule/types.js';
import { HOME } from './git.js';
import type { Event } from './history.js';
import { changed, keyOf, type Shape, settingsOf, shapeOf } from './owned-git.js';
import type { OwnedType } from './owned-history.js';
import { type Server, STRANGER } from './server.js';

export type OwnedAction = ScheduleAction | EndpointAction;

export interface OwnedRecord extends Shape {
  readonly id: string;
  /** The ID of the namespace in which it was made. A Schedule goes with that. */
  readonly homeId?: string;
  version: number;
  marks: Strings;
  isPausedByHand?: boolean;
  /** The rest is the simulation's own record, which no read shows. */
  readonly madeBy: 'us' | 'person' | 'package';
  readonly madeAt: number;
  /** It has had our mark; and it has been let go, or a person's edit has dropped that mark. */
  wasMarked?: boolean;
  isDisowned?: boolean;
}

export const isOwnedAction = (action: Action): action is OwnedAction => /-(schedule|nexus-endpoint)$/.test(action.type);

export function subjectOf({ type, name }: OwnedAction): Pick<Shape, 'type' | 'name'> {
  return { type: type.endsWith('schedule') ? 'schedule' : 'nexus-endpoint', name };
}

/** What a create or an update sets. */
export function writtenBy(action: OwnedAction): Partial<OwnedRecord> {
  if (!('marks' in action)) return {};
  const { marks } = action;
  if ('change' in action) {
    const { target, description } = action.change;
    return { marks, ...(target && { target: target.taskQueue }), ...(description && { detail: +description }) };
  }
  if (!('settings' in action)) return { marks };
  const { workflow, jitter = 0, paused } = action.settings;
  const sets = (field: 'workflow.type' | 'jitter' | 'paused') => !('fields' in action) || action.fields.includes(field);
  return {
    marks,
    ...(sets('workflow.type') && { target: workflow.type }),
    ...(sets('jitter') && { detail: jitter / SECOND }),
    ...(sets('paused') && { paused, isPausedByHand: false }),
  };
}

export function isMarkOnly(action: OwnedAction, live: OwnedRecord | undefined): boolean {
  const { marks, ...rest } = writtenBy(action);
  if (!live || !marks || (action.type === 'mark-schedule' && action.paused && !live.paused)) return false;
  return Object.entries(rest).every(([field, value]) => live[field] === value);
}

/** The Schedules and Nexus endpoints on the server, and what people do to them. */
export class Owned {
  private readonly records = new Map<string, OwnedRecord>();
  private readonly ever = new Set<string>();
  private made = 0;

  constructor(private readonly server: Server) {}

  all(type?: OwnedType): OwnedRecord[] {
    return [...this.records.values()].filter(
      (one) => (type ?? one.type) === one.type && (one.type !== 'schedule' || one.homeId === this.server.home?.id),
    );
  }

  find({ type, name }: Pick<Shape, 'type' | 'name'>): OwnedRecord | undefined {
    return this.all(type).find((one) => one.name === name);
  }

  hasExisted(one: Pick<Shape, 'type' | 'name'>): boolean {
    return this.ever.has(keyOf(one));
  }

  remove(one: Pick<Shape, 'type' | 'name'>): void {
    this.records.delete(keyOf(one));
  }

  /** A new one takes the place of any namesake. */
  make({ type, name, target, detail }: Shape, madeBy: OwnedRecord['madeBy']): OwnedRecord {
    const [id, homeId] = [`owned-${++this.made}`, this.server.home?.id];
    const marks = madeBy === 'package' ? { owner: STRANGER } : {};
    const record = { type, name, target, detail, id, homeId, version: 1, madeBy, madeAt: this.server.now, marks };
    this.ever.add(keyOf(record));
    this.records.set(keyOf(record), record);
    return record;
  }

  pause(record: OwnedRecord): void {
    if (record.type === 'schedule')
      Object.assign(record, { paused: true, isPausedByHand: true, version: record.version + 1 });
  }

  disturb(event: Event): void {
    const named = shapeOf(event);
    if (event.do === 'make-by-hand' && this.server.home) this.make(named, event.marked ? 'package' : 'person');
    const record = this.find(named) ?? this.all()[0];
    if (!record) return;
    if (event.do === 'edit-by-hand') Object.assign(record, changed(record, event), { version: record.version + 1 });
    if (event.do === 'edit-by-hand' && event.dropsMarks && record.madeBy !== 'package') {
      Object.assign(record, { marks: {}, isDisowned: true });
      this.server.tenures.release(record);
      for (const world of this.server.worlds)
        Object.assign(world.fateOf(record), { mustDelete: false, wasMarked: false });
    }
    if (event.do === 'pause-by-hand') this.pause(record);
    if (event.do === 'delete-by-hand') this.remove(record);
  }

  schedule(name: string): LiveSchedule | undefined {
    const record = this.find({ type: 'schedule', name });
    if (!record) return undefined;
    const { id, marks, version, paused = false, isPausedByHand, madeAt: changedAt } = record;
    const [settings, isPausedByUs] = [{ ...settingsOf(record), paused }, paused && !isPausedByHand];
    const irreplaceable = isPausedByHand ? 'a person has paused it' : undefined;
    const unused = { opaque: [], kept: [], running: [] };
    return {
      id,
      marks,
      conflictToken: `${version}`,
      settings,
      isPausedByUs,
      irreplaceable,
      createdAt: changedAt,
      changedAt,
      ...unused,
    };
  }

  endpoints(): LiveEndpoint[] {
    return this.all('nexus-endpoint').map(({ id, name, marks, version, target, detail }) => ({
      id,
      name,
      marks,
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
      if (!this.server.home) throw new Error(`Namespace ${HOME} is not found.`);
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
    const record = this.find(subject) ?? this.make(subject as Shape, 'us');
    if (action.type === 'mark-schedule' && action.paused) record.paused = true;
    Object.assign(record, writtenBy(action), { version: record.version + 1, wasMarked: true });
  }
}

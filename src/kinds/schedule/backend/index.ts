import { randomUUID } from 'node:crypto';
import { status } from '@grpc/grpc-js';
import { factOf, hasCode, unlessGone } from '../../../clients/temporal/errors.js';
import { schedulePages } from '../../../clients/temporal/feeds.js';
import type { Read, Scope } from '../../../core/facts.js';
import type { Backend } from '../../../core/ports.js';
import { ConflictError } from '../../../core/ports.js';
import type { Clients } from '../../kind.js';
import { ALL_FIELDS, changedFields } from '../plan/changes.js';
import type { ScheduleAction, ScheduleReads } from '../types.js';
import { decodeSchedule, MEMO, setFields, toPayloads } from './messages.js';

type Action<T> = Extract<ScheduleAction, { type: T }>;

export function scheduleBackend({
  temporal: connections,
}: Clients): Backend<Read<keyof ScheduleReads>, ScheduleAction> {
  function describe(ref: Scope & { readonly name: string }) {
    return connections.call(ref, (to) =>
      to.workflowService.describeSchedule({ namespace: ref.namespace, scheduleId: ref.name }),
    );
  }

  async function list(scope: Scope): Promise<string[]> {
    const names = new Set<string>();
    for await (const { schedules } of schedulePages(connections, scope))
      for (const { scheduleId } of schedules) names.add(scheduleId ?? '');
    return [...names].sort();
  }

  /** Each write has a new request ID: the server takes one that it has seen for done, even after a delete. */
  const common = ({ namespace, name }: ScheduleAction) => ({ namespace, scheduleId: name, requestId: randomUUID() });

  async function create(action: Action<'create-schedule'>): Promise<void> {
    const { name, settings, owner, creation } = action;
    const workflow = { ...settings.workflow, id: settings.workflow.id ?? name };
    const request = {
      ...common(action),
      identity: owner,
      schedule: setFields({}, { ...settings, workflow }, ALL_FIELDS),
      memo: { fields: toPayloads({ [MEMO.owner]: owner, [MEMO.creation]: creation }) },
    };
    await connections
      .call(action, (to) => to.workflowService.createSchedule(request))
      .catch((error: unknown) => {
        throw hasCode(error, status.ALREADY_EXISTS) ? new ConflictError(error.message) : error;
      });
  }

  /** An update replaces the whole Schedule, so it starts from a describe. A stale token can get OK, so it ends with one. */
  async function update(action: Action<'update-schedule'>): Promise<void> {
    const { name, settings, fields, owner } = action;
    const changed = new ConflictError(`Schedule ${name} changed after it was read.`);
    const described = await describe(action);
    const before = decodeSchedule(described);
    if (before.id !== action.id || before.conflictToken !== action.conflictToken) throw changed;
    const request = {
      ...common(action),
      identity: owner,
      conflictToken: described.conflictToken,
      schedule: setFields(described.schedule ?? {}, settings, fields, before.owner === owner ? undefined : owner),
    };
    await connections
      .call(action, (to) => to.workflowService.updateSchedule(request))
      .catch((error: unknown) => {
        throw hasCode(error, status.FAILED_PRECONDITION) ? new ConflictError(error.message) : error;
      });
    const after = decodeSchedule(await describe(action));
    if (after.owner !== owner || changedFields(settings, after).some((field) => fields.includes(field))) {
      throw new ConflictError(`The server accepted the update of Schedule ${name}, but did not apply it.`);
    }
  }

  async function remove(action: Action<'delete-schedule'>): Promise<void> {
    const request = { namespace: action.namespace, scheduleId: action.name, identity: 'temporal-gitops' };
    await connections.call(action, (to) => to.workflowService.deleteSchedule(request)).catch(unlessGone);
  }

  return {
    read: (read) =>
      read.type === 'schedule' ? factOf(() => describe(read).then(decodeSchedule)) : factOf(() => list(read)),
    write(action) {
      switch (action.type) {
        case 'create-schedule':
          return create(action);
        case 'update-schedule':
          return update(action);
        case 'delete-schedule':
          return remove(action);
      }
    },
  };
}

import { setTimeout as sleep } from 'node:timers/promises';
import { status } from '@grpc/grpc-js';
import proto, { type google } from '@temporalio/proto';
import type { Connections } from '../../../clients/temporal/connections.js';
import { factOf, hasCode } from '../../../clients/temporal/errors.js';
import { millis } from '../../../clients/temporal/time.js';
import { SECOND } from '../../../core/duration.js';
import type { Fact, Scope } from '../../../core/facts.js';
import type { Strings } from '../../../core/labels.js';
import { ConflictError } from '../../../core/ports.js';
import { marksInData } from '../marks.js';
import type { NamespaceState } from '../summary.js';
import type { LiveSelfHosted, SelfHostedAction } from '../types.js';
import { decodeAttributes, encodeAttributes } from './attributes.js';

type Action<T> = Extract<SelfHostedAction, { type: T }>;

const { NamespaceState: State } = proto.temporal.api.enums.v1;
const STATES: Readonly<Record<number, NamespaceState>> = {
  [State.NAMESPACE_STATE_REGISTERED]: 'Active',
  [State.NAMESPACE_STATE_DEPRECATED]: 'Deprecated',
  [State.NAMESPACE_STATE_DELETED]: 'Deleted',
};

function durationOf(milliseconds: number | undefined): google.protobuf.IDuration | null {
  return milliseconds === undefined
    ? null
    : proto.google.protobuf.Duration.fromObject({ seconds: milliseconds / SECOND });
}

export function selfHostedNamespaces(connections: Connections) {
  const markDenied = new Set<string>();
  const keyOf = ({ connection, namespace }: Scope) => JSON.stringify([connection, namespace]);

  function describe(scope: Scope): Promise<Fact<LiveSelfHosted>> {
    const { namespace } = scope;
    return factOf(async () => {
      const { namespaceInfo: info, config } = await connections.call(scope, ({ workflowService }) =>
        workflowService.describeNamespace({ namespace }),
      );
      const data = { ...info?.data };
      return {
        fullName: namespace,
        id: info?.id?.toLowerCase() || undefined,
        state: STATES[info?.state ?? 0] ?? 'Unknown',
        marks: marksInData(data),
        markDenied: markDenied.has(keyOf(scope)),
        spec: {
          retention: millis(config?.workflowExecutionRetentionTtl),
          description: info?.description || undefined,
          ownerEmail: info?.ownerEmail || undefined,
          data,
        },
      };
    });
  }

  async function attributes(scope: Scope): Promise<Strings> {
    const { customAttributes, systemAttributes } = await connections.call(scope, ({ operatorService }) =>
      operatorService.listSearchAttributes({ namespace: scope.namespace }),
    );
    return decodeAttributes({ ...systemAttributes, ...customAttributes });
  }

  async function create(action: Action<'create-namespace'>): Promise<void> {
    const { namespace, spec, marks } = action;
    const request = {
      namespace,
      description: spec.description ?? null,
      ownerEmail: spec.ownerEmail ?? null,
      workflowExecutionRetentionPeriod: durationOf(spec.retention),
      data: { ...spec.data, ...marks },
    };
    try {
      await connections.call(action, ({ workflowService }) => workflowService.registerNamespace(request));
    } catch (error) {
      if (!hasCode(error, status.ALREADY_EXISTS)) throw error;
      // Either our own first attempt, whose answer was lost, or someone else came first.
      const found = await describe(action);
      if (found.state !== 'known' || found.value.marks.creation !== marksInData(marks).creation)
        throw new ConflictError(error.message);
    }
  }

  async function update(scope: Scope, spec: LiveSelfHosted['spec']): Promise<void> {
    const request = {
      namespace: scope.namespace,
      updateInfo: {
        description: spec.description ?? null,
        ownerEmail: spec.ownerEmail ?? null,
        data: { ...spec.data },
      },
      config: { workflowExecutionRetentionTtl: durationOf(spec.retention) },
    };
    await connections.call(scope, ({ workflowService }) => workflowService.updateNamespace(request));
  }

  async function mark(action: Action<'mark-namespace'>): Promise<void> {
    try {
      await update(action, { data: action.marks });
    } catch (error) {
      if (!hasCode(error, status.PERMISSION_DENIED)) throw error;
      markDenied.add(keyOf(action));
    }
  }

  async function addAttributes(action: Action<'add-namespace-attributes'>): Promise<void> {
    const request = { namespace: action.namespace, searchAttributes: encodeAttributes(action.searchAttributes) };
    try {
      await connections.call(action, ({ operatorService }) => operatorService.addSearchAttributes(request));
    } catch (error) {
      throw hasCode(error, status.ALREADY_EXISTS) ? new ConflictError(error.message) : error;
    }
  }

  /**
   * Deletes by ID where it may, so that a namesake is never hit. Temporal's default authorizer looks only at the name in
   * a request, and so allows that to a system admin alone. The server refuses a request with both the name and the ID.
   */
  async function sendDelete(action: Action<'delete-namespace'>): Promise<void> {
    const { namespace, id } = action;
    try {
      await connections.call(action, ({ operatorService }) => operatorService.deleteNamespace({ namespaceId: id }));
    } catch (error) {
      if (!hasCode(error, status.PERMISSION_DENIED)) throw error;
      // Both are in one attempt, so that a delete which is sent again first checks again who has the name.
      await connections.call(action, async ({ workflowService, operatorService }) => {
        const { namespaceInfo } = await workflowService.describeNamespace({ namespace });
        if (namespaceInfo?.id?.toLowerCase() === id) await operatorService.deleteNamespace({ namespace });
      });
    }
  }

  /** The result is read back, because the server answers OK to deletes by ID that overlap, and runs only one. */
  async function remove(action: Action<'delete-namespace'>): Promise<void> {
    try {
      await sendDelete(action);
    } catch (error) {
      // A name that was deleted a moment ago is called invalid, until the server's cache has caught up.
      const wasJustDeleted = hasCode(error, status.INVALID_ARGUMENT) && (await describe(action)).state === 'absent';
      if (!wasJustDeleted && !hasCode(error, status.NOT_FOUND)) throw error;
    }
    const after = await describe(action);
    if (after.state === 'known' && after.value.id === action.id) {
      // Gives the other delete time to end, and keeps two passes from colliding again in step.
      await sleep(Math.random() * SECOND);
      throw new ConflictError(`The server accepted the delete of namespace ${action.namespace}, but still has it.`);
    }
  }

  function write(action: SelfHostedAction): Promise<void> {
    switch (action.type) {
      case 'create-namespace':
        return create(action);
      case 'mark-namespace':
        return mark(action);
      case 'update-namespace':
        return update(action, action.spec);
      case 'add-namespace-attributes':
        return addAttributes(action);
      case 'delete-namespace':
        return remove(action);
    }
  }

  return { describe, attributes, write };
}

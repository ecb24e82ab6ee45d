import { status } from '@grpc/grpc-js';
import type { temporal } from '@temporalio/proto';
import type { Connections } from '../../../clients/temporal/connections.js';
import { hasCode, isRecordMissing } from '../../../clients/temporal/errors.js';
import { endpointsTo } from '../../../clients/temporal/feeds.js';
import type { Scope } from '../../../core/facts.js';
import { ConflictError } from '../../../core/ports.js';
import type { EndpointAction, LiveEndpoint } from '../types.js';
import { readDescription, withMarks } from './description.js';

type Spec = temporal.api.nexus.v1.IEndpointSpec;

function decode({ id, version, spec }: temporal.api.nexus.v1.IEndpoint): LiveEndpoint {
  const worker = spec?.target?.worker;
  return {
    id: id ?? '',
    name: spec?.name ?? '',
    version: `${version}`,
    target: worker ? { namespace: worker.namespace ?? '', taskQueue: worker.taskQueue ?? '' } : undefined,
    allowedCallers: [],
    ...readDescription(spec?.description),
  };
}

function change(
  spec: Spec,
  { change: { target, description }, marks }: Extract<EndpointAction, { change: unknown }>,
): Spec {
  return Object.assign(
    spec,
    target && { target: { worker: target } },
    description !== undefined && { description: withMarks(description, marks) },
  );
}

export function selfHostedEndpoints(connections: Connections) {
  async function send(scope: Scope, action: EndpointAction): Promise<unknown> {
    const { name } = action;
    if (action.type === 'create-nexus-endpoint') {
      return connections.call(scope, (to) =>
        to.operatorService.createNexusEndpoint({ spec: change({ name }, action) }),
      );
    }
    // The server lets a delete with a stale version through, so the version is compared here.
    const { id } = action;
    const { endpoint } = await connections.call(scope, (to) => to.operatorService.getNexusEndpoint({ id }));
    if (!endpoint?.spec || !endpoint.version || `${endpoint.version}` !== action.resourceVersion) {
      throw new ConflictError(`Nexus endpoint ${name} changed after it was read.`);
    }
    const { version, spec } = endpoint;
    if (action.type === 'delete-nexus-endpoint')
      return connections.call(scope, (to) => to.operatorService.deleteNexusEndpoint({ id, version }));
    const request = { id, version, spec: change(spec, action) };
    return connections.call(scope, (to) => to.operatorService.updateNexusEndpoint(request));
  }

  return {
    async named(scope: Scope, name: string): Promise<LiveEndpoint | undefined> {
      const { endpoints } = await connections.call(scope, (to) =>
        to.operatorService.listNexusEndpoints({ name, pageSize: 100 }),
      );
      return endpoints.map(decode).find((endpoint) => endpoint.name === name);
    },
    targeting: async (scope: Scope) => (await endpointsTo(connections, scope)).map(decode),
    async write(scope: Scope, action: EndpointAction): Promise<void> {
      try {
        await send(scope, action);
      } catch (error) {
        if (action.type === 'delete-nexus-endpoint' && isRecordMissing(error)) return;
        throw hasCode(error, status.ALREADY_EXISTS, status.FAILED_PRECONDITION)
          ? new ConflictError(error.message)
          : error;
      }
    },
  };
}

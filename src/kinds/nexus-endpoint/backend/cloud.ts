import { status } from '@grpc/grpc-js';
import proto, { type temporal } from '@temporalio/proto';
import { cloudOperations, inProject } from '../../../clients/temporal/cloud-operations.js';
import type { Connections } from '../../../clients/temporal/connections.js';
import { hasCode } from '../../../clients/temporal/errors.js';
import { cloudEndpointsWith } from '../../../clients/temporal/feeds.js';
import { ConflictError } from '../../../core/ports.js';
import type { EndpointAction, LiveEndpoint } from '../types.js';
import { readDescription, withMarks } from './description.js';

type Endpoint = temporal.api.cloud.nexus.v1.IEndpoint;
type Spec = temporal.api.cloud.nexus.v1.IEndpointSpec;

const PROJECT_FIELD = 3;
const ROLES =
  'The Cloud API key needs the Developer role, and Namespace Admin on each namespace that the endpoint targets.';

const { ResourceState: State } = proto.temporal.api.cloud.resource.v1;
const TROUBLES: Readonly<Record<number, LiveEndpoint['trouble']>> = {
  [State.RESOURCE_STATE_ACTIVATING]: 'changing',
  [State.RESOURCE_STATE_UPDATING]: 'changing',
  [State.RESOURCE_STATE_DELETING]: 'changing',
  [State.RESOURCE_STATE_ACTIVATION_FAILED]: 'broken',
  [State.RESOURCE_STATE_SUSPENDED]: 'broken',
  [State.RESOURCE_STATE_EXPIRED]: 'broken',
};

function decode({ id, resourceVersion, spec, state }: Endpoint): LiveEndpoint {
  const worker = spec?.targetSpec?.workerTargetSpec;
  return {
    id: id ?? '',
    name: spec?.name ?? '',
    version: resourceVersion ?? '',
    target: worker ? { namespace: worker.namespaceId ?? '', taskQueue: worker.taskQueue ?? '' } : undefined,
    allowedCallers: (spec?.policySpecs ?? []).flatMap(
      (policy) => policy.allowedCloudNamespacePolicySpec?.namespaceId ?? [],
    ),
    trouble: TROUBLES[state ?? 0],
    ...readDescription(spec?.description, spec?.descriptionDeprecated ?? ''),
  };
}

function change(
  spec: Spec,
  { change: { target, description, allowedCallers }, marks }: Extract<EndpointAction, { change: unknown }>,
): Spec {
  const otherPolicies = (spec.policySpecs ?? []).filter((policy) => !policy.allowedCloudNamespacePolicySpec);
  const callers = allowedCallers?.map((namespaceId) => ({ allowedCloudNamespacePolicySpec: { namespaceId } }));
  return Object.assign(
    spec,
    target && { targetSpec: { workerTargetSpec: { namespaceId: target.namespace, taskQueue: target.taskQueue } } },
    description !== undefined && { description: withMarks(description, marks), descriptionDeprecated: null },
    callers && { policySpecs: [...otherPolicies, ...callers] },
  );
}

export function cloudEndpoints(connections: Connections) {
  const { call, read: operation, noteAccepted } = cloudOperations(connections);

  async function send(action: EndpointAction): Promise<unknown> {
    const { namespace, name, operationId: asyncOperationId = '' } = action;
    if (action.type === 'create-nexus-endpoint') {
      return call(namespace, (cloud) =>
        cloud.createNexusEndpoint({
          spec: change({ name }, action),
          asyncOperationId,
          ...inProject(action.project, PROJECT_FIELD),
        }),
      );
    }
    const request = { endpointId: action.id, resourceVersion: action.resourceVersion, asyncOperationId };
    const { endpoint } = await call(namespace, (cloud) => cloud.getNexusEndpoint({ endpointId: action.id }));
    if (!endpoint?.spec || endpoint.resourceVersion !== action.resourceVersion) {
      throw new ConflictError(`Nexus endpoint ${name} changed after it was read.`);
    }
    if (action.type === 'delete-nexus-endpoint') return call(namespace, (cloud) => cloud.deleteNexusEndpoint(request));
    const spec = change(endpoint.spec, action);
    return call(namespace, (cloud) => cloud.updateNexusEndpoint({ ...request, spec }));
  }

  return {
    operation,
    named: async (namespace: string, name: string) =>
      (await cloudEndpointsWith(connections, namespace, { name })).map(decode).find((one) => one.name === name),
    targeting: async (namespace: string) =>
      (await cloudEndpointsWith(connections, namespace, { targetNamespaceId: namespace }))
        .map(decode)
        .filter(({ target }) => target?.namespace === namespace),
    async write(action: EndpointAction): Promise<void> {
      try {
        await send(action);
      } catch (error) {
        if (hasCode(error, status.ALREADY_EXISTS, status.ABORTED, status.FAILED_PRECONDITION))
          throw new ConflictError(error.message);
        if (hasCode(error, status.PERMISSION_DENIED)) throw new Error(`${error.message}. ${ROLES}`);
        if (action.type !== 'delete-nexus-endpoint' || !hasCode(error, status.NOT_FOUND)) throw error;
      }
      noteAccepted(action.operationId ?? '');
    },
  };
}

import { randomUUID } from 'node:crypto';
import { status } from '@grpc/grpc-js';
import type { Connections } from '../../../../clients/temporal/connections.js';
import { hasCode } from '../../../../clients/temporal/errors.js';
import { toPayload } from '../../../../clients/temporal/payloads.js';
import { messageOf } from '../../../../core/problem.js';
import type { DeploymentAction } from '../facts.js';
import { noteKey } from '../note-schema.js';

export async function createVersion(
  temporal: Connections,
  action: Extract<DeploymentAction, { type: 'create-version' }>,
): Promise<void> {
  const { namespace, identity, deployment: deploymentName, buildId } = action;
  const request = { namespace, identity, requestId: randomUUID() };
  const unlessThere = (error: unknown) => {
    if (hasCode(error, status.ALREADY_EXISTS)) return;
    const needs = hasCode(error, status.UNIMPLEMENTED) ? ' This needs Temporal 1.31.' : '';
    throw new Error(
      `${messageOf(error)}.${needs} The command holds, but only the ledger has it until ${buildId} polls. To be safe from a lost ledger too, set rollout.strategy to Manual in Git.`,
    );
  };
  await temporal
    .call(action, (to) => to.workflowService.createWorkerDeployment({ ...request, deploymentName }))
    .catch(unlessThere);
  const deploymentVersion = { deploymentName, buildId };
  await temporal
    .call(action, (to) => to.workflowService.createWorkerDeploymentVersion({ ...request, deploymentVersion }))
    .catch(unlessThere);
}

/** One call for each version, all at once. Each is waited for, so that none lands after the pass has read again. */
export async function writeNotes(
  temporal: Connections,
  action: Extract<DeploymentAction, { type: 'write-notes' }>,
): Promise<void> {
  const { namespace, identity, deployment: deploymentName, notes } = action;
  const calls = [...new Set(notes.map(({ buildId }) => buildId))].map((buildId) => {
    const own = notes.filter((one) => one.buildId === buildId);
    const upsertEntries = Object.fromEntries(own.map(({ note }) => [noteKey(note), toPayload(note)]));
    const request = { namespace, identity, deploymentVersion: { deploymentName, buildId }, upsertEntries };
    return temporal.call(action, (to) => to.workflowService.updateWorkerDeploymentVersionMetadata(request));
  });
  await Promise.allSettled(calls);
  await Promise.all(calls);
}

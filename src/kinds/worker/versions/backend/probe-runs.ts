import type { Connections } from '../../../../clients/temporal/connections.js';
import { literal, OPEN } from '../../../../clients/temporal/counts.js';
import { unlessGone } from '../../../../clients/temporal/errors.js';
import type { Scope } from '../../../../core/facts.js';
import { listRuns } from '../../deployment/backend/list-runs.js';
import { closeEventOf, PROBES } from '../../deployment/backend/runs.js';
import type { DeploymentRef } from '../../deployment/facts.js';
import type { EndProbe } from '../facts.js';

/** The reason for the termination, by which a later release must still know such a run. */
const WITHDRAWN = 'Git no longer asks for this build.';

export async function listProbes(connections: Connections, read: DeploymentRef) {
  const query = `TemporalWorkerDeployment = ${literal(read.deployment)} AND ${PROBES} AND ${OPEN}`;
  const runs = (await listRuns(connections, read, query).next()).value ?? [];
  return runs.flatMap(({ workflowId, build }) => (build ? { workflowId, buildId: build.buildId } : []));
}

export function endProbe(connections: Connections, action: EndProbe) {
  const { namespace, identity, workflowId } = action;
  const request = { namespace, identity, workflowExecution: { workflowId }, reason: WITHDRAWN };
  return connections.call(action, (to) => to.workflowService.terminateWorkflowExecution(request)).catch(unlessGone);
}

/** Whether it was we who terminated a probe. That says nothing against its build. */
export async function wasWithdrawn(connections: Connections, run: Scope & { readonly workflowId: string }) {
  return (await closeEventOf(connections, run))?.workflowExecutionTerminatedEventAttributes?.reason === WITHDRAWN;
}

import type { Connections } from '../../../../clients/temporal/connections.js';
import { unlessGone } from '../../../../clients/temporal/errors.js';
import { drainedAtOf } from '../../deployment/backend/decode.js';
import type { VersionDescriber } from '../../deployment/backend/describe-version.js';
import type { BackendPart } from '../../deployment/backend/part.js';
import type { VersionAction, VersionReads } from '../facts.js';
import { busySlots } from './heartbeats.js';
import { oldestStart } from './oldest.js';
import { endProbe, listProbes } from './probe-runs.js';

export function versionsBackend(
  temporal: Connections,
  describeVersion: VersionDescriber,
): BackendPart<VersionReads, VersionAction> {
  return {
    reads: {
      drainage: async (read) => ({
        drainedAt: drainedAtOf((await describeVersion(read)).workerDeploymentVersionInfo?.drainageInfo),
      }),
      oldest: (read) => oldestStart(temporal, read),
      'busy-slots': (read) => busySlots(temporal, read),
      probes: (read) => listProbes(temporal, read),
    },
    writes: {
      'end-probe': (action) => endProbe(temporal, action),
      'delete-version'(action) {
        const { namespace, identity, deployment: deploymentName, buildId } = action;
        const request = { namespace, identity, deploymentVersion: { deploymentName, buildId } };
        return temporal
          .call(action, (to) => to.workflowService.deleteWorkerDeploymentVersion(request))
          .catch(unlessGone);
      },
    },
  };
}

import { setImmediate } from 'node:timers/promises';
import type { temporal } from '@temporalio/proto';
import type { Connections } from '../../../../clients/temporal/connections.js';
import { fromPayload } from '../../../../clients/temporal/payloads.js';
import type { VersionRef } from '../facts.js';
import { isNoteKey, type Note, noteSchema } from '../note-schema.js';

type Answer = temporal.api.workflowservice.v1.IDescribeWorkerDeploymentVersionResponse;
export type VersionDescriber = (ref: VersionRef, withStats?: boolean) => Promise<Answer>;

/**
 * One answer has a version's queues, drainage and notes, so reads that are asked together share a call. None joins a
 * call that has been sent, whose answer could be older than the question.
 */
export function versionDescriber(connections: Connections): VersionDescriber {
  const unsent = new Map<
    string,
    { readonly request: { reportTaskQueueStats: boolean }; readonly answer: Promise<Answer> }
  >();
  return (ref, withStats = false) => {
    const { connection, namespace, deployment: deploymentName, buildId } = ref;
    const key = JSON.stringify([connection, namespace, deploymentName, buildId]);
    const shared = unsent.get(key);
    if (shared) {
      shared.request.reportTaskQueueStats ||= withStats;
      return shared.answer;
    }
    const request = { namespace, deploymentVersion: { deploymentName, buildId }, reportTaskQueueStats: withStats };
    const answer = setImmediate().then(() => {
      unsent.delete(key);
      return connections.call(ref, (to) => to.workflowService.describeWorkerDeploymentVersion(request), 'deployments');
    });
    unsent.set(key, { request, answer });
    return answer;
  };
}

/** A note that cannot be understood may be one that stops a rollout, so it fails the read. */
export function notesOf({ workerDeploymentVersionInfo: info }: Answer): Note[] {
  if (!info) throw new Error("Temporal's answer lacks the version.");
  return Object.entries(info.metadata?.entries ?? {})
    .filter(([key]) => isNoteKey(key))
    .map(([key, payload]) => {
      const { data } = noteSchema.safeParse(fromPayload(payload));
      if (data) return data;
      throw new Error(
        `Its metadata entry ${JSON.stringify(key)} is damaged, or was written by a newer release. Upgrade temporal-gitops, or remove the entry with "temporal worker deployment update-version-metadata".`,
      );
    });
}

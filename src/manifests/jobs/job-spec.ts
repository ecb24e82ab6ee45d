// When Kubernetes starts a Job's pod, and when it gives up on it.
import { MINUTE, SECOND } from '../../core/duration.js';
import { deepCopy, type Mapping } from '../krm/index.js';

/** For the image pull, and for a pass that timed out to say why. */
const MARGIN = 2 * MINUTE;
const TEARDOWN_TRIES = 6;

export function jobSpec(template: Mapping, timeout: number): Mapping {
  return { backoffLimit: 0, activeDeadlineSeconds: Math.ceil((timeout + MARGIN) / SECOND), template };
}

/** An ordinary failure ends the Job, for Argo CD to show and retry. Kubernetes retries a pod that asks for it, or is killed. */
export function teardownSpec(template: Mapping, timeout: number): Mapping {
  return {
    ...jobSpec(template, TEARDOWN_TRIES * (timeout + MARGIN) - MARGIN),
    backoffLimit: TEARDOWN_TRIES - 1,
    podFailurePolicy: { rules: [{ action: 'FailJob', onExitCodes: { operator: 'In', values: [1] } }] },
  };
}

export function cronJobOf(metadata: Mapping, schedule: string, template: Mapping, timeout: number) {
  const jobTemplate = { metadata: { labels: deepCopy(metadata.labels) }, spec: jobSpec(template, timeout) };
  const limits = { successfulJobsHistoryLimit: 1, failedJobsHistoryLimit: 1 };
  return {
    apiVersion: 'batch/v1',
    kind: 'CronJob',
    metadata,
    spec: { schedule, concurrencyPolicy: 'Forbid', ...limits, jobTemplate },
  };
}

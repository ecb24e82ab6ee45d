import type { V1CronJob, V1Deployment, V1Job, V2HorizontalPodAutoscaler } from '@kubernetes/client-node';
import type { KubeObject } from '../cluster/api.js';
import { jobCondition } from '../cluster/namespace.js';
import { runLua } from './lua.js';

/** Best first. */
export const healths = ['Healthy', 'Suspended', 'Progressing', 'Missing', 'Degraded'] as const;
export type Health = (typeof healths)[number];

function deployment({ metadata, spec, status = {} }: V1Deployment): Health {
  const { observedGeneration = 0, replicas = 0, updatedReplicas = 0, availableReplicas = 0, conditions = [] } = status;
  if (spec?.paused) return 'Suspended';
  if (observedGeneration < (metadata?.generation ?? 0)) return 'Progressing';
  if (conditions.some(({ reason }) => reason === 'ProgressDeadlineExceeded')) return 'Degraded';
  const updated = updatedReplicas >= (spec?.replicas ?? 1) && replicas <= updatedReplicas;
  return updated && availableReplicas >= updatedReplicas ? 'Healthy' : 'Progressing';
}

function job(object: V1Job): Health {
  if (jobCondition(object, 'Failed')) return 'Degraded';
  if (jobCondition(object, 'Suspended')) return 'Suspended';
  return jobCondition(object, 'Complete') ? 'Healthy' : 'Progressing';
}

function cronJob({ status: { active, lastScheduleTime, lastSuccessfulTime } = {} }: V1CronJob): Health {
  const failedLast = lastScheduleTime && lastSuccessfulTime && lastSuccessfulTime < lastScheduleTime;
  return !active?.length && failedLast ? 'Degraded' : 'Healthy';
}

// Argo CD also counts unreadable metrics as Degraded, but this cluster has no metrics server.
function autoscaler({ status }: V2HorizontalPodAutoscaler): Health {
  const conditions = status?.conditions ?? [];
  const broken = ['FailedGetScale', 'FailedUpdateScale', 'InvalidSelector'];
  if (conditions.some(({ reason = '' }) => broken.includes(reason))) return 'Degraded';
  const able = conditions.some(
    (each) => ['AbleToScale', 'ScalingLimited'].includes(each.type) && each.status === 'True',
  );
  return able ? 'Healthy' : 'Progressing';
}

const checks: Record<string, (object: never) => Health> = {
  Deployment: deployment,
  Job: job,
  CronJob: cronJob,
  HorizontalPodAutoscaler: autoscaler,
};

/** Lua health checks by kind, as in `argocd-cm`. */
export type HealthScripts = Readonly<Record<string, string>>;

export function healthOf(live: KubeObject | undefined, scripts: HealthScripts = {}): Health {
  if (!live) return 'Missing';
  const script = scripts[live.kind ?? ''];
  if (script) return runLua<{ status: Health }>(script, live).status;
  return checks[live.kind ?? '']?.(live as never) ?? 'Healthy';
}

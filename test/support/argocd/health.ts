import type { V1CronJob, V1Deployment, V1Job, V2HorizontalPodAutoscaler } from '@kubernetes/client-node';
import type { KubeObject } from '../cluster/api.js';
import { jobCondition } from '../cluster/namespace.js';
import { runLua, shipped } from './lua.js';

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

/** The reasons for which Argo CD 3.5 calls an HPA Degraded, by condition. The cluster has no metrics, so every HPA comes to have one. */
const AUTOSCALER_FAULTS: Readonly<Record<string, RegExp>> = {
  AbleToScale: /^Failed(Get|Update)Scale$/,
  ScalingActive: /^(FailedGet(Resource|Object|Pods|External)Metric|FailedComputeMetricsReplicas|InvalidSelector)$/,
};

function autoscaler({ status }: V2HorizontalPodAutoscaler): Health {
  const conditions = status?.conditions ?? [];
  if (conditions.some(({ type, reason = '' }) => AUTOSCALER_FAULTS[type]?.test(reason))) return 'Degraded';
  const able = conditions.some(
    (each) => ['AbleToScale', 'ScalingLimited'].includes(each.type) && each.status === 'True',
  );
  return able ? 'Healthy' : 'Progressing';
}

function scaledObject({ status }: Pick<V2HorizontalPodAutoscaler, 'status'>): Health {
  const has = (type: string, value: string) =>
    status?.conditions?.some((one) => one.type === type && one.status === value);
  if (has('Ready', 'False') || has('Fallback', 'True')) return 'Degraded';
  if (!has('Ready', 'True')) return 'Progressing';
  return has('Paused', 'True') ? 'Suspended' : 'Healthy';
}

const checks: Record<string, (object: never) => Health> = {
  Deployment: deployment,
  Job: job,
  CronJob: cronJob,
  HorizontalPodAutoscaler: autoscaler,
  ScaledObject: scaledObject,
};

/** Lua health checks by kind, as in `argocd-cm`. Those that deploy/ has for autoscalers apply unless a kind is given as undefined. */
export type HealthScripts = Readonly<Record<string, string | undefined>>;

const INSTALLED = shipped().autoscalers;

export function healthOf(live: KubeObject | undefined, scripts: HealthScripts = {}): Health {
  if (!live) return 'Missing';
  const script = { ...INSTALLED, ...scripts }[live.kind ?? ''];
  if (script) return runLua<{ status: Health }>(script, live).status;
  return checks[live.kind ?? '']?.(live as never) ?? 'Healthy';
}

import { COPY_ANNOTATION } from '../../src/manifests/labels.js';

// A new version has no metrics at first, and an old one may have none any more. Argo CD calls such an autoscaler Degraded,
// which fails the sync. A health check cannot hand an object back to Argo CD's own, so each also has that rule, for all
// other objects of its kind.

const START = `local annotations = obj.metadata.annotations or {}
local isPerVersion = annotations["${COPY_ANNOTATION.source}"] ~= nil
local conditions = (obj.status or {}).conditions or {}
`;

const HPA = `${START}-- autoscaling/v1 has its conditions in an annotation.
local text = annotations["autoscaling.alpha.kubernetes.io/conditions"] or ""
for kind, status, reason in string.gmatch(text, '"type":"(%w+)","status":"(%w+)".-"reason":"(%w+)"') do
  table.insert(conditions, {type = kind, status = status, reason = reason, message = reason})
end
local broken = {FailedGetScale = true, FailedUpdateScale = true, InvalidSelector = true}
local unmeasured = {FailedComputeMetricsReplicas = true}
for _, source in ipairs({"Resource", "Object", "Pods", "External"}) do unmeasured["FailedGet" .. source .. "Metric"] = true end
local health = {status = isPerVersion and "Healthy" or "Progressing", message = "Waiting to autoscale"}
for _, condition in ipairs(conditions) do
  local isUnmeasured = unmeasured[condition.reason or ""]
  if broken[condition.reason or ""] or (isUnmeasured and not isPerVersion) then
    return {status = "Degraded", message = condition.message}
  end
  if isUnmeasured or (condition.status == "True" and (condition.type == "AbleToScale" or condition.type == "ScalingLimited")) then
    health = {status = "Healthy", message = condition.message}
  end
end
return health
`;

const SCALED_OBJECT = `${START}local byType = {}
for _, condition in ipairs(conditions) do byType[condition.type .. "=" .. condition.status] = condition end
local failure, ready, paused = byType["Ready=False"] or byType["Fallback=True"], byType["Ready=True"], byType["Paused=True"]
local message = (failure or paused or ready or {}).message
if isPerVersion then
  -- KEDA fails until Temporal knows the version, and does not tell that from a mistake. So it is given ten minutes.
  local created = {isdst = false}
  local parts = {string.match(obj.metadata.creationTimestamp, "(%d+)%-(%d+)%-(%d+)T(%d+):(%d+):(%d+)")}
  for index, name in ipairs({"year", "month", "day", "hour", "min", "sec"}) do created[name] = tonumber(parts[index], 10) end
  local isNew = os.time(os.date("!*t")) - os.time(created) < 600
  -- It is paused while Git asks for no pods. A sync would wait for that for ever.
  if isNew or paused then return {status = "Healthy", message = message} end
end
local status = failure and "Degraded" or ready and (paused and "Suspended" or "Healthy") or "Progressing"
return {status = status, message = message}
`;

const check = (script: string) => ({ 'health.lua.useOpenLibs': true, 'health.lua': script });

export const AUTOSCALER_CHECKS = {
  'autoscaling/HorizontalPodAutoscaler': check(HPA),
  'keda.sh/ScaledObject': check(SCALED_OBJECT),
};

import { stringify } from 'yaml';
import type { ActionName } from '../../src/core/job-contract.js';
import { GROUP, HEALTH_ANNOTATION } from '../../src/core/labels.js';
import { MARK } from '../../src/manifests/labels.js';
import { AUTOSCALER_CHECKS } from './autoscalers.js';

// Argo CD's Lua has no includes and no string library, and an action is not told its own name.
// So each action is a whole script, made here from one text.

interface Action {
  readonly title: string;
  readonly icon: string;
  readonly args: readonly string[];
  /** The parameters that it takes beside `worker`. Each is also the name of a flag. */
  readonly takes?: readonly string[];
}

/** Each name starts with `temporal-`, because every CronJob already has an action called `resume`. */
export const ACTIONS: Readonly<Record<ActionName, Action>> = {
  'temporal-promote': {
    title: 'Promote the rollout',
    icon: 'forward-step',
    args: ['promote'],
    takes: ['build', 'from'],
  },
  'temporal-promote-full': {
    title: 'Promote it fully',
    icon: 'forward-fast',
    args: ['promote', '--full'],
    takes: ['build'],
  },
  'temporal-pause': { title: 'Pause the rollout', icon: 'pause', args: ['pause'], takes: ['build'] },
  'temporal-resume': { title: 'Resume the rollout', icon: 'play', args: ['resume'], takes: ['build'] },
  'temporal-abort': { title: 'Abort the rollout', icon: 'stop', args: ['abort'], takes: ['build'] },
  'temporal-rollback': { title: 'Roll back and hold', icon: 'backward', args: ['rollback'], takes: ['to'] },
  'temporal-release': { title: 'Release the hold', icon: 'lock-open', args: ['release'] },
  'temporal-release-force': { title: 'Release it without a fix', icon: 'lock-open', args: ['release', '--force'] },
};

const IS_OURS = `(obj.metadata.annotations or {})["${MARK.emitted}"] == "sweep"`;

// Argo CD has no global `os`, but lets a script require a safe part of it.
const HEALTH = `local annotations = obj.metadata.annotations or {}
local expires = tonumber(annotations["${HEALTH_ANNOTATION.expires}"] or "")
if annotations["${HEALTH_ANNOTATION.status}"] == "Healthy" and expires ~= nil and require("os").time() > expires then
  return {status = "Progressing", message = "No Job has reported for three sweeps. Check that the CronJob runs."}
end
if annotations["${HEALTH_ANNOTATION.status}"] ~= nil then
  return {status = annotations["${HEALTH_ANNOTATION.status}"], message = annotations["${HEALTH_ANNOTATION.message}"]}
end
return {status = "Healthy"}
`;

function discovery(): string {
  const offers = Object.entries(ACTIONS).map(([name, { title, icon, takes = [] }]) => {
    const params = `{${['worker', ...takes].map((one) => `{name = "${one}"}`).join(', ')}}`;
    return `  actions["${name}"] = {displayName = "${title}", iconClass = "fa fa-fw fa-${icon}", params = ${params}}`;
  });
  return `local actions = {}\nif ${IS_OURS} then\n${offers.join('\n')}\nend\nreturn actions\n`;
}

function script({ args, takes = [] }: Action): string {
  const flags = takes.map(
    (name) =>
      `if (actionParams.${name} or "") ~= "" then table.insert(args, "--${name}=" .. asText("${name}", actionParams.${name})) end\n`,
  );
  return `assert(${IS_OURS}, "This is not a sweep of temporal-gitops.")
-- Argo CD would turn an empty map into a list, which Kubernetes refuses.
local function withoutEmpty(value)
  if type(value) ~= "table" then return value end
  local copy = {}
  for key, each in pairs(value) do copy[key] = withoutEmpty(each) end
  return next(copy) and copy or nil
end
local spec = withoutEmpty(obj.spec.jobTemplate.spec)
local pod, container = spec.template, nil
for _, each in ipairs(pod.spec.containers) do
  if each.name == "temporal-gitops" then container = each end
end
pod.metadata.annotations = pod.metadata.annotations or {}
pod.metadata.labels["app.kubernetes.io/component"] = "${args[0]}"
-- Kubernetes expands $(NAME) in arguments, but not in an annotation that it reads for one.
local function asText(name, text)
  local key, variable = "${GROUP}/" .. name, "TEMPORAL_GITOPS_ACTION_" .. name
  pod.metadata.annotations[key] = text
  table.insert(container.env, {name = variable, valueFrom = {fieldRef = {fieldPath = "metadata.annotations['" .. key .. "']"}}})
  return "$(" .. variable .. ")"
end
local args = {${args.map((arg) => `"${arg}"`).join(', ')}}
for index, arg in ipairs(container.args) do
  if arg == "--intent" then table.insert(args, "--intent=" .. container.args[index + 1]) end
end
${flags.join('')}table.insert(args, "--")
table.insert(args, asText("worker", (actionParams.worker or "") ~= "" and actionParams.worker or "*"))
container.args = args
table.insert(container.env, {name = "USER", value = "argocd"})
spec.ttlSecondsAfterFinished = 86400
local metadata = {
  generateName = obj.metadata.name .. "-${args[0]}-",
  namespace = obj.metadata.namespace,
  labels = obj.spec.jobTemplate.metadata.labels,
  ownerReferences = {{apiVersion = obj.apiVersion, kind = obj.kind, name = obj.metadata.name, uid = obj.metadata.uid}},
}
return {{operation = "create", resource = {apiVersion = "batch/v1", kind = "Job", metadata = metadata, spec = spec}}}
`;
}

/** The patch that gives Argo CD our health checks and the sweep's actions. */
export function argoCustomizations(): string {
  const yaml = (value: unknown) => stringify(value, { lineWidth: 0 });
  const actions = yaml({
    mergeBuiltinActions: true,
    'discovery.lua': discovery(),
    definitions: Object.entries(ACTIONS).map(([name, action]) => ({ name, 'action.lua': script(action) })),
  });
  const kinds = { ConfigMap: { 'health.lua': HEALTH }, ...AUTOSCALER_CHECKS, 'batch/CronJob': { actions } };
  const data = { 'temporal-gitops': yaml(kinds) };
  const patch = yaml({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'argocd-cm' }, data });
  return `# Written by \`npm run generate\`, from scripts/generate/argocd.ts.\n${patch}`;
}

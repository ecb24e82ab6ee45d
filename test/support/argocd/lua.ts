import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import type { KubeObject } from '../cluster/api.js';
import { root } from '../paths.js';
import { findProgram } from '../programs.js';

function literal(value: unknown): string {
  if (typeof value === 'string') return `"${[...Buffer.from(value)].map((byte) => `\\${byte}`).join('')}"`;
  if (value === null || value === undefined) return 'nil';
  if (Array.isArray(value)) return `{${value.map(literal).join()}}`;
  if (typeof value !== 'object') return String(value);
  return `{${Object.entries(value).map(([key, each]) => `[${literal(key)}]=${literal(each)}`)}}`;
}

/** As in Argo CD, an empty table comes back as a list. */
const TO_JSON = String.raw`
local function json(value)
  if type(value) == "string" then
    return '"' .. value:gsub('[%c"\\]', function(c) return ("\\u%04x"):format(c:byte()) end) .. '"'
  elseif type(value) ~= "table" then return tostring(value) end
  local parts, isList = {}, next(value) == nil or value[1] ~= nil
  for key, each in (isList and ipairs or pairs)(value) do
    table.insert(parts, (isList and "" or json(key) .. ":") .. json(each))
  end
  return (isList and "[%s]" or "{%s}"):format(table.concat(parts, ","))
end`;

/** Runs a script as Argo CD does, without the string library, and with `os.time` only through `require`. Throws if the script does. */
export function runLua<T>(
  script: string,
  object: KubeObject,
  parameters: Record<string, string> = {},
  now = Date.now(),
): T {
  const globals = `obj=${literal(object)}, actionParams=${literal(parameters)}, table=table, type=type, next=next, pairs=pairs, ipairs=ipairs, assert=assert, tonumber=tonumber, openLibs={string=string, os=os}, require=function(name) return ({os={time=function() return ${Math.floor(now / 1000)} end}})[name] end`;
  const input = `${TO_JSON}\nio.write(json(assert(load(${literal(script)}, "script", "t", {${globals}}))()))`;
  return JSON.parse(execFileSync(findProgram('lua') ?? 'lua', ['-'], { input, encoding: 'utf8', stdio: 'pipe' }));
}

/** The scripts that deploy/ installs. */
export function shipped() {
  const { data } = parse(readFileSync(join(root, 'deploy/argocd-cm/customizations.yaml'), 'utf8'));
  const customizations = parse(data['temporal-gitops']);
  const actions = parse(customizations['batch/CronJob'].actions);
  const definitions: { name: string; 'action.lua': string }[] = actions.definitions;
  const healthOf = (key: string): string => {
    const { 'health.lua': script, 'health.lua.useOpenLibs': isOpen } = customizations[key];
    return `${isOpen ? 'local string, os = openLibs.string, openLibs.os\n' : ''}${script}`;
  };
  return {
    autoscalers: {
      HorizontalPodAutoscaler: healthOf('autoscaling/HorizontalPodAutoscaler'),
      ScaledObject: healthOf('keda.sh/ScaledObject'),
    } as Record<string, string>,
    health: healthOf('ConfigMap'),
    discovery: actions['discovery.lua'] as string,
    actions: Object.fromEntries(definitions.map((each) => [each.name, each['action.lua']])),
  };
}

/** The object that one of our actions creates. */
export function runAction(name: string, cronJob: KubeObject, parameters?: Record<string, string>): KubeObject {
  const [created] = runLua<{ resource: KubeObject }[]>(shipped().actions[name] ?? '', cronJob, parameters);
  if (!created) throw new Error(`${name} created nothing`);
  return created.resource;
}

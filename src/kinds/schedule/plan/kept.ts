// What a Schedule had before it was ours, or holds encoded, is not Git's to remove: no revert could put it back.

import { type Field, type Part, type Settings, USUAL } from '../types.js';

/** The settings that a manifest may leave out, each with the value that the server then gives it. */
const UNSET = {
  ...USUAL,
  exclude: undefined,
  jitter: 0,
  startAt: undefined,
  endAt: undefined,
  pauseOnFailure: false,
} as const;
const OPTIONAL = Object.keys(UNSET) as (keyof typeof UNSET)[];
const WHOLE = ['id', 'input', 'retry'] as const;
const MAPS = ['timeouts', 'memo', 'searchAttributes'] as const;

function statedIn({ workflow, ...settings }: Settings): Part[] {
  return [
    ...OPTIONAL.filter((name) => settings[name] !== undefined),
    ...WHOLE.filter((name) => workflow[name] !== undefined).map((name) => `workflow.${name}` as const),
    ...MAPS.flatMap((name) =>
      Object.entries(workflow[name] ?? {}).flatMap(([key, value]) =>
        value === undefined ? [] : [`workflow.${name}.${key}` as const],
      ),
    ),
  ];
}

/** The parts that a live Schedule has, and would not have if it were made from a manifest that lacks them. */
export function partsOf(live: Settings, scheduleId: string | undefined): Part[] {
  const { id, input } = live.workflow;
  const workflow = {
    ...live.workflow,
    id: id === scheduleId ? undefined : id,
    input: input?.length ? input : undefined,
  };
  return statedIn({ ...live, workflow }).filter(
    (part) => !OPTIONAL.some((name) => name === part && live[name] === UNSET[name]),
  );
}

export function declares(git: Settings, part: Part): boolean {
  return statedIn(git).includes(part);
}

export function fieldOf(part: Part): Field {
  return part.split('.', 2).join('.') as Field;
}

export function valueOfPart(settings: Settings, part: Part): unknown {
  const { workflow } = settings;
  const optional = OPTIONAL.find((name) => name === part);
  if (optional) return settings[optional];
  const map = MAPS.find((name) => fieldOf(part) === `workflow.${name}`);
  const entries = Object.entries(map ? (workflow[map] ?? {}) : workflow);
  return entries.find(([key]) => part === (map ? `workflow.${map}.${key}` : `workflow.${key}`))?.[1];
}

/** Git's settings, with the kept parts that they lack as the server has them. */
export function withKept(git: Settings, live: Settings, kept: readonly Part[]): Settings {
  const staying = new Set<string>(kept.filter((part) => !declares(git, part)));
  const stayingIn = (values: object | undefined, path: string) =>
    Object.fromEntries(Object.entries(values ?? {}).filter(([key]) => staying.has(`${path}${key}`)));
  const maps = MAPS.flatMap((name) => {
    const values = stayingIn(live.workflow[name], `workflow.${name}.`);
    return Object.keys(values).length > 0 ? [[name, { ...git.workflow[name], ...values }]] : [];
  });
  const workflow = { ...git.workflow, ...stayingIn(live.workflow, 'workflow.'), ...Object.fromEntries(maps) };
  return { ...git, ...stayingIn(live, ''), workflow };
}

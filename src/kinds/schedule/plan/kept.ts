// What a Schedule had before it was ours, or holds encoded, is not Git's to remove: no revert could put it back.

import type { Field, Part, Settings } from '../types.js';

type Workflow = Settings['workflow'];

const WHOLE = ['id', 'input', 'retry'] as const;
const MAPS = ['timeouts', 'memo', 'searchAttributes'] as const;

function statedIn(workflow: Workflow): Part[] {
  return [
    ...WHOLE.filter((name) => workflow[name] !== undefined).map((name) => `workflow.${name}` as const),
    ...MAPS.flatMap((name) =>
      Object.entries(workflow[name] ?? {}).flatMap(([key, value]) =>
        value === undefined ? [] : [`workflow.${name}.${key}` as const],
      ),
    ),
  ];
}

/** The parts that a live Schedule has, and would not have if it were made from a manifest that lacks them. */
export function partsOf({ id, input, ...rest }: Workflow, scheduleId: string | undefined): Part[] {
  return statedIn({ ...rest, id: id === scheduleId ? undefined : id, input: input?.length ? input : undefined });
}

export function declares(git: Workflow, part: Part): boolean {
  return statedIn(git).includes(part);
}

export function fieldOf(part: Part): Field {
  return part.split('.', 2).join('.') as Field;
}

export function valueOfPart(workflow: Workflow, part: Part): unknown {
  const map = MAPS.find((name) => fieldOf(part) === `workflow.${name}`);
  const entries = Object.entries(map ? (workflow[map] ?? {}) : workflow);
  return entries.find(([key]) => part === (map ? `workflow.${map}.${key}` : `workflow.${key}`))?.[1];
}

/** Git's workflow, with the kept parts that it lacks as the server has them. */
export function withKept(git: Workflow, live: Workflow, kept: readonly Part[]): Workflow {
  const staying = new Set<string>(kept.filter((part) => !declares(git, part)));
  const stayingIn = (values: object | undefined, path: string) =>
    Object.fromEntries(Object.entries(values ?? {}).filter(([key]) => staying.has(`${path}.${key}`)));
  const maps = MAPS.flatMap((name) => {
    const values = stayingIn(live[name], `workflow.${name}`);
    return Object.keys(values).length > 0 ? [[name, { ...git[name], ...values }]] : [];
  });
  return { ...git, ...stayingIn(live, 'workflow'), ...Object.fromEntries(maps) };
}

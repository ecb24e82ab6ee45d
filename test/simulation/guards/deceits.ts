// A guard is taken out by deceiving the product about the one thing that the guard looks at. The rules still go by the truth,
// so they must notice. This touches only what a pass is given, so the product's code can be moved and renamed freely.
import { isDeepStrictEqual } from 'node:util';
import { type Fact, known } from '../../../src/core/facts.js';
import type { PassOptions } from '../../../src/engine/options.js';
import type { Action, Read, Report } from '../../../src/kinds/index.js';
import type { Job } from '../jobs.js';
import type { World } from '../world.js';

export interface Deceit {
  options?(options: PassOptions, world: World, job: Job): PassOptions;
  report?(report: Report): Report;
}

type Edit = (value, world: World, read?: Read) => unknown;

/** An edit that gives every field of these names, at any depth, this value or what this function makes of its own. */
export function setting(fields: Record<string, unknown>) {
  const replace = (key: string, old: unknown) =>
    !(key in fields) ? old : typeof fields[key] === 'function' ? fields[key](old) : fields[key];
  return (value) => JSON.parse(JSON.stringify(value, replace));
}

export function together(...deceits: Deceit[]): Deceit {
  return { options: (given, ...rest) => deceits.reduce((last, one) => one.options?.(last, ...rest) ?? last, given) };
}

/** It holds for the passes that begin while `applies` does. */
export function onlyIf(applies: (world: World, job: Job) => unknown, { options }: Deceit): Deceit {
  return { options: (given, world, job) => (applies(world, job) && options?.(given, world, job)) || given };
}

/** The pass gets other options. */
export function given(change: (options: PassOptions) => Partial<PassOptions>): Deceit {
  return { options: (options) => ({ ...options, ...change(options) }) };
}

/** The pass gets another intent than Git's. */
export function misread(edit: Edit): Deceit {
  return { options: (options, world) => ({ ...options, intent: edit(options.intent, world) }) };
}

/** Stands between the pass and every backend. */
export function between(wrap: (backend, world: World) => object): Deceit {
  return {
    options(options, world) {
      const wrapped = Object.entries(options.world).map(([name, one]) => [
        name,
        one && { ...one, ...wrap(one, world) },
      ]);
      return { ...options, world: Object.fromEntries(wrapped) };
    },
  };
}

/** Changes any answer, whether or not it is known. */
export function answering(change: (fact: Fact<unknown>, read: Read, world: World) => Fact<unknown>): Deceit {
  return between((backend, world) => ({ read: async (read: Read) => change(await backend.read(read), read, world) }));
}

/** The server lies about the value of one type of read. */
export function lie(type: Read['type'], edit: Edit): Deceit {
  return answering((fact, read, world) =>
    read.type === type && fact.state === 'known' ? known(edit(fact.value, world, read)) : fact,
  );
}

export function withoutNotes(hidden: string): Deceit {
  return lie('notes', (notes) => notes.filter(({ kind }) => kind !== hidden));
}

/** A write arrives as another. */
export function garbling(change: (action: Action, world: World) => Action): Deceit {
  return between((backend, world) => ({ write: (action: Action) => backend.write(change(action, world)) }));
}

/** The ledger keeps only what an edit leaves of it. A write that this makes pointless is dropped, or it would be repeated for ever. */
export function misremembered(edit: Edit): Deceit {
  return {
    options(options, world) {
      const store = options.ledger;
      const load = async () => edit(await store?.load(), world);
      const update = async (change) => {
        const before = await load();
        const after = edit(change(before), world);
        if (!isDeepStrictEqual(after, before)) await store?.update(() => after);
        return load();
      };
      return { ...options, ledger: store && { load, update } };
    },
  };
}

export function forgetting(field: string): Deceit {
  return misremembered(setting({ [field]: undefined }));
}

import type { KindTypes } from './kind-types.js';

/** Only `known` and `absent` can authorise a change. Times here are milliseconds since the epoch. */
export type Fact<T> =
  | { readonly state: 'known'; readonly value: T }
  /** `namespace`: what is missing is the whole Temporal namespace. `deleted`: this process deleted it. */
  | { readonly state: 'absent'; readonly namespace?: true; readonly deleted?: true }
  | { readonly state: 'failed'; readonly error: string }
  | { readonly state: 'unread' };

/** A Temporal namespace, behind one of the intent's connections. */
export interface Scope {
  readonly connection: string;
  readonly namespace: string;
}

/** A question for a server. Its other fields are the `ask` of its type. */
export interface AnyRead {
  readonly type: string;
}

export type ReadType<T extends KindTypes> = keyof T['reads'] & string;
type Question<T extends KindTypes, K extends ReadType<T>> = T['reads'][K] & { ask: unknown; gives: unknown };

export type ReadOf<T extends KindTypes, K extends ReadType<T> = ReadType<T>> = {
  [One in K]: { readonly type: One } & Question<T, One>['ask'];
}[K];
export type AnswerOf<T extends KindTypes, K extends ReadType<T>> = Question<T, K>['gives'];

/** Everything read so far, by `readKey`. */
export type Observed = Pick<ReadonlyMap<string, Fact<unknown>>, 'get'>;

/** JSON with its keys in order. No read holds an object. The planner calls this more than anything else. */
export function readKey<Read extends AnyRead>(read: Read): string {
  const sorted: Record<string, unknown> = {};
  for (const field of Object.keys(read).sort()) sorted[field] = read[field as keyof Read];
  return JSON.stringify(sorted);
}

export function known<T>(value: T): Fact<T> {
  return { state: 'known', value };
}

/** Why a fact is neither known nor absent, for a message. */
export function whyUnread(fact: Fact<unknown>): string {
  return fact.state === 'failed' ? fact.error : 'not read yet';
}

/** The items of a list, or none while it is not known. */
export function itemsIn<T>(fact: Fact<readonly T[]>): readonly T[] {
  return fact.state === 'known' ? fact.value : [];
}

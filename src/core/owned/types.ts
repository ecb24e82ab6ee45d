// The rules for something simple that a package can own, such as a Schedule: one object with a name, an identity and
// an owner mark. `declared.ts` and `removal.ts` decide about it, and the kind says only how it is read and written.
import * as z from 'zod';
import type { Action } from '../action.js';
import type { Context } from '../context.js';
import type { Fact, Read } from '../facts.js';
import type { Intent } from '../intent.js';
import type { Item, ReasonCode } from '../item.js';
import type { Destination } from '../neighbours.js';
import type { DeletionPolicy } from '../ownership.js';
import type { Proof } from '../proof.js';
import type { OwnedReason } from './reasons.js';

/** What Git says of it, whatever its kind. */
export interface OwnedSpec {
  readonly name: string;
  readonly connection?: string | undefined;
  readonly temporalNamespace: string;
  /** Unset: `delete` if we created it, else `retain`. */
  readonly policy?: DeletionPolicy | undefined;
  /** A glob over the identities of the packages that it may be taken from. */
  readonly takeOverFrom?: string | undefined;
}

export const ownedSpecFields = () => ({
  name: z.string(),
  connection: z.string().optional(),
  temporalNamespace: z.string(),
  policy: z.enum(['delete', 'retain']).optional(),
  takeOverFrom: z.string().optional(),
});

/** What the server says of it, whatever its kind. */
export interface OwnedLive {
  /** Tells it from an earlier or later namesake. */
  readonly id: string;
  readonly owner?: string | undefined;
  /** Set if `owner` is only the mark that it was created with, which shows again when a later owner's is lost. */
  readonly isFirstMark?: true | undefined;
  /** The token of the create that made it, if one of ours did. */
  readonly creation?: string | undefined;
}

/** What is needed to follow its policy once Git no longer describes it. */
export const ownedEntrySchema = z.object({
  name: z.string(),
  server: z.string(),
  connection: z.string().optional(),
  temporalNamespace: z.string(),
  policy: z.enum(['delete', 'retain']).optional(),
  /** Unset until it has been seen. */
  identity: z.object({ id: z.string(), acquired: z.enum(['created', 'adopted']) }).optional(),
  /** Stored before a create, which writes it to the server: the proof that the create was ours. */
  creation: z.string().optional(),
  /** The owner mark, once it was seen to be ours. */
  owner: z.string().optional(),
  /** When it was first found missing after it had left Git. */
  missingSince: z.number().optional(),
  /** `diff` made the entry up from BASE. It is never stored, and never acted on. */
  assumed: z.literal(true).optional(),
});

export type OwnedEntry = z.infer<typeof ownedEntrySchema>;

/** How a live object stands to Git. */
export interface Drift {
  /** Each field that differs, in words. */
  readonly differences: readonly string[];
  /** Whether correcting them would send work somewhere new, or work of a new sort. */
  readonly redirects: boolean;
}

export interface OwnedKind<Spec extends OwnedSpec, Live extends OwnedLive, Entry extends OwnedEntry> {
  /** What its reason codes start with. */
  readonly type: string;
  /** What a message calls one. */
  readonly noun: string;
  /** The field of the `TemporalSync` that limits its deletes. */
  readonly limitField: string;
  /** What a delete means for its users, as a sentence. */
  readonly loss: string;
  maxDeletes(intent: Intent): number;
  specs(intent: Intent): readonly Spec[];
  entries(context: Context): Readonly<Record<string, Entry>>;
  /** An entry that knows only what Git says. */
  entryOf(spec: Spec, intent: Intent): Entry;
  keyOf(entry: OwnedEntry): string;
  /** Undefined if the package has no connection that leads to it. */
  readOf(context: Context, entry: Entry): Read | undefined;
  destinationOf(spec: Spec): Destination;
  compare(spec: Spec, live: Live): Drift;
  /** What stands in the place of a create, if anything does. */
  whyNotCreated?(context: Context, spec: Spec, entry: Entry): Item | undefined;
  /** Why one that has no owner mark must not be adopted, as a clause. */
  whyNotAdopted?(spec: Spec, live: Live): string | undefined;
  /** What stands in the place of any write, while the server is busy with it or has broken it. */
  whyNotWritten?(context: Context, live: Live, isLeaving: boolean): Item | undefined;
  create(spec: Spec, marks: { readonly owner: string; readonly creation: string }): Action;
  /** With `isHeld`, only what cannot send work astray is written. Undefined if that leaves nothing to write. */
  update(spec: Spec, live: Live, owner: string, isHeld: boolean): Action | undefined;
  remove(read: Read, live: Live): Action;
}

export interface OwnedDecision<Live, Entry> {
  readonly items: readonly Item[];
  /** As the ledger should now have it, unless `forget` is set. */
  readonly entry: Entry;
  readonly forget?: boolean;
  /** Set if it is forgotten because it is gone. */
  readonly gone?: Proof;
  readonly fact?: Fact<Live>;
  /** Set if Git declares it and it exists. */
  readonly drift?: Drift;
  /** Set if it exists, but another package has it or it may be another team's. */
  readonly isLeftAlone?: true;
}

/** How the `TemporalSync` limits a kind's deletes, where it does not leave that to the default. */
export const deleteLimitSchema = () => z.object({ maxDeletes: z.number().min(0) }).optional();

export function ownedItem({ type }: { readonly type: string }, reason: OwnedReason, message: string): Item {
  return { reason: `${type}-${reason}` as ReasonCode, message };
}

/** Whether the live object is the one that the entry is about. */
export function isKnown({ identity, creation }: OwnedEntry, live: OwnedLive): boolean {
  return identity?.id === live.id || (creation !== undefined && creation === live.creation);
}

/**
 * Whether an adoption never went through. The entry is stored first, perhaps by the `prepare` of a sync that then
 * failed, so it is no proof that the object was ever this package's.
 */
export function wasNeverClaimed({ identity, owner, assumed }: OwnedEntry, live: OwnedLive): boolean {
  return !assumed && identity?.acquired === 'adopted' && (owner ?? live.owner) === undefined;
}

/** The entry, now about the live object. Nothing that was known of an earlier namesake carries over. */
export function identify<Entry extends OwnedEntry>(entry: Entry, live: OwnedLive): Entry {
  if (entry.identity?.id === live.id) return { ...entry, creation: undefined };
  const identity = { id: live.id, acquired: isKnown(entry, live) ? 'created' : 'adopted' } as const;
  return { ...entry, identity, creation: undefined, owner: undefined };
}

/** The same for namesakes on any server, because two addresses may be one server. */
export function nameKeyOf(kind: { keyOf(entry: OwnedEntry): string }, entry: OwnedEntry): string {
  return kind.keyOf({ ...entry, server: '' });
}

/** The connection that now has the entry's address: it may have been renamed. */
export function connectionTo({ connections }: Intent, { server, connection }: OwnedEntry): string | undefined {
  const there = connections.filter(({ hostPort }) => hostPort === server);
  return (there.find(({ name }) => name === connection) ?? there[0])?.name;
}

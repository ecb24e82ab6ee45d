// Namespaces, Schedules and Nexus endpoints have one life cycle. This folder decides whose each one is, and whether it is
// created, adopted, changed, kept or deleted. A kind says only how its objects are read, compared and written.
import * as z from 'zod';
import type { Harmless } from '../../core/action.js';
import type { ContextOf } from '../../core/context.js';
import type { Fact, ReadOf } from '../../core/facts.js';
import type { IntentOf } from '../../core/intent.js';
import type { ItemOf, ProvenItemOf } from '../../core/item.js';
import type { KindTypes } from '../../core/kind-types.js';
import type { Strings } from '../../core/labels.js';
import { type OperationResult, type Progress, storedOperationSchema } from '../../core/operation.js';
import type { DeletionPolicy } from '../../core/ownership.js';
import type { ProofOf } from '../../core/proof.js';
import { meetingSchema } from '../../core/tenure.js';
import type { Acquired } from './marks.js';
import type { OwnedReason } from './reasons.js';

/** What Git says of it, whatever its kind. */
export interface OwnedSpec {
  readonly name: string;
  /** Unset: `delete` if we created it, else `retain`. */
  readonly policy?: DeletionPolicy | undefined;
  /** A glob over the identities of the packages that it may be taken from. */
  readonly takeOverFrom?: string | undefined;
  /** Set when Git asks for the object with this ID not to exist. */
  readonly absentId?: string | undefined;
}

/** What the server says of it, whatever its kind. */
export interface OwnedLive {
  /** Tells it from an earlier or later namesake. */
  readonly id: string;
  readonly marks: Strings;
  /** Set if `marks` are only those that it was created with, which show again when the later ones are lost. */
  readonly isFirstMark?: true | undefined;
  /** This process tried to write the marks, and its credentials may not. */
  readonly markDenied?: boolean | undefined;
}

const time = z.number().optional();

/** What is needed to follow its policy once Git no longer describes it. */
export const ownedEntrySchema = z.object({
  name: z.string(),
  server: z.string(),
  /** As Git last had it. */
  policy: z.enum(['delete', 'retain']).optional(),
  /** Unset until it has been seen. */
  identity: z.object({ id: z.string(), acquired: z.enum(['created', 'adopted']) }).optional(),
  /** Stored before a create, which writes it to the server: the proof that the create was ours. */
  creation: z.string().optional(),
  /** Our identity as a mark, once that was seen on the object, as its owner or as a borrower. */
  owner: z.string().optional(),
  /** The owner mark of the package that it is borrowed from. */
  borrowedFrom: z.string().optional(),
  /** That package took it over from this one. */
  taken: z.literal(true).optional(),
  /** It was as Git declared it, and only waited for another installation's silence. */
  claimed: z.literal(true).optional(),
  /** What this installation has seen of another that holds it. */
  meeting: meetingSchema.optional(),
  /** Its first marks were to be replaced, so they show only if the later ones are lost. */
  remarked: z.literal(true).optional(),
  markDeniedAt: time,
  operation: storedOperationSchema.optional(),
  /** When it was first found to have left Git. */
  leftAt: time,
  /** The wait that its contents get: when it ends, and the time of the latest work that it allows for. */
  grace: z.object({ until: z.number(), latest: time }).optional(),
  /** When it was first found missing after it had left Git. */
  missingSince: time,
  /** Its last manifest was marked `absent`, so taking that out of Git calls the delete off. */
  absent: z.literal(true).optional(),
  /** `diff` made the entry up from BASE. It is never stored, and never acted on. */
  assumed: z.literal(true).optional(),
});

export type OwnedEntry = z.infer<typeof ownedEntrySchema>;

/** What stands under its name. */
export type Sighting<T extends Shape> =
  /** `isOurCreation` is for a server that cannot keep the create's token. */
  | { readonly state: 'live'; readonly live: T['live']; readonly isOurCreation?: boolean }
  /** With `because`, it needs no second reading. */
  | { readonly state: 'missing'; readonly because?: 'deleted' | 'never-made' | undefined }
  | { readonly state: 'unconnected' }
  /** `isUnread`: the plan is made again, once the server has been asked, before anyone sees it. */
  | { readonly state: 'failed'; readonly error: string; readonly isUnread?: boolean }
  /** Nothing can be decided yet, and the item says why. */
  | { readonly state: 'unsettled'; readonly item: ItemOf<T> };

/** What an object holds that Git cannot put back. */
export interface Contents<T extends Shape> {
  /** As a clause, such as `it holds workflow history`. Unset if there is nothing. */
  readonly what?: string | undefined;
  /** When it last had new work, by the server's clock. */
  readonly latest?: number | undefined;
  /** That it still holds no more than this. */
  readonly proof?: ProofOf<T>;
}

/** The types of one kind, with what its server says of an object. */
export interface Shape extends KindTypes {
  /** Those of its specs that have this life cycle. */
  readonly owned: OwnedSpec;
  readonly live: OwnedLive;
  readonly entry: OwnedEntry;
}

/** One object that exists, with what the ledger should now say of it. */
export interface Found<T extends Shape> {
  readonly entry: T['entry'];
  readonly live: T['live'];
}

/** How the writes to one object are followed, where the server carries them out later. */
export interface Operations<T extends Shape> {
  resultOf(operationId: string): Fact<OperationResult>;
  /** What is reported of one that failed. */
  readonly failed: { readonly change: T['reason']; readonly delete: T['reason'] };
}

export interface OwnedKind<T extends Shape> {
  readonly table: T['name'];
  /** What its reason codes start with. */
  readonly type: T['type'];
  /** What a message calls one, in the middle of a sentence. */
  readonly noun: string;
  /** The field of the `TemporalSync` that limits its deletes. */
  readonly limitField: string;
  /** Another package's will do whatever its settings are. Otherwise it has to match Git. */
  readonly servesAsItIs?: true;
  /** Without `deleteAfter`, only an object that has contents waits. */
  limits(intent: IntentOf<T>): { readonly maxDeletes: number; readonly deleteAfter?: number | undefined };
  specs(intent: IntentOf<T>): readonly T['owned'][];
  entries(context: ContextOf<T>): Readonly<Record<string, T['entry']>>;
  /** An entry that knows only what Git says. */
  entryOf(spec: T['owned'], intent: IntentOf<T>): T['entry'];
  keyOf(entry: T['entry']): string;
  /** For a server whose marks cannot hold every identity: how one is written, and whether a glob over identities matches that. */
  markOf?(entry: T['entry'], identity: string): string;
  matchesMark?(entry: T['entry'], glob: string, mark: string): boolean;

  /** Undefined if the package has no connection that leads to it. */
  readOf(context: ContextOf<T>, entry: T['entry']): ReadOf<T> | undefined;
  /** For a server whose answer to that read is not the whole story. */
  find?(context: ContextOf<T>, entry: T['entry'], progress: Progress, isLeaving: boolean): Sighting<T>;
  /** Undefined unless it is in Temporal Cloud. */
  operationsOf?(context: ContextOf<T>, entry: T['entry']): Operations<T> | undefined;
  /** Adds the kind's own fields to the entry of an object that is seen for the first time. */
  identify?(entry: T['entry'], live: T['live']): T['entry'];
  /** Brings the kind's own fields up to date, for an object that is ours. */
  remember?(context: ContextOf<T>, spec: T['owned'], found: Found<T>): T['entry'];

  /** Each field that differs from Git, in words. */
  differences(context: ContextOf<T>, spec: T['owned'], found: Found<T>): readonly string[];
  /** Why one that has no owner mark must not be adopted, as the rest of a sentence that starts with its name. */
  whyNotAdopted?(spec: T['owned'], live: T['live']): string | undefined;
  /** What Git's changes would cut for good, as the rest of a sentence that starts with its name. */
  whatIsCut?(spec: T['owned'], live: T['live']): string | undefined;
  /** What an adoption leaves as it is, as a sentence. */
  keptOnAdoption?(spec: T['owned'], live: T['live']): string | undefined;
  /** What stands in the place of any write, while the server is busy with it or has broken it. */
  whyNotWritten?(context: ContextOf<T>, found: Found<T>, isLeaving: boolean): ItemOf<T> | undefined;
  /** What stands in the place of a create. `error` is set if it could not be read. */
  whyNotCreated?(context: ContextOf<T>, spec: T['owned'], entry: T['entry'], error?: string): ItemOf<T> | undefined;
  create(context: ContextOf<T>, spec: T['owned'], marks: Strings): T['action'] & Harmless;
  /** Writes only the marks. With `isIdled`, it also stops the object from starting work. Undefined if it cannot hold them. */
  mark(read: ReadOf<T>, live: T['live'], marks: Strings, isIdled: boolean): (T['action'] & Harmless) | undefined;
  /** What is left to do or to say about one that is ours. Empty if it is as Git declares it. */
  changes(context: ContextOf<T>, spec: T['owned'], found: Found<T>): ItemOf<T>[];

  /** Whether these items of a missing one say that it is not meant to be created again. */
  hasEnded?(items: readonly ItemOf<T>[]): boolean;

  /** Whether one that is in place already does its job, so that waiting for any other would have that done twice. */
  isReplaced?(context: ContextOf<T>, found: Found<T>): boolean;
  contents?(context: ContextOf<T>, found: Found<T>): Contents<T>;
  /** Whether it still starts work, which is stopped while its contents keep it. */
  isWorking?(live: T['live']): boolean;
  /** Its delete, or what the kind has against that. `item` is the delete without its action, and says why. */
  remove(context: ContextOf<T>, found: Found<T>, item: ProvenItemOf<T> & { readonly removes: ReadOf<T> }): ItemOf<T>;
}

export interface OwnedDecision<T extends Shape> {
  readonly items: readonly ItemOf<T>[];
  /** As the ledger should now have it, unless `forget` is set. */
  readonly entry: T['entry'];
  readonly forget?: boolean;
  /** Set if it is forgotten because it is gone. */
  readonly gone?: ProofOf<T>;
  /** It is gone because this package deleted it. */
  readonly isDeleted?: boolean;
  readonly sighting?: Sighting<T>;
  /** How this package came by it, and what leaving Git does. Each is unset if it is not known. */
  readonly terms?: { readonly acquired?: Acquired | undefined; readonly policy?: DeletionPolicy | undefined };
  /** It exists, but is not this package's to change. */
  readonly isLeftAlone?: boolean;
  /** Git declares it, and it is there to be used. */
  readonly isInPlace?: boolean;
  /** It has left Git, and is or may be still to be deleted. */
  readonly mayGo?: boolean;
}

/** How messages speak of one object: `named` is such as `namespace shop`, and `label` starts a sentence. */
export function wordsFor<T extends Shape>({ type, noun }: Pick<OwnedKind<T>, 'type' | 'noun'>, { name }: OwnedSpec) {
  const named = `${noun} ${name}`;
  const say = (reason: OwnedReason, message: string) => ({ reason: `${type}-${reason}` as T['reason'], message });
  return { named, label: named.replace(/^./, (first) => first.toUpperCase()), say };
}

// What a package records on the object itself, so that it outlasts the cluster. Each kind finds a place for a map of strings.
import type { Strings } from '../../core/labels.js';
import type { Marked } from '../../core/marked.js';
import type { DeletionPolicy } from '../../core/ownership.js';
import { decodeTenure, encodeTenure, type Tenure } from '../../core/tenure.js';

export type Acquired = 'created' | 'adopted';

export interface Marks {
  /** The identity of the package that it belongs to. */
  readonly owner?: string | undefined;
  /** The token of the create that made it, if a package did. */
  readonly creation?: string | undefined;
  readonly tenure: Tenure;
  /** What leaving Git does, and how the owner came by it. The marks of 0.1.0 have neither. */
  readonly terms?: { readonly policy: DeletionPolicy; readonly acquired: Acquired } | undefined;
  /** The other packages that declare it. It is not deleted while there is one. */
  readonly borrowers: readonly string[];
  /** When it left the owner's Git, while its delete waits. */
  readonly leftAt?: number | undefined;
}

/** Stored on the server: these keys never change. 0.1.0 wrote only the first three. */
export const MARK_KEYS = [
  'owner',
  'creation',
  'borrowed-from',
  'installation',
  'policy',
  'borrowers',
  'left-at',
] as const;

type MarkKey = (typeof MARK_KEYS)[number];

export function decodeMarks(stored: Partial<Record<MarkKey, string>>): Marks {
  const [policy, acquired] = stored.policy?.split('.') ?? [];
  const borrowers = stored.borrowers?.split(' ').filter(Boolean).map(unescaped) ?? [];
  // In 0.1.0 a borrower put its own mark in the owner's place, and the owner's beside it.
  const lender = stored['borrowed-from'];
  return {
    owner: lender || stored.owner || undefined,
    creation: stored.creation || undefined,
    tenure: decodeTenure(stored.installation),
    terms: policy
      ? { policy: policy === 'delete' ? policy : 'retain', acquired: acquired === 'created' ? acquired : 'adopted' }
      : undefined,
    borrowers: lender && stored.owner ? [...borrowers, stored.owner] : borrowers,
    leftAt: Number(stored['left-at']) || undefined,
  };
}

export function encodeMarks({ owner, creation, tenure, terms, borrowers, leftAt }: Marks): Strings {
  const stored: Partial<Record<MarkKey, string | undefined>> = {
    owner,
    creation,
    installation: encodeTenure(tenure),
    policy: terms && `${terms.policy}.${terms.acquired}`,
    borrowers: [...new Set(borrowers)].sort().map(escaped).join(' '),
    'left-at': leftAt?.toFixed(0),
  };
  return Object.fromEntries(Object.entries(stored).filter((pair): pair is [string, string] => Boolean(pair[1])));
}

export function isSameMarks(one: Strings, other: Strings): boolean {
  return MARK_KEYS.every((key) => (one[key] ?? '') === (other[key] ?? ''));
}

// An identity may hold a space, which is what separates two of them.
const escaped = (identity: string) => identity.replaceAll('%', '%25').replaceAll(' ', '%20');
const unescaped = (text: string) => text.replaceAll('%20', ' ').replaceAll('%25', '%');

/** The object, if its owner mark is `ours`. The marks of 0.1.0 name no installation and no policy, so they tell nothing. */
export function ifMarked(ours: string, key: string, label: string, marks: Strings): Marked[] {
  const { owner, tenure, terms } = decodeMarks(marks);
  return owner === ours && tenure.holder ? [{ key, label, tenure, isToGo: terms?.policy === 'delete' }] : [];
}

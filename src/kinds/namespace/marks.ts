// Where a namespace keeps its marks: in its `data` when it is self-hosted, and in its tags in Cloud. These keys never change.
import { matchesGlob } from '../../core/glob.js';
import { shortHash } from '../../core/hash.js';
import { GROUP, type Strings } from '../../core/labels.js';
import { MARK_KEYS } from '../owned/marks.js';
import type { NamespaceKind } from './spec.js';

const DATA_PREFIX = `${GROUP}/`;
const TAG_PREFIX = 'temporal-gitops.';
const BORROWER = `${TAG_PREFIX}borrower-`;
const MOST_TAGS = 10;
/** The marks that Cloud gets, most needed first. A tag holds only one borrower, and the ledger proves a create. */
const TAGGED = ['owner', 'installation', 'policy', 'left-at', 'borrowed-from'] as const;

const present = (pairs: readonly (readonly [string, string | undefined])[]): Strings =>
  Object.fromEntries(pairs.filter((pair): pair is [string, string] => Boolean(pair[1])));

export function marksInData(data: Strings): Strings {
  return present(MARK_KEYS.map((key) => [key, data[DATA_PREFIX + key]]));
}

export function toData(marks: Strings): Strings {
  return present(MARK_KEYS.map((key) => [DATA_PREFIX + key, marks[key]]));
}

export function marksInTags(tags: Strings): Strings {
  const borrowers = Object.entries(tags).flatMap(([key, mark]) => (key.startsWith(BORROWER) ? mark : []));
  return present([
    ...TAGGED.map((key) => [key, tags[TAG_PREFIX + key]] as const),
    ['borrowers', borrowers.sort().join(' ')],
  ]);
}

/** As many of the marks as fit beside the namespace's other `tags`. */
export function toTags(marks: Strings, tags: Strings): Strings {
  const room = MOST_TAGS - Object.keys(tags).filter((key) => !isMarkTag(key)).length;
  // An owner with no installation beside it would look like another installation's mark, even to its writer.
  if (room < 2 && !tags[`${TAG_PREFIX}owner`]) return {};
  const borrowers = marks.borrowers?.split(' ').map((mark) => [BORROWER + shortHash(mark, 8), mark] as const) ?? [];
  const all = present([...TAGGED.map((key) => [TAG_PREFIX + key, marks[key]] as const), ...borrowers]);
  return Object.fromEntries(Object.entries(all).slice(0, room));
}

export function isMarkTag(key: string): boolean {
  return key.startsWith(BORROWER) || TAGGED.some((mark) => key === TAG_PREFIX + mark);
}

/** What turns one set of keys into another. An empty value clears its key. Undefined if they are the same. */
export function changesTo(wanted: Strings, live: Strings): Strings | undefined {
  const keys = Object.keys({ ...live, ...wanted }).filter((key) => wanted[key] !== live[key]);
  return keys.length > 0 ? Object.fromEntries(keys.map((key) => [key, wanted[key] ?? ''])) : undefined;
}

/** A stored format. A Cloud tag is 63 of `a-z 0-9 . _ - @`, so there the identity is made to fit. */
export function ownerMark(backend: NamespaceKind, identity: string): string {
  if (backend === 'self-hosted') return identity;
  const legible = identity.toLowerCase().replace(/[^a-z0-9_-]+/g, '.');
  return `${legible.slice(0, 54)}-${shortHash(identity, 8)}`;
}

/** In Cloud the glob is made to fit a tag in the same way. */
export function matchesMark(backend: NamespaceKind, glob: string, mark: string): boolean {
  if (matchesGlob(glob, mark) || ownerMark(backend, glob) === mark) return true;
  const fitted = glob.toLowerCase().replace(/[^a-z0-9_*?-]+/g, '.');
  return backend === 'cloud' && /[*?]/.test(glob) && matchesGlob(`${fitted}-????????`, mark);
}

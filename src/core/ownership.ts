// What a package may do with something that it declares depends on how it came by it: it created it, adopted one that
// had no owner mark, or borrowed one that had another package's mark. A borrower writes its own mark, because that is
// what stops the other package, on any release, from deleting the thing after a move. It writes the mark that it
// replaced beside that, so that a lost ledger cannot turn a loan into ownership.

export type DeletionPolicy = 'delete' | 'retain';

/** The marks on the server. */
export interface Marks {
  readonly owner?: string | undefined;
  readonly borrowedFrom?: string | undefined;
}

/** What a ledger entry says of ownership. Its `owner` is the mark that was last seen to be ours. */
export interface Ownership extends Marks {
  /** As Git last had it. */
  readonly policy?: DeletionPolicy | undefined;
  readonly identity?: { readonly acquired: 'created' | 'adopted' } | undefined;
}

/** What leaving Git does. Unset while it is not known whether we created it. */
export function policyOf({ policy, identity, borrowedFrom }: Ownership): DeletionPolicy | undefined {
  if (borrowedFrom !== undefined) return 'retain';
  return policy ?? (identity && (identity.acquired === 'created' ? 'delete' : 'retain'));
}

/** Whether one policy deletes in more cases than another. With none, only what we created is deleted. */
export function deletesMore(policy: DeletionPolicy | undefined, other: DeletionPolicy | undefined): boolean {
  const order = ['retain', undefined, 'delete'];
  return order.indexOf(policy) > order.indexOf(other);
}

/** A mark that this package wrote under an earlier `identity` is still its own. */
export function isSomeoneElses(entry: Ownership, { owner }: Marks, ours: string): boolean {
  return owner !== undefined && owner !== ours && owner !== entry.owner;
}

/** The mark of the package that it really belongs to, unless that is this one or Git takes it over from that one. */
export function lenderOf(
  entry: Ownership,
  live: Marks,
  ours: string,
  takesOver: (mark?: string) => boolean,
): string | undefined {
  const lender = live.borrowedFrom ?? (isSomeoneElses(entry, live, ours) ? live.owner : entry.borrowedFrom);
  const isOurs = lender === ours || lender === entry.owner;
  return isOurs || takesOver(lender) ? undefined : lender;
}

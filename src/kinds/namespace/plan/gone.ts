import type { Context } from '../../../core/context.js';
import { formatTime } from '../../../core/duration.js';
import type { LedgerEdit } from '../../../core/ledger.js';
import { checkProof, GONE_AFTER, showsGone } from '../../../core/proof.js';
import type { NamespaceEntry } from '../entry.js';
import type { Decision } from './decision.js';
import { isBlank } from './identity.js';
import { readOf } from './lookup.js';

/** A namespace that is to go, and that the server does not show. `fulfilled`: Cloud has carried out our delete of it. */
export function planGone(context: Context, entry: NamespaceEntry, fulfilled: boolean): Decision {
  const { name } = entry;
  const read = readOf(context, entry);
  const forgotten = {
    entry,
    forget: true,
    items: [{ reason: 'namespace-gone', message: `Namespace ${name} is gone.` }],
  } as const;
  if (fulfilled) return { ...forgotten, edits: noteDeletion(context, entry) };
  if (!read || isBlank(entry)) return forgotten;

  const missingSince = entry.missingSince ?? context.now;
  const gone = [showsGone(read, `namespace ${name}`, missingSince)];
  if (checkProof(gone, context.look, context.now)) {
    const until = missingSince + GONE_AFTER;
    const message = `The server does not show namespace ${name}. It counts as gone if that still holds at ${formatTime(until)}.`;
    return { entry: { ...entry, missingSince }, items: [{ reason: 'namespace-missing', message, until }] };
  }
  const fact = context.look(read);
  return { ...forgotten, gone, edits: fact.state === 'absent' && fact.deleted ? noteDeletion(context, entry) : [] };
}

/** Our own delete is proof for the workers that were in the namespace, whose server may never answer for them again. */
function noteDeletion(context: Context, { identity, backend, server }: NamespaceEntry): LedgerEdit[] {
  return context
    .leavers()
    .filter((one) => one.temporalNamespace === identity?.fullName && (backend === 'cloud' || one.server === server))
    .map(({ namespaceDeleted }) => namespaceDeleted);
}

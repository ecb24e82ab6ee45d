import type { Context } from '../context.js';
import { formatTime } from '../duration.js';
import type { Fact, Read } from '../facts.js';
import { whyUnread } from '../facts.js';
import type { Item } from '../item.js';
import { isSomeoneElses, policyOf } from '../ownership.js';
import { checkProof, GONE_AFTER, showsGone, showsIdle } from '../proof.js';
import { listed } from '../words.js';
import type { OwnedReason } from './reasons.js';
import {
  identify,
  isKnown,
  nameKeyOf,
  type OwnedDecision,
  type OwnedEntry,
  type OwnedKind,
  type OwnedLive,
  type OwnedSpec,
  ownedItem,
  wasNeverClaimed,
} from './types.js';

/** Something that left Git, or is being torn down. `isDeleted`: the server has reported our delete of it as done. */
export function planRemoval<Spec extends OwnedSpec, Live extends OwnedLive, Entry extends OwnedEntry>(
  kind: OwnedKind<Spec, Live, Entry>,
  context: Context,
  stored: Entry,
  isDeleted: boolean,
): OwnedDecision<Live, Entry> {
  const label = `${kind.noun} ${stored.name}`;
  const say = (reason: OwnedReason, message: string) => ({ entry: stored, items: [ownedItem(kind, reason, message)] });
  if (!context.removals)
    return say('deferred', `${label} left Git. What becomes of it is decided once this commit has been applied.`);
  const moved = context.teardown ? undefined : planMoved(kind, context, stored);
  if (moved) return moved;
  if (policyOf(stored) === 'retain') {
    const why = stored.policy ? 'its policy is retain' : 'it was adopted, not created';
    return { ...say('retained', `${label} stays for as long as its namespace does, because ${why}.`), forget: true };
  }

  const read = kind.readOf(context, stored);
  if (!read)
    return say(
      'connection-gone',
      `${label} is to be deleted, but the package has no connection to ${stored.server} any more.`,
    );
  const fact = context.look(read) as Fact<Live>;
  if (fact.state === 'known')
    return { ...planLive(kind, context, { ...stored, missingSince: undefined }, read, fact.value), fact };
  const gone = { ...say('gone', `${label} does not exist.`), fact, forget: true };
  if (!stored.identity && !stored.creation && !stored.assumed) {
    return fact.state === 'absent'
      ? gone
      : { ...gone, ...say('not-ours', `This package has no ${label} left to delete.`) };
  }
  if (fact.state !== 'absent')
    return { ...say('removal-unreadable', `Could not read ${label}: ${whyUnread(fact)}`), fact };
  if (stored.assumed || isDeleted) return gone;

  const missingSince = stored.missingSince ?? context.now;
  const proof = [showsGone(read, label, missingSince)];
  if (!checkProof(proof, context.look, context.now)) return { ...gone, gone: proof };
  const until = missingSince + GONE_AFTER;
  const message = `The server does not show ${label}. It counts as gone if that still holds at ${formatTime(until)}.`;
  return { entry: { ...stored, missingSince }, fact, items: [{ ...ownedItem(kind, 'missing', message), until }] };
}

/** While Git has a namesake at another address, this one is deleted only once that is seen to be another object. */
function planMoved<Spec extends OwnedSpec, Live extends OwnedLive, Entry extends OwnedEntry>(
  kind: OwnedKind<Spec, Live, Entry>,
  context: Context,
  entry: Entry,
): OwnedDecision<Live, Entry> | undefined {
  const label = `${kind.noun} ${entry.name}`;
  const namesakes = kind
    .specs(context.intent)
    .filter(({ name }) => name === entry.name)
    .map((spec) => kind.entryOf(spec, context.intent))
    .filter((other) => nameKeyOf(kind, other) === nameKeyOf(kind, entry));
  for (const other of namesakes) {
    const read = kind.readOf(context, other);
    const fact = read && (context.look(read) as Fact<Live>);
    if (fact?.state !== 'known') {
      const message = `${label} at ${entry.server} stays until its namesake at ${other.server} is seen, because the two may be one.`;
      return { entry, items: [ownedItem(kind, 'moving', message)] };
    }
    if (entry.assumed ? entry.connection === other.connection : isKnown(entry, fact.value)) {
      const forget = kind.entries(context)[kind.keyOf(other)]?.identity?.id === fact.value.id;
      return {
        entry,
        forget,
        items: [ownedItem(kind, 'retained', `${label} is still in Git, under the address ${other.server}.`)],
      };
    }
  }
  return undefined;
}

function planLive<Spec extends OwnedSpec, Live extends OwnedLive, Entry extends OwnedEntry>(
  kind: OwnedKind<Spec, Live, Entry>,
  context: Context,
  stored: Entry,
  read: Read,
  live: Live,
): OwnedDecision<Live, Entry> {
  const label = `${kind.noun} ${stored.name}`;
  const leave = (why: string) => ({
    entry: stored,
    forget: true,
    items: [ownedItem(kind, 'not-ours', `${label} is left alone, because ${why}.`)],
  });
  if (!stored.assumed && !isKnown(stored, live)) {
    return leave(
      stored.identity ? 'it is not the one that this package had' : 'this package has no record of owning it',
    );
  }
  // Without the ledger, the marks on the server are the best guess at who created it.
  const entry = identify(stored.assumed ? { ...stored, creation: live.creation } : stored, live);
  if (isSomeoneElses(stored.assumed ? stored : entry, live, context.intent.identity))
    return leave(`it belongs to ${live.owner}`);
  if (policyOf(entry) === 'retain') return leave('this package did not create it');
  if (wasNeverClaimed(entry, live)) return leave('it never had this package’s owner mark');
  const hold = kind.whyNotWritten?.(context, live, true) ?? tooMany(kind, context);
  if (hold) return { entry, items: [hold] };

  const changed = ownedItem(kind, 'not-ours', `${label} changed while it was read.`);
  const unchanged = showsIdle(read, label, (value) => {
    const { id, owner } = value as Live;
    return id === live.id && owner === live.owner ? undefined : changed;
  });
  const message = `Deletes ${label}, because ${context.teardown ? 'the package is torn down' : 'it left Git'}. ${kind.loss}`;
  const deletion = { action: kind.remove(read, live), proof: [unchanged], removes: read };
  return { entry, items: [{ ...ownedItem(kind, 'delete', message), ...deletion }] };
}

/** Those that cannot be read count too: a commit that drops a whole folder by mistake must not get any of it deleted. */
function tooMany<Spec extends OwnedSpec, Live extends OwnedLive, Entry extends OwnedEntry>(
  kind: OwnedKind<Spec, Live, Entry>,
  context: Context,
): Item | undefined {
  const { intent, teardown } = context;
  if (teardown) return undefined;
  const inGit = new Set(kind.specs(intent).map((spec) => kind.keyOf(kind.entryOf(spec, intent))));
  const leaving = Object.entries(kind.entries(context)).flatMap(([key, entry]) =>
    inGit.has(key) || policyOf(entry) === 'retain' ? [] : [entry.name],
  );
  const most = kind.maxDeletes(intent);
  if (leaving.length <= most) return undefined;
  const message = `More ${kind.noun}s are to be deleted at once (${listed(leaving.sort())}) than ${kind.limitField} (${most}) allows, so none is.`;
  return ownedItem(kind, 'too-many', message);
}

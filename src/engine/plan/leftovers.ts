import { type Held, isAbandoned } from '../../core/leftovers.js';
import { listed } from '../../core/words.js';
import type { Intent, Item, Kind, Ledger } from '../../kinds/index.js';
import { KINDS, tableOf } from '../../kinds/registry.js';

/** Leaves the server out, because two addresses may be one server. */
export function nameKeyOf({ kind, key }: Pick<Held, 'kind' | 'key'>): string {
  return kind + key.slice(key.indexOf('|'));
}

function among(keysOf: (kind: Kind) => string[]): (held: Held) => boolean {
  const names = new Set(KINDS.flatMap((kind) => keysOf(kind).map((key) => nameKeyOf({ kind: kind.name, key }))));
  return (held) => names.has(nameKeyOf(held));
}

export function declaredIn(intent: Intent): (held: Held) => boolean {
  return among((kind) => (intent[kind.name] ?? []).map((spec) => kind.key(spec, intent)));
}

export function recordedIn(ledger: Ledger): (held: Held) => boolean {
  return among(({ name }) => Object.keys(tableOf(ledger, name)));
}

/** Names what has the package's identity, and neither Git nor the ledger has. */
export function leftoverNotes(intent: Intent, ledger: Ledger): Item[] {
  const { search, installation } = ledger;
  if (!search?.held.length) return [];
  const [isDeclared, isRecorded] = [declaredIn(intent), recordedIn(ledger)];
  const mayAnswer = new Set(search.held.filter(isDeclared).map(({ holder }) => holder));
  const isLeft = (one: Held) =>
    isAbandoned(one, search, installation) && (one.holder === installation || !mayAnswer.has(one.holder));
  const unknown = search.held.filter((one) => !isDeclared(one) && !isRecorded(one));
  const say = (reason: Item['reason'], held: Held[], rest: string): Item[] => {
    const names = held.map(({ label }) => label);
    return names.length > 0 ? [{ reason, message: `Git does not have ${listed(names, 20)}, which ${rest}` }] : [];
  };
  return [
    ...say(
      'leftover-undecided',
      unknown.filter((one) => !isLeft(one)),
      'another installation of this package holds. Nothing shows yet whether that one is gone. If it is, no Job removes such a thing. If it is a live environment, give each its own spec.identity.',
    ),
    ...say(
      'leftover',
      unknown.filter(isLeft),
      'this package held before its ledger was lost or restored. No Job removes such a thing. Delete it by hand, or declare it until this installation holds it, and then take it out of Git. If a live environment has it, leave it alone, and give each its own spec.identity.',
    ),
  ];
}

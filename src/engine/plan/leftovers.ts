import type { Held } from '../../core/leftovers.js';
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

/** Names what other installations hold, and neither Git nor the ledger has. */
export function leftoverNotes(intent: Intent, ledger: Ledger): Item[] {
  const held = ledger.search?.held ?? [];
  if (held.length === 0) return [];
  const [isDeclared, isRecorded] = [declaredIn(intent), among(({ name }) => Object.keys(tableOf(ledger, name)))];
  const mayAnswer = new Set(held.filter(isDeclared).map(({ holder }) => holder));
  const labels = (isAwaited: boolean) =>
    held
      .filter((one) => !isDeclared(one) && !isRecorded(one) && mayAnswer.has(one.holder) === isAwaited)
      .map(({ label }) => label);
  const [awaited, left] = [labels(true), labels(false)];
  const say = (reason: Item['reason'], names: string[], rest: string): Item[] =>
    names.length > 0
      ? [
          {
            reason,
            message: `Git does not have ${listed(names, 20)}, which another installation of this package ${rest}`,
          },
        ]
      : [];
  return [
    ...say(
      'leftover-undecided',
      awaited,
      'holds. Its answer to our claims, or its silence, will show whether it is gone.',
    ),
    ...say(
      'leftover',
      left,
      `held, such as one whose ledger was lost. No Job removes such a thing. Delete it by hand, or declare it until this installation holds it, and then take it out of Git. If that installation is a live environment, leave it alone, and give each its own spec.identity.`,
    ),
  ];
}

import { summaryEffect } from '../../core/effect.js';
import type { Weakening } from '../../core/guard.js';
import type { AllTypes, Kind, Package } from '../../kinds/index.js';
import type { Declaration, SpecChange } from '../../kinds/kind.js';
import { CREATION_ORDER } from '../../kinds/registry.js';
import { weakenedCommonGuards } from './package-guards.js';
import type { Effect } from './schema.js';

// The effects that follow from the two packages alone, with no server asked.

/** One thing in one package. */
interface Declared extends Declaration {
  readonly key: string;
  readonly spec: AllTypes['spec'];
  readonly pkg: Package;
}

type MaybePackage = Package | undefined;

/** Every guard that the change weakens, each as a warning. */
export function guardEffects(base: MaybePackage, head: Package): Effect[] {
  const ofThings = CREATION_ORDER.flatMap((kind) => {
    return match(kind, base, head).pairs.flatMap(({ before, after }) => {
      // Something new has no guard to lose, but it can arrive with a permission that reaches what exists already.
      const earlier = before ?? { ...after, spec: kind.diff?.withoutPermissions?.(after.spec) ?? after.spec };
      const weakened = kind.diff?.weakened?.(changeOf(earlier, after)) ?? [];
      return weakened.map((guard): Effect => ({ ...nameOf(kind, after), ...warning(guard) }));
    });
  });
  if (!base) return ofThings;
  const ofPackage = [
    ...weakenedCommonGuards(base.intent, head.intent),
    ...CREATION_ORDER.flatMap(({ diff }) => diff?.weakenedInPackage?.(base.intent, head.intent) ?? []),
  ].map((guard): Effect => ({ subject: 'package', name: head.intent.name, ...warning(guard) }));
  return [...ofPackage, ...ofThings];
}

/** What leaves Git, what is added and what changes, for a diff that has no plan. */
export function offlineEffects(base: MaybePackage, head: MaybePackage): Effect[] {
  return CREATION_ORDER.flatMap((kind) => {
    const { pairs, leaving } = match(kind, base, head);
    const changes = pairs.flatMap(({ before, after }) => {
      const subject = nameOf(kind, after);
      const sentences = ['It is added to Git.', ...(kind.diff?.describeNew?.(after.spec) ?? [])];
      const added = { ...subject, ...summaryEffect('change', sentences.join(' ')) };
      if (!before) return [added];
      const changed = (kind.diff?.offlineEffects?.(changeOf(before, after)) ?? []).map((effect) => ({
        ...subject,
        ...effect,
      }));
      if (before.key === after.key) return changed;
      if (before.server === after.server) return [removal(kind, before), added];
      const lead = `Its address changes to ${after.server}. If that is another server, it leaves this one.`;
      return [removal(kind, before, lead), ...changed];
    });
    return [...leaving.map((gone) => removal(kind, gone)), ...changes];
  });
}

/** What stays behind when the whole `TemporalSync` goes, and no Job is left to look after it. */
export function leavingEffects(base: Package): Effect[] {
  return CREATION_ORDER.flatMap((kind) =>
    [...declaredIn(kind, base).values()].flatMap((declared): Effect[] => {
      const left = kind.diff?.leftBehind?.(declared.spec, base.intent);
      return left
        ? [{ ...nameOf(kind, declared), ...summaryEffect('change', left.message), ...left, level: 'warning' }]
        : [];
    }),
  );
}

/** Gives each thing at HEAD its earlier self: the one with its key, or else a namesake that moved. */
function match(kind: Kind, base: MaybePackage, head: MaybePackage) {
  const [earlier, later] = [declaredIn(kind, base), declaredIn(kind, head)];
  const leaving = new Set([...earlier.values()].filter(({ key }) => !later.has(key)));
  const pairs = [...later.values()].map((after) => {
    const before = earlier.get(after.key) ?? [...leaving].find(({ name }) => name === after.name);
    if (before) leaving.delete(before);
    return { before, after };
  });
  return { pairs, leaving: [...leaving] };
}

function declaredIn(kind: Kind, pkg: MaybePackage): Map<string, Declared> {
  if (!pkg) return new Map();
  const { intent } = pkg;
  return new Map(
    (intent[kind.name] ?? []).map((spec) => {
      const key = kind.key(spec, intent);
      return [key, { ...kind.report.declaration(spec, intent), key, spec, pkg }];
    }),
  );
}

function changeOf(before: Declared, after: Declared): SpecChange<AllTypes> {
  return {
    before: before.spec,
    after: after.spec,
    base: before.pkg.intent,
    head: after.pkg.intent,
    basePackage: before.pkg,
    headPackage: after.pkg,
  };
}

function nameOf({ type }: Kind, { name, server, temporalNamespace, temporalName }: Declaration) {
  return { subject: type, name, server, temporalNamespace, temporalName };
}

function warning({ risk, ...guard }: Weakening) {
  const message = `${guard.field} changes from ${guard.before} to ${guard.after}. ${risk}`;
  return { ...summaryEffect('change', message), level: 'warning' as const, guard };
}

function removal(kind: Kind, gone: Declared, lead = 'It leaves Git.'): Effect {
  return {
    ...nameOf(kind, gone),
    ...summaryEffect('change', `${lead} ${gone.removal}`),
    verdict: gone.removalDeletes ? 'delete' : 'keep',
    irreversible: gone.removalDeletes,
  };
}

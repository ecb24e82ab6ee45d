import type { Context } from '../../../core/context.js';
import type { KindPlanner } from '../../../core/kind.js';
import type { LedgerEdit } from '../../../core/ledger.js';
import type { NamespaceEntry } from '../entry.js';
import { NAMESPACE_REASONS } from '../reasons.js';
import type { NamespaceSummary } from '../summary.js';
import type { NamespaceIntent, OurNamespace } from '../types.js';
import { blockedItems, blockersIn, summariseBlockers } from './blockers.js';
import { type Decision, summarise } from './decision.js';
import { planDeclared } from './declared.js';
import { entryOf, keyOf, ownerMark } from './entry.js';
import { isBlank, isKnown } from './identity.js';
import { limitDeletes } from './limit.js';
import { lookUp } from './lookup.js';
import { missingNamespace } from './obstacle.js';
import { previewOperatorNamespace, previewRemoval } from './preview.js';
import { planRemoval } from './removal.js';

interface Subject {
  readonly origin: NamespaceSummary['origin'];
  readonly decision: Decision;
  /** Entries under other keys that are about this same namespace, and give way to it. */
  readonly replaces: readonly NamespaceEntry[];
}

export const planner: KindPlanner<'namespaces'> = {
  name: 'namespaces',
  dependsOn: [],
  isContainer: true,
  reasons: NAMESPACE_REASONS,
  key: (namespace, intent) => keyOf(entryOf(namespace, intent)),
  entryFromBase: (namespace, base) =>
    namespace.manager === 'temporal-gitops' && namespace.absentId !== undefined
      ? undefined
      : { ...entryOf(namespace, base), owner: ownerMark(namespace.backend, base.identity), assumed: namespace.manager },
  plan(context, { key: id, spec, entry }) {
    const subject = spec ? planInGit(context, spec) : entry && planOutOfGit(context, entry);
    if (!subject) return undefined;
    const { origin, decision, replaces } = subject;
    const edits: LedgerEdit[] = replaces.map((other) => ({ table: 'namespaces', key: keyOf(other) }));
    if (!decision.forget) edits.push({ table: 'namespaces', key: id, entry: decision.entry });
    else if (entry) edits.push({ table: 'namespaces', key: id, proof: decision.gone });
    edits.push(...(decision.edits ?? []));
    const summary = summarise(decision, origin);
    const blockers =
      summary.policy === 'retain' ? [] : (decision.blockers ?? blockersIn(context, decision.entry, decision.lookup));
    const blocked = origin === 'git' ? [] : blockedItems(decision.entry, blockers);
    return {
      type: 'namespace',
      id,
      items: [...decision.items, ...blocked],
      edits,
      deleteAt: decision.dueAt,
      summary: { ...summary, blockers: summariseBlockers(blockers) },
    };
  },
  limit: limitDeletes,
  obstacleTo: missingNamespace,
};

function isNamesake(a: NamespaceIntent | NamespaceEntry, b: NamespaceIntent | NamespaceEntry): boolean {
  return a.name === b.name && a.backend === b.backend;
}

/** The entries under other keys, such as those of an earlier address, that are about this same namespace. */
function replacedBy(context: Context, namespace: NamespaceIntent): NamespaceEntry[] {
  const { intent, ledger } = context;
  const inGit = intent.namespaces
    .filter(({ name }) => name === namespace.name)
    .map((one) => keyOf(entryOf(one, intent)));
  const namesakes = Object.values(ledger.namespaces).filter(
    (entry) => isNamesake(entry, namespace) && !inGit.includes(keyOf(entry)),
  );
  // We cannot always tell which server an operator uses. Forgetting a namesake at worst leaks it.
  if (namespace.manager !== 'temporal-gitops') return namesakes;
  const lookup = lookUp(context, entryOf(namespace, intent, ledger.namespaces[keyOf(entryOf(namespace, intent))]));
  return namesakes.filter((entry) =>
    entry.assumed
      ? entry.connection?.name === namespace.connection
      : lookup.state === 'live' && isKnown(entry, lookup.live),
  );
}

function planOutOfGit(context: Context, entry: NamespaceEntry): Subject | undefined {
  const isReplaced = context.intent.namespaces.some(
    (one) => isNamesake(one, entry) && replacedBy(context, one).includes(entry),
  );
  return isReplaced ? undefined : { origin: 'removed', decision: planRemoved(context, entry), replaces: [] };
}

function planInGit(context: Context, namespace: NamespaceIntent): Subject {
  const replaces = replacedBy(context, namespace);
  if (namespace.manager !== 'temporal-gitops')
    return { origin: 'git', decision: previewOperatorNamespace(context, namespace), replaces };
  const bare = entryOf(namespace, context.intent);
  const own = context.ledger.namespaces[keyOf(bare)];
  const lookup = lookUp(context, entryOf(namespace, context.intent, own));
  // One NOT_FOUND at a new address leaves a blank entry, which must not hide the entry that records the namespace.
  const knowsIt = own && lookup.state === 'live' && isKnown(own, lookup.live);
  const stored = (knowsIt ? [own, ...replaces] : [...replaces, own]).find((entry) => entry && !entry.assumed);
  const entry = entryOf(namespace, context.intent, stored);
  if (namespace.absentId === undefined && !context.teardown) {
    return { origin: 'git', decision: planDeclared(context, namespace, entry, lookup), replaces };
  }
  const origin = namespace.absentId === undefined ? 'removed' : 'absent';
  const isPreview = own?.assumed && namespace.absentId === undefined;
  const decision = isPreview ? previewRemoval(context, { ...own, ...bare }) : planLeaving(context, namespace, entry);
  return { origin, decision, replaces };
}

/** In Git still, but marked `absent` or being torn down. */
function planLeaving(context: Context, { absentId, takeOverFrom }: OurNamespace, entry: NamespaceEntry): Decision {
  const decision = planRemoval(context, { entry, absentId, takeOverFrom });
  const forget = decision.forget || isBlank(decision.entry);
  if (absentId === undefined) return { ...decision, forget };
  const summary = { policy: 'delete', ...decision.summary } as const;
  return { ...decision, forget, summary, entry: { ...decision.entry, absent: true } };
}

function planRemoved(context: Context, entry: NamespaceEntry): Decision {
  if (entry.assumed) return previewRemoval(context, entry);
  if (!entry.absent || entry.borrowedFrom !== undefined) return planRemoval(context, { entry });
  const message = `Namespace ${entry.name} is no longer marked absent, so it is left alone.`;
  return { entry, forget: true, summary: { policy: 'retain' }, items: [{ reason: 'namespace-retained', message }] };
}

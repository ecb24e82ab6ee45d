import type { Context } from '../../../core/context.js';
import type { LedgerEdit } from '../../../core/ledger.js';
import type { SubjectPlan } from '../../../core/plan.js';
import type { NamespaceEntry } from '../entry.js';
import type { NamespaceIntent, NamespaceSummary, OurNamespace } from '../types.js';
import { summarise } from './decision.js';
import { planDeclared } from './declared.js';
import { entryOf, keyOf } from './entry.js';
import { isKnown } from './identity.js';
import { lookUp } from './lookup.js';
import { previewOperators, previewRemoval } from './preview.js';
import { type Assessed, limitDeletes, planRemoval } from './removal.js';

export { assumedNamespaceEntries } from './entry.js';

interface Subject {
  readonly origin: NamespaceSummary['origin'];
  readonly decision: Assessed;
  /** Entries under other keys that are about this same namespace, and give way to it. */
  readonly replaces: readonly NamespaceEntry[];
}

/** One plan for each namespace in Git or in the ledger. */
export function planNamespaces(context: Context): SubjectPlan[] {
  const { intent, ledger } = context;
  const inGit = new Set(intent.namespaces.map((namespace) => keyOf(entryOf(namespace, intent))));
  const strays = Object.values(ledger.namespaces).filter((entry) => !inGit.has(keyOf(entry)));
  const present = intent.namespaces.map((namespace) => planInGit(context, namespace, strays));
  const replaced = new Set(present.flatMap(({ replaces }) => replaces));
  const removed = strays
    .filter((entry) => !replaced.has(entry))
    .map((entry): Subject => ({ origin: 'removed', decision: planStray(context, entry), replaces: [] }));
  const subjects = [...present, ...removed];
  const assessed = subjects.map(({ decision }) => decision);
  return subjects.map(({ origin, decision: unlimited, replaces }) => {
    const decision = limitDeletes(context, unlimited, assessed);
    const id = keyOf(decision.entry);
    const edits: LedgerEdit[] = replaces.map((entry) => ({ table: 'namespaces', key: keyOf(entry) }));
    if (!decision.forget) edits.push({ table: 'namespaces', key: id, entry: decision.entry });
    else if (Object.hasOwn(ledger.namespaces, id)) edits.push({ table: 'namespaces', key: id, proof: decision.gone });
    edits.push(...(decision.edits ?? []));
    return { type: 'namespace', id, items: decision.items, edits, summary: summarise(decision, origin) };
  });
}

function planInGit(context: Context, namespace: NamespaceIntent, strays: readonly NamespaceEntry[]): Subject {
  const namesakes = strays.filter(({ name, backend }) => name === namespace.name && backend === namespace.backend);
  // We cannot always tell which server an operator uses. Forgetting a namesake at worst leaks it.
  if (namespace.manager !== 'temporal-gitops') {
    return { origin: 'git', decision: previewOperators(context, namespace), replaces: namesakes };
  }
  const bare = entryOf(namespace, context.intent);
  const own = context.ledger.namespaces[keyOf(bare)];
  const lookup = lookUp(context, entryOf(namespace, context.intent, own));
  const replaces = namesakes.filter((entry) =>
    entry.assumed
      ? entry.connection?.name === namespace.connection
      : lookup.state === 'live' && isKnown(entry, lookup.live),
  );
  // One NOT_FOUND at a new address leaves an entry that knows nothing. It must not hide the one that knows the namespace.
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
function planLeaving(context: Context, { absentId, takeOverFrom }: OurNamespace, entry: NamespaceEntry): Assessed {
  const decision = planRemoval(context, { entry, absentId, takeOverFrom });
  const { identity, creation, operation } = decision.entry;
  const forget = decision.forget || (!identity && !creation && !operation);
  if (absentId === undefined) return { ...decision, forget };
  const summary = { policy: 'delete', ...decision.summary } as const;
  return { ...decision, forget, summary, entry: { ...decision.entry, absent: true } };
}

function planStray(context: Context, entry: NamespaceEntry): Assessed {
  if (entry.assumed) return previewRemoval(context, entry);
  if (!entry.absent || entry.borrowedFrom !== undefined) return planRemoval(context, { entry });
  const message = `Namespace ${entry.name} is no longer marked absent, so it is left alone.`;
  return { entry, forget: true, summary: { policy: 'retain' }, items: [{ reason: 'namespace-retained', message }] };
}

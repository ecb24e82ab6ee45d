import type { KindPlanner, Row } from '../../../core/kind.js';
import { editsOf, planOwned } from '../../owned/index.js';
import { decodeMarks } from '../../owned/marks.js';
import { summariseTerms } from '../../owned/summary.js';
import type { OwnedDecision } from '../../owned/types.js';
import type { NamespaceEntry } from '../entry.js';
import { ownerMark } from '../marks.js';
import { NAMESPACE_REASONS } from '../reasons.js';
import type { NamespaceSummary } from '../summary.js';
import type { Context, LedgerEdit, NamespaceTypes } from '../types.js';
import { blockedItems, blockersIn, summariseBlockers } from './blockers.js';
import { retentionCut } from './changes.js';
import { entryOf, isNamesake, keyOf } from './entry.js';
import { countWork, lookUp } from './lookup.js';
import { marks } from './marked.js';
import { missingNamespace } from './obstacle.js';
import { hedge, previewOperatorNamespace, previewOperatorRemoval } from './preview.js';
import { owned } from './rules.js';

type Decision = OwnedDecision<NamespaceTypes> & { readonly replaces: readonly string[] };

export const planner: KindPlanner<NamespaceTypes> = {
  name: 'namespaces',
  dependsOn: [],
  reasons: NAMESPACE_REASONS,
  marks,
  key: (namespace, intent) => keyOf(entryOf(namespace, intent)),
  entryFromBase(namespace, base) {
    const entry = {
      ...entryOf(namespace, base),
      owner: ownerMark(namespace.backend, base.identity),
      assumed: true,
    } as const;
    if (namespace.manager !== 'temporal-gitops') return { ...entry, operator: namespace.manager };
    return namespace.absentId === undefined ? entry : undefined;
  },
  plan(context, row) {
    const decision = decide(context, row);
    if (!decision) return undefined;
    const { entry } = decision;
    const lookup = lookUp(context, entry);
    const live = lookup.state === 'live' ? lookup.live : undefined;
    const work = live && countWork(context, entry, live);
    const spec = row.spec?.manager === 'temporal-gitops' ? row.spec : undefined;
    const origin =
      spec?.absentId !== undefined ? 'absent' : !row.spec || (spec && context.teardown) ? 'removed' : 'git';
    const terms = summariseTerms(origin === 'absent' ? { terms: { policy: 'delete' }, ...decision } : decision);
    const blockers =
      live && terms.policy !== 'retain' ? blockersIn(context, entry, live).filter(({ fate }) => fate !== 'idled') : [];
    const isFollowed = origin === 'git' && decision.isInPlace && !decision.isLeftAlone;
    const summary: NamespaceSummary = {
      name: entry.name,
      server: entry.server,
      backend: entry.backend,
      manager: entry.operator ?? 'temporal-gitops',
      origin,
      state: lookup.state === 'missing' ? 'Missing' : live?.state,
      id: live?.id,
      ...terms,
      owner: live && decodeMarks(live.marks).owner,
      borrowedFrom: entry.borrowedFrom,
      ...(work?.state === 'known' && work.value),
      retentionCut: isFollowed && spec && live ? retentionCut(spec, live) : undefined,
      blockers: summariseBlockers(blockers),
    };
    return {
      type: 'namespace',
      id: row.key,
      items: [...decision.items, ...(origin === 'git' ? [] : blockedItems(entry, blockers))],
      edits: [
        ...editsOf(owned, { key: row.key, entry: row.entry }, decision),
        ...(decision.isDeleted ? noteDeletion(context, entry) : []),
      ],
      summary,
    };
  },
  pass: {
    isContainer: true,
    // A server that is sent overlapping deletes says OK to all of them, and carries out one.
    writesInTurn: true,
  },
  neighbours: { obstacleTo: missingNamespace },
};

function decide(context: Context, { key, spec, entry }: Row<NamespaceTypes>): Decision | undefined {
  const { intent, ledger } = context;
  if (spec && spec.manager !== 'temporal-gitops') {
    // We cannot always tell which server an operator uses. Forgetting a namesake at worst leaks it.
    const inGit = intent.namespaces.map((one) => planner.key(one, intent));
    const namesakes = Object.entries(ledger.namespaces).filter(
      ([other, one]) => isNamesake(one, spec) && !inGit.includes(other),
    );
    return { ...previewOperatorNamespace(context, spec), replaces: namesakes.map(([other]) => other) };
  }
  if (!spec && entry) {
    const takes = (one: (typeof intent.namespaces)[number]) =>
      isNamesake(one, entry) && (entry.operator || one.manager !== 'temporal-gitops');
    if (intent.namespaces.some(takes)) return undefined;
    if (entry.operator) return { ...previewOperatorRemoval(context, entry), replaces: [] };
  }
  const plan = planOwned(owned, context, { key, spec, entry: entry?.operator ? undefined : entry });
  if (!plan) return undefined;
  if (plan.entry.assumed) return { ...plan, items: hedge(context, plan) };
  // Where Cloud hides what is missing, the finished operation is the only proof, and `absent` asks again every pass.
  if (plan.isDeleted && spec?.absentId !== undefined && lookUp(context, plan.entry).state === 'hidden')
    return { ...plan, forget: false };
  const isDone = plan.isInPlace && !plan.items.some(({ action, until }) => action ?? until);
  return isDone ? { ...plan, entry: { ...plan.entry, operation: undefined } } : plan;
}

/** Our own delete is proof for the workers that were in the namespace, whose server may never answer for them again. */
function noteDeletion(context: Context, { identity, backend, server }: NamespaceEntry): LedgerEdit[] {
  return context
    .leavers()
    .filter((one) => one.temporalNamespace === identity?.fullName && (backend === 'cloud' || one.server === server))
    .map(({ namespaceDeleted }) => namespaceDeleted);
}

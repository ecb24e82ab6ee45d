import { summaryEffect } from '../../core/effect.js';
import { ledgerKey } from '../../core/ledger.js';
import { listed } from '../../core/words.js';
import type { Comparison, Declaration, KindDiff, KindReport } from '../kind.js';
import { namespaceReason } from './reasons.js';
import type { NamespaceIntent } from './spec.js';
import { describeWork, type NamespaceSummary, summarySchema } from './summary.js';
import { type Effect, type Intent, type NamespaceTypes, serverOf } from './types.js';
import { weakened, weakenedLimits, withoutPermissions } from './weakened.js';

function namespaceTitle({ backend, server, manager, origin }: NamespaceSummary): string {
  const where = backend === 'cloud' ? 'in Temporal Cloud' : server ? `on ${server}` : 'self-hosted';
  const why = { git: '', absent: ', marked absent', removed: ', removed from Git' }[origin];
  return `${where}${manager === 'temporal-gitops' ? '' : `, managed by ${manager}`}${why}`;
}

function namespaceFacts(namespace: NamespaceSummary): string[] {
  const { state, acquired, borrowedFrom, policy, origin } = namespace;
  const how = borrowedFrom === undefined ? acquired : `borrowed from ${borrowedFrom}`;
  const facts = [state ?? 'state not read', how, `policy ${policy ?? 'not known without the ledger'}`];
  const line = facts.filter(Boolean).join(', ');
  if (state === undefined || state === 'Missing' || state === 'Deleted') return [line];
  // What a removal would destroy is a warning only once there is a removal.
  if (origin === 'git') return [line, `it has ${describeWork(namespace)}`];
  if (policy === 'retain' && origin !== 'absent') return [line, `removal leaves it, with ${describeWork(namespace)}`];
  const verb = policy === undefined && origin !== 'absent' ? 'may destroy' : 'destroys';
  return [line, `removal ${verb} every workflow history in it; it has ${describeWork(namespace)}`];
}

/** Once it has left Git, its items name them. */
function blockerFacts({ origin, blockers }: NamespaceSummary): string[] {
  if (origin !== 'git' || !blockers) return [];
  const named = blockers.map(({ type, name, ours }) => `${type} ${name}${ours ? '' : ' (not this package’s)'}`);
  return [`it can be deleted only after ${listed(named)}`];
}

/** Comparing two commits misses a cut when Git adopts the namespace, or when someone has raised its retention by hand. */
function retentionWarnings({ row, earlier }: Comparison<NamespaceTypes>): Effect[] {
  if (!row.retentionCut) return [];
  const { from, to } = row.retentionCut;
  const message = `Its retention falls from ${from} on the server to ${to}, so the histories of closed workflows are deleted sooner.`;
  return [{ ...summaryEffect(earlier?.retentionCut?.to === to ? 'due' : 'change', message), level: 'warning' }];
}

function effects(comparison: Comparison<NamespaceTypes>, ofItems: Effect[]): Effect[] {
  const withLoss = ofItems.map((effect) =>
    effect.irreversible && !namespaceReason(effect)?.statesLoss
      ? { ...effect, message: `${effect.message} It has ${describeWork(comparison.row)}.` }
      : effect,
  );
  return [...withLoss, ...retentionWarnings(comparison)];
}

function removalOf(namespace: NamespaceIntent): Pick<Declaration, 'removal' | 'removalDeletes'> {
  const stays = (removal: string) => ({ removal, removalDeletes: false });
  const goes = (how: string) => ({ removal: `${how}, with every workflow history in it.`, removalDeletes: true });
  const isOurs = namespace.manager === 'temporal-gitops';
  if (isOurs && namespace.absentId !== undefined) return stays('Nothing more happens, because it is marked absent.');
  if (namespace.policy === 'retain') return stays('It stays in Temporal, because its deletion policy is retain.');
  if (!isOurs) return goes(`The ${namespace.manager} deletes it`);
  const when = namespace.deleteRunningWorkflows ? ' even while workflows run' : '';
  return goes(`It is deleted${when}${namespace.policy ? '' : ' if this package created it'}`);
}

function declaration(namespace: NamespaceIntent, intent: Intent): Declaration {
  const { name } = namespace;
  return { name, server: serverOf(namespace, intent), temporalNamespace: name, ...removalOf(namespace) };
}

export const report: KindReport<NamespaceTypes> = {
  section: 'Every namespace, with removed ones.',
  schema: summarySchema,
  keyOf: ({ server, name }) => ledgerKey(server, name),
  nameOf: ({ name }) => name,
  placeOf: ({ name }) => ({ temporalNamespace: name }),
  describe: (namespace) => ({
    title: namespaceTitle(namespace),
    facts: [...namespaceFacts(namespace), ...blockerFacts(namespace)],
  }),
  declaration,
};

export const diff: KindDiff<NamespaceTypes> = {
  effects,
  weakened,
  withoutPermissions,
  weakenedInPackage: weakenedLimits,
};

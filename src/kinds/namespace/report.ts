import type { Effect } from '../../core/effect.js';
import { summaryEffect } from '../../core/effect.js';
import { ledgerKey } from '../../core/ledger.js';
import type { Comparison, KindReport } from '../kind.js';
import { namespaceReason } from './reasons.js';
import type { NamespaceSummary } from './summary.js';
import { summarySchema } from './summary.js';
import { describeWork } from './words.js';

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
  if (policy === 'retain' && origin !== 'absent') return [line, `removal leaves it, with ${describeWork(namespace)}`];
  const verb = policy === undefined && origin !== 'absent' ? 'may destroy' : 'destroys';
  return [line, `removal ${verb} every workflow history in it; it has ${describeWork(namespace)}`];
}

function effects({ row, earlier }: Comparison<'namespaces'>, ofItems: Effect[]): Effect[] {
  const withLoss = ofItems.map((effect) =>
    effect.irreversible && !namespaceReason(effect)?.statesLoss
      ? { ...effect, message: `${effect.message} It has ${describeWork(row)}.` }
      : effect,
  );
  const becomesDelete = row.origin === 'git' && row.policy === 'delete' && earlier && earlier.policy !== 'delete';
  const message = 'Its policy becomes delete: taking it out of Git will then delete it.';
  return becomesDelete ? [...withLoss, summaryEffect('change', message)] : withLoss;
}

export const report: KindReport<'namespaces'> = {
  section: 'Every namespace, with removed ones.',
  schema: summarySchema,
  keyOf: ({ server, name }) => ledgerKey(server, name),
  nameOf: ({ name }) => name,
  placeOf: ({ name }) => ({ temporalNamespace: name }),
  describe: (namespace) => ({ title: namespaceTitle(namespace), facts: namespaceFacts(namespace) }),
  effects,
};

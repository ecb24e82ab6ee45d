import * as z from 'zod';
import type { Effect } from '../../core/effect.js';
import { summaryEffect } from '../../core/effect.js';
import { ledgerKey } from '../../core/ledger.js';
import type { Shape } from '../../core/schema-fields.js';
import { countField, textField } from '../../core/schema-fields.js';
import type { Comparison, KindReport } from '../kind.js';
import { namespaceReason } from './reasons.js';
import type { NamespaceSummary } from './types.js';
import { describeWork } from './words.js';

const schema = () =>
  z.object({
    name: textField('Its name.'),
    server: textField('Empty for an operator’s namespace that no connection leads to.'),
    backend: z.enum(['self-hosted', 'cloud']).describe('Where it lives.'),
    manager: z.enum(['temporal-gitops', 'cloud-operator', 'temporal-operator']).describe('Who creates and deletes it.'),
    origin: z.enum(['git', 'absent', 'removed']).describe('In Git, in Git as `absent`, or removed from it.'),
    state: z
      .enum([
        ...(['Active', 'Activating', 'ActivationFailed', 'Updating', 'UpdateFailed', 'Deleting'] as const),
        ...(['DeleteFailed', 'Deleted', 'Deprecated', 'Suspended', 'Expired', 'Unknown', 'Missing'] as const),
      ])
      .optional()
      .describe('Unset if it was not read.'),
    id: textField('The UUID, or Cloud’s creation time.').optional(),
    owner: textField('The owner mark.').optional(),
    borrowedFrom: textField('The owner mark of the package that it is borrowed from.').optional(),
    acquired: z.enum(['created', 'adopted']).optional().describe('How it came into the ledger.'),
    policy: z.enum(['delete', 'retain']).optional().describe('What leaving Git does. Unset if the ledger would tell.'),
    runningWorkflows: countField('Unset if they were not counted.').optional(),
    schedules: countField('Unset if they were not counted.').optional(),
  });

// These stop compiling when the schema and the type drift apart.
type Parsed = z.infer<ReturnType<typeof schema>>;
({}) as Shape<NamespaceSummary> satisfies Shape<Parsed>;
({}) as Shape<Parsed> satisfies Shape<NamespaceSummary>;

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
  schema,
  keyOf: ({ server, name }) => ledgerKey(server, name),
  nameOf: ({ name }) => name,
  placeOf: ({ name }) => ({ temporalNamespace: name }),
  describe: (namespace) => ({ title: namespaceTitle(namespace), facts: namespaceFacts(namespace) }),
  effects,
};

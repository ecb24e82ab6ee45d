import { expect, test } from 'vitest';
import { DAY, MINUTE } from '../../../src/core/duration.js';
import { ownerMark } from '../../../src/kinds/namespace/marks.js';
import { ABSENT, CLOUD, NOW, plan, US, withMarks } from './planner.js';

const CREATED = '2026-01-01T00:00:00Z';
const MARK = ownerMark('cloud', US);
const git = [{ name: 'shop', backend: 'cloud', manager: 'temporal-gitops', deleteRunningWorkflows: true, spec: {} }];
const live = (fields = {}) =>
  withMarks({
    fullName: 'shop.a1b2c',
    id: CREATED,
    state: 'Active',
    owner: MARK,
    resourceVersion: '1',
    spec: { tags: { 'temporal-gitops.owner': MARK, 'temporal-gitops.policy': 'delete.created' } },
    searchAttributes: {},
    ...fields,
  });
const base = { name: 'shop', server: CLOUD, backend: 'cloud', deleteRunningWorkflows: true };
const ours = { ...base, identity: { id: CREATED, fullName: 'shop.a1b2c', acquired: 'created' }, activeAt: NOW - DAY };
const operation = (type: string) => ({ id: 'op', type: `${type}-cloud-namespace`, digest: '', storedAt: NOW });
const facts = (namespace, result = ABSENT) => ({ 'cloud-namespace': namespace, 'cloud-namespace-operation': result });

test('the owner mark is a stored format, and fits a tag', () => {
  expect(MARK).toBe('temporal-gitops.apps.shop-f282de59');
  expect(ownerMark('cloud', `Team/${'x'.repeat(80)}`)).toMatch(/^[a-z0-9._-]{63}$/);
});

test.each([
  ['Active', 'in-sync', 'delete'],
  ['Activating', 'settling', 'deleting'],
  ['Updating', 'settling', 'deleting'],
  ['Deleting', 'settling', 'deleting'],
  ['ActivationFailed', 'unusable', 'delete'],
  ['Suspended', 'unusable', 'delete'],
  ['Expired', 'unusable', 'delete'],
  ['UpdateFailed', 'degraded', 'delete'],
  ['DeleteFailed', 'degraded', 'delete'],
  ['Unknown', 'degraded', 'state-unknown'],
])('%s: in Git %s, out of it %s', (state, declared, removed) => {
  const given = { entries: [ours], facts: facts(live({ state })) };
  expect([plan({ ...given, git }).reasons, plan(given).reasons]).toEqual([[declared], [removed]]);
});

const ended = (after: number) => ({
  state: 'fulfilled',
  startedAt: Date.parse(CREATED) + after - 5000,
  finishedAt: Date.parse(CREATED) + after,
});

test.each([
  ['our operation made it', live(), ended(3000), 'created'],
  ['it names our operation', live({ operationId: 'op' }), ABSENT, 'created'],
  ['it is younger than our operation', live(), ended(-3000), 'adopted'],
  ['it is much older', live(), ended(DAY), 'adopted'],
  ['our operation is forgotten', live(), ABSENT, 'adopted'],
])('created or adopted: %s', (_, namespace, result, acquired) => {
  const { entries } = plan({
    git,
    entries: [{ ...base, operation: operation('create') }],
    facts: facts({ ...namespace, marks: {} }, result),
  });
  expect(entries).toMatchObject([{ identity: { acquired } }]);
});

test.each([
  ['running', { state: 'running' }, 'deleting', 1],
  ['fulfilled', { state: 'fulfilled' }, 'gone', 0],
  ['untraced', { state: 'untraced' }, 'removal-unreadable', 1],
  ['never sent', ABSENT, 'removal-unreadable', 1],
])('a hidden namespace whose delete is %s', (_, result, reason, left) => {
  const entries = [{ ...ours, operation: operation('delete') }];
  const planned = plan({ entries, facts: facts({ denied: 'no' }, result) });
  expect([planned.reasons, planned.entries.length]).toEqual([[reason], left]);
});

test('an unsent operation keeps its ID, and a failed one is tried again later under another', () => {
  const first = plan({ entries: [ours], facts: facts(live()) });
  expect(plan({ entries: first.entries, facts: facts(live()), now: NOW + 1000 }).actions).toEqual(first.actions);

  const failing = facts(live(), { state: 'failed', failure: 'no (REJECTED)' });
  const failed = plan({ entries: first.entries, facts: failing });
  expect(failed.reasons).toEqual(['delete-failed']);
  const [retry] = plan({ entries: failed.entries, facts: failing, now: NOW + MINUTE }).actions;
  expect(retry).toEqual({
    ...first.actions[0],
    operationId: expect.not.stringContaining(first.actions[0].operationId),
  });
});

test('a create that failed is reported, not repeated', () => {
  const given = { git, entries: [{ ...base, operation: operation('create') }] };
  const { reasons, actions } = plan({ ...given, facts: facts(ABSENT, { state: 'failed', failure: 'no (CANCELLED)' }) });
  expect([reasons, actions]).toEqual([['change-failed'], []]);
});

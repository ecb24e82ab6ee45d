import { expect, test } from 'vitest';
import { toPayload } from '../../../src/clients/temporal/payloads.js';
import { MINUTE } from '../../../src/core/duration.js';
import { known } from '../../../src/core/facts.js';
import { ledgerKey } from '../../../src/core/ledger.js';
import { itemHealth } from '../../../src/engine/plan/health.js';
import { plan as planAll } from '../../../src/engine/plan/index.js';
import { readDescription, withMarks } from '../../../src/kinds/nexus-endpoint/backend/description.js';
import { applyEdits, EMPTY_LEDGER } from '../../../src/stored/ledger.js';
import { ABSENT, CLOUD, FAILED, intentOf, withMarks as marked, NOW, SERVER, US } from '../namespace/planner.js';

const place = { name: 'billing', connection: 'default', temporalNamespace: 'shop' };
const declared = { ...place, taskQueue: 'orders' };
const created = { ...place, server: SERVER, owner: US, identity: { id: 'first', acquired: 'created' } };
const target = { namespace: 'shop', taskQueue: 'orders' };
const live = (fields = {}) =>
  known(
    marked({
      id: 'first',
      name: 'billing',
      version: '1',
      owner: US,
      target,
      description: '',
      allowedCallers: [],
      ...fields,
    }),
  );

function plan({ git = [], entries = [], endpoint, facts = {}, now = NOW, ...options }) {
  const nexusEndpoints = Object.fromEntries(entries.map((one) => [ledgerKey(one.server, '', one.name), one]));
  const ledger = { ...EMPTY_LEDGER, nexusEndpoints };
  const get = (key: string) => ({ 'nexus-endpoint': endpoint, ...facts })[JSON.parse(key).type] ?? known({});
  const { subjects } = planAll(intentOf({ nexusEndpoints: git }), { get }, ledger, now, {
    only: 'nexusEndpoints',
    ...options,
  });
  const items = subjects.flatMap((subject) => subject.items);
  const edited = applyEdits(
    ledger,
    subjects.flatMap(({ edits }) => edits),
  );
  return {
    items,
    reasons: items.map(({ reason }) => reason.replace('nexus-endpoint-', '')),
    entries: Object.values(edited.nexusEndpoints ?? {}),
  };
}

test.for([
  ['*/old/*', 'temporal-gitops/old/shop', 'adopt'],
  ['*/old/*', 'temporal-gitops/other/shop', 'taken'],
  ['*/old/*', undefined, 'taken'],
  ['*', undefined, 'adopt'],
])('with take-over-from %s, an endpoint of %s to another namespace is: %s', ([takeOverFrom, owner, reason]) => {
  const endpoint = live({ owner, target: { ...target, namespace: 'elsewhere' } });
  expect(plan({ git: [{ ...declared, takeOverFrom }], endpoint }).reasons[0]).toBe(reason);
});

test('a teardown deletes what we created, however many, and leaves the rest', () => {
  const tornDown = (entries: object[], endpoint = live()) =>
    plan({ git: [{ ...declared, takeOverFrom: '*' }], entries, endpoint, teardown: true }).reasons;
  expect(tornDown([created, { ...created, name: 'second' }])).toEqual(['delete', 'delete']);
  expect(tornDown([{ ...created, identity: { id: 'first', acquired: 'adopted' } }])).toEqual(['return', 'retained']);
  expect(tornDown([created], live({ owner: 'other' }))).toEqual(['not-ours']);
  expect(tornDown([])).toEqual(['not-ours']);
});

test('one whose description cannot hold a mark is not deleted, because another package may have adopted it too', () => {
  const endpoint = live({ owner: undefined, description: undefined });
  const { entries } = plan({ git: [{ ...declared, policy: 'delete' }], endpoint });
  expect(plan({ entries, endpoint }).reasons).toEqual(['not-ours']);
});

test('it is not created until the server’s caches know its new namespace', () => {
  const shop = { name: 'shop', backend: 'self-hosted', manager: 'temporal-gitops', connection: 'default', spec: {} };
  const namespaces = { [ledgerKey(SERVER, 'shop')]: { name: 'shop', backend: 'self-hosted', activeAt: NOW } };
  const intent = intentOf({ namespaces: [shop], nexusEndpoints: [declared] });
  const get = (key: string) => (JSON.parse(key).type === 'nexus-endpoint' ? ABSENT : known({}));
  const reasonAt = (now: number) =>
    planAll(intent, { get }, { ...EMPTY_LEDGER, namespaces }, now, { only: 'nexusEndpoints' }).subjects[0].items[0]
      .reason;
  expect([NOW, NOW + MINUTE].map(reasonAt)).toEqual(['nexus-endpoint-settling', 'nexus-endpoint-create']);
});

test('while a new target waits, the other changes are made', () => {
  const git = [{ ...declared, taskQueue: 'refunds', description: 'Refunds.', temporalNamespace: 'next' }];
  const { items } = plan({ git, entries: [created], endpoint: live(), facts: { namespace: ABSENT } });
  expect(items[0]).toMatchObject({
    message: 'Makes those changes to Nexus endpoint billing that need not wait.',
    action: { change: { target: undefined, description: 'Refunds.' } },
  });
});

test('an update that fails in Cloud is reported, and is sent again after a minute under a new ID', () => {
  const git = [{ ...declared, cloud: true, taskQueue: 'refunds' }];
  const sent = plan({ git, entries: [{ ...created, server: CLOUD, cloud: true }], endpoint: live() });
  const facts = { 'nexus-endpoint-operation': known({ state: 'failed', failure: 'no capacity' }) };
  const failed = plan({ git, entries: sent.entries, endpoint: live(), facts });
  expect(failed.items).toEqual([{ reason: 'nexus-endpoint-failed', message: expect.stringContaining('no capacity') }]);
  const again = plan({ git, entries: failed.entries, endpoint: live(), facts, now: NOW + MINUTE });
  expect(again.reasons).toEqual(['update']);
  expect(again.items[0].action.operationId).not.toBe(sent.items[0].action.operationId);
});

test.for([
  ['is broken', { trouble: 'broken' }, 'failed', true],
  ['looks sound in a read that trails', {}, 'failed', true],
  ['is being changed', { trouble: 'changing' }, 'settling', false],
  ['is another package’s', { owner: 'other', borrowers: US }, 'borrowed', false],
] as const)('after a create failed in Cloud, an endpoint that %s', ([, fields, reason, isFailureShown]) => {
  const git = [{ ...declared, cloud: true }];
  const { entries } = plan({ git, endpoint: ABSENT });
  const facts = { 'nexus-endpoint-operation': known({ state: 'failed', failure: 'no capacity' }) };
  const { items, reasons } = plan({ git, entries, endpoint: live(fields), facts });
  expect(reasons).toEqual([reason]);
  expect(items[0].message.includes('no capacity')).toBe(isFailureShown);
});

test.for([
  ['Healthy', live()],
  ['Progressing', ABSENT],
  ['Degraded', FAILED],
  ['Degraded', live({ owner: 'other', target: undefined })],
])('it makes the package %s (%#)', ([health, endpoint]) => {
  expect(plan({ git: [declared], endpoint }).items.map((item) => itemHealth(item, false))).toEqual([health]);
});

test('a description reads back as it was written, and text that someone adds after the mark stays apart', () => {
  for (const text of ['', 'Orders.', 'Orders.\n', 'Orders.\n\n\n'])
    expect(readDescription(withMarks(text, { owner: US }))).toEqual({ description: text, marks: { owner: US } });
  const edited = toPayload('Orders.\n\n<!-- temporal-gitops.dev owner=us -->\n\nAsk first.');
  expect(readDescription(edited)).toEqual({ description: 'Orders.\n\nAsk first.', marks: { owner: 'us' } });
});

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { readHistory } from '../../src/clients/kubernetes/history.js';
import { readStatus } from '../../src/clients/kubernetes/status.js';
import { standingTeardown } from '../../src/core/ledger.js';
import { decodeIntent, decodeLedger, EMPTY_LEDGER, plan, readKey } from '../../src/index.js';
import { formatReport } from '../../src/report/index.js';
import { reportSchema } from '../../src/report/schema.js';
import { encodeIntent } from '../../src/stored/intent.js';
import { encodeLedger } from '../../src/stored/ledger.js';
import { root } from '../support/paths.js';

const fixture = (name: string, format = 1) => readFileSync(join(root, 'testdata', `format-${format}`, name), 'utf8');
const newer = (name: string) => JSON.stringify({ ...JSON.parse(fixture(name)), format: 4 });
const intent = decodeIntent(fixture('intent.json'), 'intent.json');

/** What an earlier release stored, as this one stores it. */
function upgradedIntent(text: string) {
  const { requires: _, ...stored } = JSON.parse(text);
  return { ...stored, format: 3, sweepInterval: 300_000 };
}
const upgradedLedger = (text: string) => ({ ...EMPTY_LEDGER, ...JSON.parse(text), format: 3 });

/** As `status` reads it from its ConfigMap. */
async function openReport(text: string) {
  const status = { metadata: { name: 'status' }, binaryData: { 'report.json.gz': gzipSync(text).toString('base64') } };
  return (await readStatus({ get: async (path) => (path.endsWith('status') ? status : undefined) }, intent)).report;
}

describe('format 1', () => {
  test('the intent opens whole', () => {
    expect(JSON.parse(encodeIntent(intent))).toEqual(upgradedIntent(fixture('intent.json')));
    const worker = (key: string) => intent.workers.find((each) => each.key === key);
    expect(worker('orders').routing.rollback).toMatchObject({ strategy: 'Progressive', maxVersionAge: 7_200_000 });
    expect(worker('search').pods).toMatchObject({ migrate: true, deployments: [{ source: 'search-indexer' }] });
    expect(worker('audit').resource).toMatchObject({ kind: 'WorkerDeployment', buildPrefix: 'v7-' });
  });

  test.for(['ledger.json', 'ledger-teardown.json'])('%s opens whole', (name) => {
    expect(JSON.parse(encodeLedger(decodeLedger(fixture(name), name)))).toEqual(upgradedLedger(fixture(name)));
  });

  test('a teardown is still one, for its own installation alone', () => {
    const ledger = decodeLedger(fixture('ledger-teardown.json'), 'ledger.json');
    expect(standingTeardown(ledger, ledger.teardown.installation)).toBeDefined();
    expect(standingTeardown(ledger, 'another')).toBeUndefined();
  });

  test('the planner finds each ledger entry under its key, and what left Git', () => {
    const ledger = decodeLedger(fixture('ledger.json'), 'ledger.json');
    const observed = new Map();
    const decide = () =>
      plan(intent, observed, ledger, Date.parse(JSON.parse(fixture('report.json')).time), { cluster: true });
    const unread = () => decide().reads.filter((read) => !observed.has(readKey(read)));
    while (unread().length > 0) for (const read of unread()) observed.set(readKey(read), { state: 'absent' });

    const { subjects } = decide();
    const origins = subjects
      .filter(({ type }) => type === 'worker')
      .map(({ summary }) => [summary.key, summary.origin]);
    expect(Object.fromEntries(origins)).toMatchObject({ orders: 'git', search: 'git', billing: 'git', old: 'removed' });
    expect(subjects.map(({ summary }) => summary.name)).toContain('scratch');
    expect(subjects.map(({ id }) => id)).toEqual(expect.arrayContaining(Object.keys(ledger.workers)));
  });

  test('the history opens whole', async () => {
    const live = {
      metadata: {},
      binaryData: { 'history.json.gz': gzipSync(fixture('history.json')).toString('base64') },
    };
    expect(await readHistory({ get: async () => live }, intent)).toEqual(JSON.parse(fixture('history.json')).entries);
  });

  test('the report opens whole, fits the schema, and prints', async () => {
    const report = await openReport(fixture('report.json'));
    const addedSince = { health: report.health, nexusEndpoints: [], schedules: [] };
    expect(reportSchema.parse(report)).toEqual({ ...JSON.parse(fixture('report.json')), ...addedSince });
    expect(JSON.parse(formatReport(report, 'json', { colour: false }))).toEqual(report);
    for (const format of ['text', 'markdown']) {
      const printed = formatReport(report, format, { colour: false });
      for (const word of ['orders', 'billing', 'preview', 'rejected']) expect(printed).toContain(word);
    }
  });
});

describe('format 2', () => {
  test.for(['intent.json', 'intent-rollouts.json', 'intent-moves.json', 'intent-schedules.json'])(
    '%s opens whole',
    (name) => {
      const text = fixture(name, 2);
      expect(JSON.parse(encodeIntent(decodeIntent(text, name)))).toEqual(upgradedIntent(text));
    },
  );

  test.for(['ledger.json', 'ledger-rollouts.json', 'ledger-moves.json', 'ledger-schedules.json'])(
    '%s opens whole',
    (name) => {
      const text = fixture(name, 2);
      expect(JSON.parse(encodeLedger(decodeLedger(text, name)))).toEqual(upgradedLedger(text));
    },
  );

  test('the planner finds each Schedule and endpoint under its key', () => {
    const both = decodeIntent(fixture('intent-schedules.json', 2), 'intent-schedules.json');
    const ledger = decodeLedger(fixture('ledger-schedules.json', 2), 'ledger-schedules.json');
    const { subjects } = plan(both, new Map(), ledger, Date.UTC(2030, 0, 1));
    const keys = Object.keys({ ...ledger.schedules, ...ledger.nexusEndpoints });
    expect(subjects.map(({ id }) => id).sort()).toEqual(keys.sort());
  });
});

describe('a newer format', () => {
  test('is refused, and the upgrade is named', async () => {
    const refusal = /has format 4, and this release reads only up to \d.*Upgrade temporal-gitops.*spec\.image/s;
    expect(() => decodeIntent(newer('intent.json'), 'intent.json')).toThrow(refusal);
    expect(() => decodeLedger(newer('ledger.json'), 'ledger.json')).toThrow(refusal);
    await expect(openReport(newer('report.json'))).rejects.toThrow(refusal);
  });
});

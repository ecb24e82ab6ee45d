import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { readHistory } from '../../src/clients/kubernetes/history.js';
import { readStatus } from '../../src/clients/kubernetes/status.js';
import { isTearingDown } from '../../src/core/ledger.js';
import { decodeIntent, decodeLedger, plan, readKey } from '../../src/index.js';
import { formatReport } from '../../src/report/index.js';
import { reportSchema } from '../../src/report/schema.js';
import { encodeIntent } from '../../src/stored/intent.js';
import { applyEdits, encodeLedger } from '../../src/stored/ledger.js';
import { root } from '../support/paths.js';

const fixture = (name: string, format = 1) => readFileSync(join(root, 'testdata', `format-${format}`, name), 'utf8');
const newer = (name: string) => JSON.stringify({ ...JSON.parse(fixture(name)), format: 3 });
const intent = decodeIntent(fixture('intent.json'), 'intent.json');

/** As `status` reads it from its ConfigMap. */
async function openReport(text: string) {
  const status = { metadata: { name: 'status' }, binaryData: { 'report.json.gz': gzipSync(text).toString('base64') } };
  return (await readStatus({ get: async (path) => (path.endsWith('status') ? status : undefined) }, intent)).report;
}

describe('format 1', () => {
  test('the intent opens whole', () => {
    expect(JSON.parse(encodeIntent(intent))).toEqual(JSON.parse(fixture('intent.json')));
    const worker = (key: string) => intent.workers.find((each) => each.key === key);
    expect(worker('orders').routing.rollback).toMatchObject({ strategy: 'Progressive', maxVersionAge: 7_200_000 });
    expect(worker('search').pods).toMatchObject({ migrate: true, deployments: [{ source: 'search-indexer' }] });
    expect(worker('audit').resource).toMatchObject({ kind: 'WorkerDeployment', buildPrefix: 'v7-' });
  });

  test.for(['ledger.json', 'ledger-teardown.json'])('%s opens whole', (name) => {
    expect(decodeLedger(fixture(name), name)).toEqual(JSON.parse(fixture(name)));
  });

  test('a teardown is still one, for its own installation alone', () => {
    const ledger = decodeLedger(fixture('ledger-teardown.json'), 'ledger.json');
    expect(isTearingDown(ledger, ledger.teardown.installation)).toBe(true);
    expect(isTearingDown(ledger, 'another')).toBe(false);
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
      expect(JSON.parse(encodeIntent(decodeIntent(text, name)))).toEqual(JSON.parse(text));
    },
  );

  test.for(['ledger-rollouts.json', 'ledger-moves.json', 'ledger-schedules.json'])(
    '%s opens whole, and stops a reader of format 1',
    (name) => {
      const stored = JSON.parse(fixture(name, 2));
      expect(JSON.parse(encodeLedger(decodeLedger(fixture(name, 2), name)))).toEqual({ ...stored, format: 2 });
    },
  );

  test('Schedules and Nexus endpoints are each required of a reader, and only while Git has some', () => {
    const both = decodeIntent(fixture('intent-schedules.json', 2), 'intent-schedules.json');
    const without = (fields: object) => JSON.parse(encodeIntent({ ...both, ...fields }));
    expect(without({ schedules: undefined }).requires).toEqual(['nexus-endpoints']);
    expect(without({ nexusEndpoints: undefined }).requires).toEqual(['schedules']);
    expect(without({ schedules: undefined, nexusEndpoints: undefined }).format).toBe(1);
  });

  test('the planner finds each Schedule and endpoint under its key, and either alone makes a ledger format 2', () => {
    const both = decodeIntent(fixture('intent-schedules.json', 2), 'intent-schedules.json');
    const ledger = decodeLedger(fixture('ledger-schedules.json', 2), 'ledger-schedules.json');
    const { subjects } = plan(both, new Map(), ledger, Date.UTC(2030, 0, 1));
    const keys = Object.keys({ ...ledger.schedules, ...ledger.nexusEndpoints });
    expect(subjects.map(({ id }) => id).sort()).toEqual(keys.sort());
    const formatWith = (tables: object) => JSON.parse(encodeLedger({ ...ledger, ...tables })).format;
    const emptied = [{ schedules: {} }, { nexusEndpoints: {} }, { schedules: {}, nexusEndpoints: {} }];
    expect(emptied.map(formatWith)).toEqual([2, 2, 1]);
  });

  test('an intent with no moves and no suspensions is format 1', () => {
    const moving = decodeIntent(fixture('intent-moves.json', 2), 'intent-moves.json');
    const formatWithout = (...fields: string[]) => {
      const none = Object.fromEntries(fields.map((field) => [field, undefined]));
      return JSON.parse(encodeIntent({ ...moving, workers: moving.workers.map((one) => ({ ...one, ...none })) }))
        .format;
    };
    expect([formatWithout('moves'), formatWithout('suspend'), formatWithout('moves', 'suspend')]).toEqual([2, 2, 1]);
  });

  test('the ledger opens whole, and is format 1 again once its guards have gone', () => {
    const ledger = decodeLedger(fixture('ledger.json', 2), 'ledger.json');
    expect(JSON.parse(encodeLedger(ledger))).toEqual(JSON.parse(fixture('ledger.json', 2)));
    const formatWithOnly = (table: string, name: string) => {
      const entries = Object.entries(ledger[table]).filter(([key]) => key.includes(`|${name}`));
      return JSON.parse(encodeLedger({ ...ledger, workers: {}, namespaces: {}, [table]: Object.fromEntries(entries) }))
        .format;
    };
    expect(['shop/orders', 'shop/quiet', 'shop/missing'].map((name) => formatWithOnly('workers', name))).toEqual([
      1, 2, 2,
    ]);
    expect(['borrowed', 'missing'].map((name) => formatWithOnly('namespaces', name))).toEqual([2, 2]);
  });

  test('an edit keeps the fields that this release does not know, and drops those that it does', () => {
    const stored = JSON.parse(fixture('ledger.json', 2));
    const [key, { routing: _, ...entry }] = structuredClone(Object.entries(stored.workers)[0]);
    Object.assign(stored.workers[key], { later: [1] }).sunset.later = 2;
    const edited = applyEdits(decodeLedger(JSON.stringify(stored), 'ledger.json'), [{ table: 'workers', key, entry }]);
    expect(edited.workers[key]).toEqual({ ...entry, later: [1], sunset: { ...entry.sunset, later: 2 } });
  });
});

describe('a newer format', () => {
  test('is refused, with what to do', async () => {
    expect(() => decodeIntent(newer('intent.json'), 'intent.json')).toThrow(
      /has format 3, and this release reads only up to 2/,
    );
    expect(() => decodeLedger(newer('ledger.json'), 'ledger.json')).toThrow(
      /has format 3.*Use the release that wrote it/,
    );
    await expect(openReport(newer('report.json'))).rejects.toThrow(/reads only format 1/);
  });
});

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { readHistory } from '../../src/clients/kubernetes/history.js';
import { configMapLedger } from '../../src/clients/kubernetes/ledger.js';
import { readOutbox } from '../../src/clients/kubernetes/outbox.js';
import { seriesIn } from '../../src/clients/kubernetes/series.js';
import { readStatus } from '../../src/clients/kubernetes/status.js';
import { standingTeardown } from '../../src/core/ledger.js';
import { decodeTenure } from '../../src/core/tenure.js';
import { checkOwner } from '../../src/engine/ledger-owner.js';
import { decodeIntent, decodeLedger, EMPTY_LEDGER, plan, readKey } from '../../src/index.js';
import { marksInData } from '../../src/kinds/namespace/marks.js';
import { readDescription } from '../../src/kinds/nexus-endpoint/backend/description.js';
import { decodeMarks, encodeMarks } from '../../src/kinds/owned/marks.js';
import { keptIn, marksOf } from '../../src/kinds/schedule/backend/marks.js';
import { decodeSchedule } from '../../src/kinds/schedule/backend/messages.js';
import { notesOf } from '../../src/kinds/worker/deployment/backend/describe-version.js';
import { noteKey } from '../../src/kinds/worker/deployment/note-schema.js';
import { formatReport } from '../../src/report/format.js';
import { reportSchema } from '../../src/report/schema.js';
import { encodeIntent } from '../../src/stored/intent.js';
import { encodeLedger } from '../../src/stored/ledger.js';
import { deployment, read, sync } from '../manifests/package/package.js';
import { root } from '../support/paths.js';

const fixture = (name: string, format = 1) => readFileSync(join(root, 'testdata', `format-${format}`, name), 'utf8');
const newer = (name: string) => JSON.stringify({ ...JSON.parse(fixture(name)), format: 4 });
const intent = decodeIntent(fixture('intent.json'), 'intent.json');

/** What an earlier release stored, as this one stores it. */
function upgradedIntent(text: string) {
  const withDefault = (key: string, value) => (key === 'analysis' ? { maxSlowdown: 3, ...value } : value);
  const { requires: _, ...stored } = JSON.parse(text, withDefault);
  return { ...stored, format: 3, sweepInterval: 300_000 };
}
/** Two fields only served to notice a second cluster, which a claim in Temporal now does. */
const withoutWatch = (key: string, value: unknown) =>
  ['routing', 'identitySharedAt'].includes(key) ? undefined : value;
const upgradedLedger = (text: string) => ({ ...EMPTY_LEDGER, ...JSON.parse(text, withoutWatch), format: 3 });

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

describe('format 3', () => {
  const stored = (name: string) => JSON.parse(fixture(name, 3));
  const payloadOf = ({ encoding, data }) => ({
    metadata: { encoding: Buffer.from(encoding) },
    data: Buffer.from(data),
  });
  const own = decodeIntent(fixture('intent.json', 3), 'intent.json');
  const ledger = decodeLedger(fixture('ledger.json', 3), 'ledger.json');
  const holder = { installation: ledger.installation, sweep: 600_000 };

  test.for([
    'intent.json',
    'intent-rollouts.json',
    'intent-notifications.json',
    'intent-tokens.json',
    'intent-projects.json',
  ])('%s opens whole', (name) => {
    expect(JSON.parse(encodeIntent(decodeIntent(fixture(name, 3), name)))).toEqual(stored(name));
  });

  test('the outbox opens whole', async () => {
    const binaryData = { 'outbox.json.gz': gzipSync(fixture('outbox.json', 3)).toString('base64') };
    expect(await readOutbox({ get: async () => ({ metadata: {}, binaryData }) }, own)).toEqual(stored('outbox.json'));
  });

  test('restored versions open whole, and a file that restore wrote still counts as unedited', () => {
    const text = fixture('intent-restored.json', 3);
    expect(JSON.parse(encodeIntent(decodeIntent(text, 'intent')))).toEqual(JSON.parse(text));
    expect(read([sync(), deployment(), fixture('worker-version.yaml', 3)]).restored).toMatchObject([
      { isEdited: false },
    ]);
  });

  test.for([
    'ledger.json',
    'ledger-rollouts.json',
    'ledger-newcomer.json',
    'ledger-sunset.json',
    'ledger-deployed.json',
  ])('%s opens whole', (name) => {
    expect(JSON.parse(encodeLedger(decodeLedger(fixture(name, 3), name)))).toEqual(stored(name));
  });

  test('the report of a bake and the series of its figures open whole', async () => {
    const report = await openReport(fixture('report-rollouts.json', 3));
    expect(reportSchema.parse(report)).toEqual({ ...stored('report-rollouts.json'), health: report.health });
    const packed = gzipSync(fixture('series.json', 3)).toString('base64');
    const series = seriesIn(own, { metadata: {}, binaryData: { 'series.json.gz': packed } });
    expect([series.length, series]).toEqual([2, stored('series.json').series]);
  });

  test('a ledger whose ConfigMap has single entries beside it opens whole', async () => {
    const live = stored('ledger-configmap.json');
    const { installation: _, ...opened } = await configMapLedger({ get: async () => live }, own).load();
    const whole = JSON.parse(live.data['ledger.json']);
    const key = '127.0.0.1:20515|shop|shop/held';
    const changed = { ...whole.workers[key], pinSearch: { epoch: whole.workers[key].epoch, hadLeft: false } };
    expect(whole.search.held).toHaveLength(1);
    expect(Object.keys(whole.nexusEndpoints)).toHaveLength(1);
    expect({ ...opened, format: 3 }).toEqual({
      ...whole,
      workers: { ...whole.workers, [key]: changed },
      nexusEndpoints: {},
    });
  });

  test('a damaged entry is named by its own key', async () => {
    const live = stored('ledger-configmap.json');
    live.data['entry-1.json'] = '{';
    await expect(configMapLedger({ get: async () => live }, own).load()).rejects.toThrow('key entry-1.json');
  });

  test('a mark that two environments contest says what each declares', () => {
    expect(decodeTenure('998080ebd2da.go.a1b2-417014e4df56.8c.tqxmt5.o.tqxmt6.d4e5')).toMatchObject({
      holder: { ...holder, declares: 'a1b2' },
      claim: { installation: '417014e4df56', stage: 'outsider', declares: 'd4e5' },
    });
  });

  test('the ledger knows its package under a new identity, and the planner finds each entry', () => {
    expect(() => checkOwner(ledger, { intent: { ...own, identity: 'new' }, file: 'ledger.json' })).not.toThrow();
    const keys = Object.keys({
      ...ledger.workers,
      ...ledger.namespaces,
      ...ledger.schedules,
      ...ledger.nexusEndpoints,
    });
    const { subjects } = plan(own, new Map(), ledger, Date.UTC(2030, 0, 1));
    expect(subjects.map(({ id }) => id).sort()).toEqual(keys.sort());
  });

  test('the marks of namespaces, a Schedule and an endpoint open whole', () => {
    const { namespaceData, scheduleExclusions, endpointDescription } = stored('marks.json');
    const spec = { excludeStructuredCalendar: scheduleExclusions };
    const endpoint = readDescription(payloadOf(endpointDescription));
    const ofNamespaces = ['shop', 'lent', 'leaving'].map((name) => marksInData(namespaceData[name]));
    const all = [...ofNamespaces, marksOf(spec, undefined).marks, endpoint.marks];
    const created = { policy: 'delete', acquired: 'created' };
    const claim = { sweep: 300_000, at: expect.any(Number), answeredAt: expect.any(Number) };
    expect(all.map(decodeMarks)).toMatchObject(
      [
        { terms: { policy: 'retain', acquired: 'adopted' } },
        { terms: created, borrowers: ['temporal-gitops/shop/preview'], tenure: { holder, claim } },
        { terms: created, leftAt: expect.any(Number) },
        { terms: created, creation: expect.any(String) },
        { terms: { ...created, policy: 'retain' } },
      ].map((marks) => ({ owner: own.identity, tenure: { holder }, ...marks })),
    );
    expect(all.map(decodeMarks).map(encodeMarks)).toEqual(all);
    expect([keptIn(spec), endpoint.description]).toEqual([[], 'Takes payments.']);
  });

  test('a Schedule’s excluded dates open whole, and are a person’s unless they are marked as Git’s', () => {
    const name = 'intent-exclusions.json';
    expect(JSON.parse(encodeIntent(decodeIntent(fixture(name, 3), name)))).toEqual(stored(name));
    const [mark, date] = stored('schedule-exclusions.json');
    const live = (...excludeStructuredCalendar) =>
      decodeSchedule({ schedule: { spec: { excludeStructuredCalendar } }, info: { createTime: { seconds: 1 } } });
    const { exclude } = stored(name).schedules[0];
    expect(live(mark, date)).toMatchObject({ settings: { exclude }, kept: [], irreplaceable: undefined });
    expect(live(date)).toMatchObject({
      settings: { exclude },
      kept: ['exclude'],
      irreplaceable: 'it has excluded times',
    });
  });

  const versions = { ...stored('version-metadata.json'), ...stored('version-metadata-rollouts.json') };
  test.for(Object.entries(versions))('the metadata of %s opens whole', ([, metadata]) => {
    const pairs = Object.entries(metadata);
    const entries = Object.fromEntries(pairs.map(([key, payload]) => [key, payloadOf(payload)]));
    const notes = notesOf({ workerDeploymentVersionInfo: { metadata: { entries } } });
    expect(notes.map((note) => [noteKey(note), note])).toEqual(pairs.map(([key, { data }]) => [key, JSON.parse(data)]));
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

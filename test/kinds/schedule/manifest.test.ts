import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE } from '../../../src/core/duration.js';
import { describeProblem } from '../../../src/core/problem.js';
import { toYaml } from '../../../src/manifests/krm/index.js';
import { readIntent } from '../../../src/manifests/package/read.js';
import { renderPackage } from '../../../src/manifests/package/render.js';
import { loadSource } from '../../../src/manifests/source/index.js';
import { errorsOf, object, read, sync } from '../../manifests/package/package.js';
import { cleanEnv, tempDir } from '../../support/cli.js';
import { missing } from '../../support/programs.js';

// The loader runs in this process, and looks for kustomize on its PATH.
Object.assign(process.env, cleanEnv());

const ours = (kind, name, spec) => object('temporal-gitops.dev/v1alpha1', kind, name, { spec });
const schedule = (spec, name = 'nightly') =>
  ours('TemporalSchedule', name, { workflow: { type: 'report', taskQueue: 'orders' }, ...spec });
const endpoint = (name, spec = {}) => ours('TemporalNexusEndpoint', name, { target: { taskQueue: 'orders' }, ...spec });

const errorsIn = (manifest) => errorsOf(() => read([sync(), manifest]));
const scheduleFrom = (spec) => read([sync(), schedule(spec)]).intent.schedules[0];
const warningsFor = (spec) => read([sync(), schedule(spec)]).warnings.map(describeProblem);

function expectOneError(manifest, field: string, words: string) {
  const errors = errorsIn(manifest);
  expect(errors).toHaveLength(1);
  for (const part of ['app.yaml', field, words]) expect(errors[0]).toContain(part);
}

describe('a Schedule’s times', () => {
  test.for([
    ['0 2 * *', 'five, six or seven fields'],
    ['60 2 * * *', 'has a minute'],
    ['0 24 * * *', 'hour that is not'],
    ['0 2 32 * *', 'has a day of month'],
    ['0 2 * 13 *', 'has a month'],
    ['0 2 * * someday', 'has a day of week'],
    ['*/0 2 * * *', 'has a minute'],
    ['0 0 30 2 *', 'would never fire'],
    ['0 0 31 4,6 *', 'would never fire'],
    ['@every 0s', 'not an interval'],
    ['@every 1500ms', 'not an interval'],
    ['@every 1h/1h', 'not an interval'],
    ['@every day', 'not an interval'],
    ['CRON_TZ=Mars/Olympus 0 2 * * *', 'not the name of a time zone'],
  ])('the expression "%s" is refused', ([cron, words]) => {
    expectOneError(schedule({ cron: [cron] }), 'spec.cron[0]', words);
  });

  test.for([
    [{}, 'spec.cron', 'would never fire'],
    [{ cron: [], intervals: [] }, 'spec.cron', 'would never fire'],
    [{ cron: ['0 2 * * *'], startAt: '2030-01-01T03:00:00Z', endAt: '2030-01-02T01:00:00Z' }, 'spec.endAt', 'no time'],
    [{ cron: ['0 2 * * * 2030'], startAt: '2031-01-01T00:00:00Z' }, 'spec.startAt', 'no time'],
  ])('%j never fires', ([spec, field, words]) => expectOneError(schedule(spec), field, words));

  test('a leap day is fine, and so are past times, because a render must not depend on the day', () => {
    expect(errorsIn(schedule({ cron: ['0 0 29 2 *'] }))).toEqual([]);
    expect(errorsIn(schedule({ cron: ['0 2 * * *'], endAt: '2020-01-01T00:00:00Z' }))).toEqual([]);
  });

  test('a day of the month with a day of the week gets a warning, and either alone does not', () => {
    expect(warningsFor({ cron: ['0 2 13 * *', '0 2 * * FRI', '0 2 13 * FRI'] })).toEqual([
      expect.stringMatching(/spec\.cron\[2\].*only when both match/s),
    ]);
  });

  test('six fields get a warning unless the last names a year, because the first may be meant as seconds', () => {
    const cron = ['0 2 * * * # a b', '0 0 2 * * *', '0 2 * * * 2090', '0 0 2 * * * *'];
    expect(warningsFor({ cron })).toEqual([expect.stringMatching(/spec\.cron\[1\].*minutes, not seconds/s)]);
  });

  test.for(['UTC', 'Europe/Berlin', 'Asia/Kolkata', 'America/Argentina/Buenos_Aires', 'Etc/GMT+5', 'CET'])(
    'the zone %s is kept as it is written',
    (timeZone) => expect(scheduleFrom({ cron: ['0 2 * * *'], timeZone }).timeZone).toBe(timeZone),
  );

  test.for(['Berlin', '+02:00', 'PST', 'ist'])('the zone %s is refused', (timeZone) => {
    expectOneError(schedule({ cron: ['0 2 * * *'], timeZone }), 'spec.timeZone', 'not the name of a time zone');
  });

  test.for(['CRON_TZ', 'TZ'])('%s= is the same as timeZone', (prefix) => {
    const plain = scheduleFrom({ cron: ['0 2 * * *'], timeZone: 'Asia/Tokyo' });
    expect(scheduleFrom({ cron: [`${prefix}=Asia/Tokyo 0 2 * * *`] })).toEqual(plain);
  });

  test.for([
    { cron: ['CRON_TZ=Asia/Tokyo 0 2 * * *'], timeZone: 'Europe/Berlin' },
    { cron: ['CRON_TZ=Asia/Tokyo 0 2 * * *', '0 3 * * *'] },
  ])('%j has two zones', (spec) => expectOneError(schedule(spec), 'spec.cron[0]', 'Name the zone once'));

  test('a zone whose name starts with that of another is not taken for it', () => {
    const cron = ['CRON_TZ=Etc/GMT+1 0 2 * * *', 'CRON_TZ=Etc/GMT+10 0 3 * * *'];
    expect(errorsIn(schedule({ cron })).join()).toContain('Name the zone once');
  });

  test('@every becomes an interval', () => {
    const { cron, intervals } = scheduleFrom({ cron: ['@every 90m', '@every 1h/5m'] });
    expect(cron).toBeUndefined();
    expect(intervals).toEqual([{ every: 90 * MINUTE }, { every: HOUR, offset: 5 * MINUTE }]);
  });
});

test('a retry policy with which the server would start no workflow is refused', () => {
  const retrying = (retry) => schedule({ cron: ['@daily'], workflow: { type: 'report', taskQueue: 'orders', retry } });
  for (const retry of [{ initialInterval: '1m', maximumInterval: '30s' }, { maximumInterval: '500ms' }])
    expectOneError(retrying(retry), 'spec.workflow.retry', 'no workflow could start');
  for (const retry of [{ initialInterval: '1m', maximumInterval: '1m' }, { initialInterval: '1h' }])
    expect(errorsIn(retrying(retry))).toEqual([]);
});

describe('a Nexus endpoint’s name', () => {
  test.for(['a', '1st', 'pay-', 'pay_ments', 'pay.ments', 'a'.repeat(201)])('%s is refused in either field', (name) => {
    expectOneError(endpoint(name), 'metadata.name', 'is not a Nexus endpoint’s name');
    expectOneError(endpoint('payments', { name }), 'spec.name', 'is not a Nexus endpoint’s name');
  });

  test.for(['ab', 'Pay-2', 'a'.repeat(200)])('%s in spec.name replaces metadata.name', (name) => {
    expect(read([sync(), endpoint('pay.ments', { name })]).intent.nexusEndpoints).toMatchObject([{ name }]);
  });
});

test('the temporal-operator’s TemporalSchedule passes through untouched, and ours is left out', () => {
  const theirs = object('temporal.io/v1beta1', 'TemporalSchedule', 'nightly', {
    spec: { namespaceRef: { name: 'shop' }, schedule: { spec: { crons: ['0 0 30 2 *'] } } },
  });
  expect(read([sync(), theirs]).intent.schedules).toBeUndefined();
  const both = read([sync(), theirs, schedule({ cron: ['0 2 * * *'] }), endpoint('payments')]);
  expect(both.intent.schedules).toMatchObject([{ name: 'nightly', cron: ['0 2 * * *'] }]);
  const rendered = renderPackage(both).filter(({ kind }) => kind.startsWith('Temporal'));
  expect(rendered.map(({ value }) => value)).toEqual([theirs]);
});

test.skipIf(missing('kustomize'))('a kustomize suffix renames both kinds and their namespace references', async () => {
  const manifests = [
    sync({ defaults: {} }),
    ours('TemporalNamespace', 'shop', {}),
    schedule({ cron: ['0 2 * * *'], temporalNamespace: 'shop' }),
    schedule({ cron: ['0 2 * * *'], temporalNamespace: 'shared', scheduleId: 'fixed' }, 'other'),
    endpoint('payments', { target: { temporalNamespace: 'shop', taskQueue: 'orders' } }),
  ];
  const cwd = tempDir({
    'base/kustomization.yaml': 'resources: [all.yaml]',
    'base/all.yaml': manifests.map((manifest) => toYaml(manifest)).join('---\n'),
    'preview/kustomization.yaml': 'resources: [../base]\nnameSuffix: -pr-7',
  });
  const { resources } = await loadSource('preview', { cwd });
  expect(readIntent(resources, {}).intent).toMatchObject({
    namespaces: [{ name: 'shop-pr-7' }],
    schedules: [
      { name: 'fixed', temporalNamespace: 'shared' },
      { name: 'nightly-pr-7', temporalNamespace: 'shop-pr-7' },
    ],
    nexusEndpoints: [{ name: 'payments-pr-7', temporalNamespace: 'shop-pr-7', taskQueue: 'orders' }],
  });
});

test('the annotation adopt is "true" or "false", and only a Schedule has it', () => {
  const annotated = (manifest, value: string) => ({
    ...manifest,
    metadata: { ...manifest.metadata, annotations: { 'temporal-gitops.dev/adopt': value } },
  });
  const nightly = schedule({ cron: ['@daily'] });
  const adoptOf = (value: string) => read([sync(), annotated(nightly, value)]).intent.schedules[0].adopt;
  expect(['true', 'false'].map(adoptOf)).toEqual([true, undefined]);
  expectOneError(annotated(nightly, 'yes'), 'adopt', 'neither "true" nor "false"');
  expectOneError(annotated(endpoint('billing'), 'true'), 'adopt', 'is not an annotation');
});

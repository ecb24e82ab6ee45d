import { describe, expect, test } from 'vitest';
import { describeProblem } from '../../../src/core/problem.js';
import { renderPackage } from '../../../src/manifests/package/render.js';
import { errorsOf, read } from './package.js';

const own = (kind: string, spec: string) =>
  `apiVersion: temporal-gitops.dev/v1alpha1\nkind: ${kind}\nmetadata: {name: shop, namespace: shop}\nspec:\n${spec.replace(/^/gm, '  ')}\n`;
const syncWith = (spec = '', defaults = '') =>
  own(
    'TemporalSync',
    `image: jobs:1\nconnections: {default: {hostPort: "127.0.0.1:1"}}\ndefaults: {temporalNamespace: shop, ${defaults}}\n${spec}`,
  );
const worker = (fields: string, defaults = '') => [
  syncWith(`workers:\n  orders:\n    external: true\n    buildId: v2\n${fields.replace(/^/gm, '    ')}`, defaults),
];
const stepped = (step: string, more = '', defaults = '') =>
  worker(`rollout:\n  strategy: Progressive\n  steps: [{${step}}]\n  ${more}`, defaults);
const schedule = (workflow: string, more = 'cron: ["0 4 * * *"]') => [
  syncWith(),
  own('TemporalSchedule', `${more}\nworkflow: {type: report, taskQueue: orders, ${workflow}}`),
];
const namespace = (spec: string) => [syncWith(), own('TemporalNamespace', spec)];
const STEP = 'rampPercentage: 10, pauseDuration: 5m';

test.for([
  [stepped('rampPercentage: 10%, pauseDuration: 5 minutes'), stepped(STEP)],
  [stepped('rampPercentage: "10", pauseDuration: 1w'), stepped('rampPercentage: 10, pauseDuration: 168h')],
  [stepped('rampPercentage: 10, approval: "True"'), stepped('rampPercentage: 10, pauseDuration: 0s, approval: true')],
  [
    stepped(STEP, 'analysis: {maxFailureIncrease: 2.5 %, inconclusive: Proceed, ignoreWorkflowTypes: Ping}'),
    stepped(STEP, 'analysis: {maxFailureIncrease: 2.5, inconclusive: proceed, ignoreWorkflowTypes: [Ping]}'),
  ],
  [worker('rollout: {strategy: progressive, steps: {rampPercentage: "10", pauseDuration: 5m}}'), stepped(STEP)],
  [worker('', 'deletionPolicy: Retain, sunset: {keep: "2"}'), worker('', 'deletionPolicy: retain, sunset: {keep: 2}')],
  [[syncWith('engine: Plain\njobs: {role: Minimal}')], [syncWith('engine: plain\njobs: {role: minimal}')]],
  [
    schedule('input: {region: eu}', 'cron: ["0 4 * * *"]\noverlap: BUFFER_ONE'),
    schedule('input: [{region: eu}]', 'cron: ["0 4 * * *"]\noverlap: BufferOne'),
  ],
  [
    namespace('retention: 30 days\nsearchAttributes: {Tags: keyword_list}'),
    namespace('retention: 720h\nsearchAttributes: {Tags: KeywordList}'),
  ],
])('another spelling renders as the usual one does: %#', ([typed, usual]) => {
  const rendered = (manifests) => renderPackage(read(manifests)).filter(({ kind }) => !kind.startsWith('Temporal'));
  expect(rendered(typed).map(({ value }) => value)).toEqual(rendered(usual).map(({ value }) => value));
});

test.for([
  [/pauseDuration: is missing/, stepped('rampPercentage: 10')],
  [/rampPercentage: is missing/, stepped('pauseDuration: 5m')],
  [/rampPercentage: is too large/, stepped('rampPercentage: 110%, pauseDuration: 5m')],
  [/suspend: has the wrong type/, worker('suspend: v0,v1')],
  [/input: has the wrong type/, schedule(`input: '{"region":"eu"}'`)],
  [
    /max: has the wrong type/,
    stepped(STEP, 'analysis: {metrics: [{name: a, prometheus: "http://a", query: a, max: 5%}]}'),
  ],
  [/hookTimeout: is not a duration/, [syncWith('engine: Plain\nhookTimeout: 1M')]],
])('what has two meanings, or none, is one error: %s', ([pattern, manifests]) => {
  expect(errorsOf(() => read(manifests))).toEqual([expect.stringMatching(pattern)]);
});

describe('what YAML reads otherwise than a person', () => {
  test.for([
    [/^app.yaml:\d+: .*input\[0\].country: .*reads as false. Put it in quotes/, schedule('input: [{country: NO}]')],
    [
      /calendars\[0\].minute: starts with 0, which YAML reads as octal/,
      schedule('', 'calendars: [{hour: 05, minute: 030}]'),
    ],
    [/input\[0\]: starts with 0 or \+/, schedule('input: [01234]')],
    [/memo.phone: starts with 0 or \+/, schedule('memo: {phone: +4930123}')],
    [/input\[0\].true: is what YAML makes of the key y\./, schedule('input: [{x: 1, y: 2}]')],
    [/data.false: is what YAML makes of the key off\./, namespace('data: {off: peak}')],
    [/gate.input.mode: .*reads as true/, worker('rollout: {gate: {workflowType: G, input: {<<: {mode: on}}}}')],
    [/input\[0\]: .*reads as false/, schedule('input: [*word]', 'cron: ["0 4 * * *"]\npaused: &word no')],
    [/rollout.analysis: is empty.* Write {}/, stepped(STEP, 'analysis:')],
  ])('is an error, but not in a past commit: %s', ([pattern, manifests]) => {
    expect(errorsOf(() => read(manifests))).toEqual([expect.stringMatching(pattern)]);
    expect(errorsOf(() => read(manifests, { isPast: true }))).toEqual([]);
  });

  test('passes in quotes, and in a field that is true or false', () => {
    const input = `input: ["NO", '01234', {"y": 2, 7: True}, 0, 0.5, -1, null]`;
    expect(read(schedule(input, 'cron: ["0 4 * * *"]\npaused: yes')).intent.schedules).toMatchObject([
      { paused: true, workflow: { input: ['NO', '01234', { y: 2, 7: true }, 0, 0.5, -1, null] } },
    ]);
  });

  test('a null analysis is named unless it turns off the one in defaults', () => {
    const warnings = (defaults) => read(stepped(STEP, 'analysis: null', defaults)).warnings.map(describeProblem);
    expect(warnings('')).toEqual([expect.stringMatching(/analysis: is null, so nothing judges/)]);
    expect(warnings('rollout: {analysis: {}}')).toEqual([]);
  });
});

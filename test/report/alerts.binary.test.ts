import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { DAY, HOUR, MINUTE } from '../../src/core/duration.js';
import { analysisSchema } from '../../src/kinds/worker/analysis/schema.js';
import { ago } from '../kinds/worker/plan/state.js';
import { run } from '../support/cli.js';
import { root } from '../support/paths.js';
import { missing } from '../support/programs.js';
import {
  expectPromtoolToPass,
  gives,
  KILLED,
  planned,
  RAMP,
  REJECTED,
  reported,
  rollout,
  scraped,
  settled,
} from './pushed.js';

const RULES = join(root, 'deploy/alerts.yaml');
const rules = parse(readFileSync(RULES, 'utf8')).groups[0].rules;

const baked = analysisSchema.parse({ minSamples: 20, maxFailureIncrease: 5, ignoreWorkflowTypes: [], bake: HOUR });
const probation = { kind: 'probation', previous: 'v1', previousSince: ago(DAY), attempt: 1, stage: 'baking' };
const setback = { kind: 'setback', attempt: 1, epoch: ago(DAY), cause: 'it was killed' };
const silent = { silent: { buildId: 'v2', epoch: ago(DAY), since: ago(MINUTE) } };
const BACKED_OUT = ['BuildRejected', 'Degraded'];

/** What happened, its report, and the alerts that fire once that has stood for some hours. */
const HARMLESS = [
  ['all is well', planned(settled()), []],
  ['a ramp', planned(rollout(RAMP)), []],
  ['a rejected build whose traffic is back', planned(rollout({ v2: REJECTED })), BACKED_OUT],
  ['a dead build whose traffic is back', planned(rollout({ v2: { polled: undefined, notes: [setback] } })), BACKED_OUT],
  ['a build that went back with its group', reported('worker', 'group-rejected'), BACKED_OUT],
  ['a build that never started', reported('worker', 'target-timeout'), ['Degraded']],
  ['a build that is only suspected', planned(rollout({ ...RAMP, v2: KILLED })), ['WaitingForPerson']],
  ['an approval', planned(rollout({ ...RAMP, step: { pauseDuration: 0, approval: true } })), ['WaitingForPerson']],
  ['an old build that still polls', reported('worker', 'pollers-overdue'), ['WaitingForPerson']],
  ['a refused delete', reported('namespace', 'namespace-too-many'), ['Degraded']],
  [
    'cleanup that fails',
    planned({
      ...settled(),
      facts: { pinned: { state: 'failed', error: 'down' } },
      versions: { ...settled().versions, v0: { status: 'Drained', createdAt: ago(9 * DAY), drainedAt: ago(8 * DAY) } },
    }),
    ['Failing'],
  ],
  [
    'a new Schedule whose worker is on its way',
    reported('schedule', 'schedule-unpolled', { health: 'Progressing' }),
    [],
  ],
  ['a near cap', planned(settled({ sunset: { maxVersions: 4, headroom: 1 } })), ['NearVersionCap']],
  ['dead sweeps', planned(settled(), { age: 2 * HOUR }), ['SweepsStopped']],
  ['dead sweeps in a ramp', planned(rollout(RAMP), { age: 2 * HOUR }), ['SweepsStopped', 'RampUnwatched']],
];

const HARMFUL = [
  ['a Current with no workers', planned(settled({ v2: KILLED })), ['CurrentNotPolled', 'Degraded']],
  ['stranded work', planned(settled({ v1: KILLED })), ['WorkHarmed', 'Degraded']],
  [
    'a rejected build that keeps its ramp',
    planned(rollout({ ...RAMP, v2: REJECTED })),
    ['BadBuildServing', ...BACKED_OUT],
  ],
  [
    'a dead build that keeps its ramp',
    planned(rollout({ ...RAMP, v2: KILLED, entry: silent })),
    ['BadBuildServing', 'WorkHarmed', ...BACKED_OUT],
  ],
  [
    'a rejected Current with no way back',
    planned(
      settled({
        policy: { analysis: baked },
        v1: { polled: undefined, pinned: 0 },
        v2: { notes: [probation, ...REJECTED.notes] },
      }),
    ),
    ['BadBuildServing', ...BACKED_OUT],
  ],
  [
    'a rejected build whose traffic is back on a dead Current',
    planned(rollout({ v1: KILLED, v2: REJECTED })),
    ['CurrentNotPolled', ...BACKED_OUT],
  ],
  [
    'both builds down in a ramp',
    planned(rollout({ ...RAMP, v1: { polled: undefined }, v2: KILLED })),
    ['WorkHarmed', 'Degraded', 'WaitingForPerson'],
  ],
  ['moved workflows that failed', reported('worker', 'move-failed'), ['WorkHarmed', 'Degraded']],
  ['moved workflows whose tasks fail', reported('worker', 'move-failing'), ['WorkHarmed']],
  ['a Schedule that is stuck', reported('schedule', 'schedule-stuck'), ['WorkHarmed', 'Degraded']],
  ['a Schedule with no worker', reported('schedule', 'schedule-unpolled'), ['WorkHarmed', 'Degraded']],
  ['a namespace that cannot be used', reported('namespace', 'namespace-unusable'), ['WorkHarmed', 'Degraded']],
];

const FIRING = 'count by (alertname) (ALERTS{alertstate="firing"})';
const PAGING = 'group(ALERTS{alertstate="firing", severity="critical"})';
const firing = (alerts) => Object.fromEntries(alerts.map((alert) => [`{alertname="TemporalGitops${alert}"}`, 1]));

describe.skipIf(missing('promtool'))('the alert rules', () => {
  test('pass promtool’s check', async () => {
    const { code, stdout, stderr } = await run('promtool', ['check', 'rules', RULES]);
    expect(code, stdout + stderr).toBe(0);
  });

  test.each([
    ['page nobody while no work is harmed', HARMLESS, {}],
    ['page for each state that harms work', HARMFUL, { '{}': 1 }],
  ])('%s', async (_, cases, pages) => {
    const tests = await Promise.all(
      cases.map(async ([name, report, alerts]) => ({
        name,
        ...(await scraped([report])),
        promql_expr_test: [gives(FIRING, firing(alerts)), gives(PAGING, pages)],
      })),
    );
    await expectPromtoolToPass({ rule_files: [RULES], evaluation_interval: '20m', tests });
  });

  test('page nobody for a package because another one’s work is harmed', async () => {
    const reports = [planned(rollout({ v2: REJECTED })), planned(settled({ v1: KILLED }), { name: 'mail' })];
    const paged = gives('count by (name) (ALERTS{severity="critical"})', { '{name="mail"}': 1 });
    const tests = [{ ...(await scraped(reports)), promql_expr_test: [paged] }];
    await expectPromtoolToPass({ rule_files: [RULES], evaluation_interval: '20m', tests });
  });

  test('leave time for a rejected build to be backed out, and for a sweep to start a pod', async () => {
    const reports = [planned(rollout({ ...RAMP, v2: REJECTED })), planned(settled({ v1: KILLED }), { name: 'mail' })];
    const pages = 'count by (alertname) (ALERTS{alertstate="firing", severity="critical"})';
    const looks = [
      gives(pages, {}, '1m'),
      gives(pages, firing(['BadBuildServing']), '9m'),
      gives(pages, firing(['BadBuildServing', 'WorkHarmed']), '10m'),
    ];
    const tests = [{ ...(await scraped(reports)), promql_expr_test: looks }];
    await expectPromtoolToPass({ rule_files: [RULES], evaluation_interval: '1m', tests });
  });

  test('are all covered by those cases', () => {
    const covered = [...HARMLESS, ...HARMFUL].flatMap(([, , alerts]) => alerts.map((one) => `TemporalGitops${one}`));
    expect(new Set(covered)).toEqual(new Set(rules.map(({ alert }) => alert)));
  });
});

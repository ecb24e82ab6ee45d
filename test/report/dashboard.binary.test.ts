import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { HOUR } from '../../src/core/duration.js';
import { known } from '../../src/core/facts.js';
import { analysisSchema } from '../../src/kinds/worker/analysis/schema.js';
import { figures, samples } from '../kinds/worker/plan/state.js';
import { root } from '../support/paths.js';
import { missing } from '../support/programs.js';
import { deleted } from './fixtures.js';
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

const { panels, templating } = JSON.parse(readFileSync(join(root, 'deploy/dashboard.json'), 'utf8'));

const fill = (query: string, name = 'shop') =>
  query.replaceAll('$namespace', 'apps').replaceAll('$package', name).replaceAll('$worker', '.*');
const queryOf = (title: string, name?: string, index = 0) =>
  fill(panels.find((panel) => panel.title === title).targets[index].expr, name);

/** A package that has something for every panel: an analysed ramp, and an old build whose workers are dead. */
function busy() {
  const analysis = analysisSchema.parse({ minSamples: 20, maxFailureIncrease: 5, ignoreWorkflowTypes: [] });
  const facts = { samples: known(samples({ started: { candidate: figures(200, 2), current: figures(600) } })) };
  const state = rollout({ ...RAMP, policy: { analysis }, facts });
  const v0 = { ...settled({ v1: KILLED }).versions.v1, lastCurrentAt: 1 };
  return planned(
    { ...state, versions: { ...state.versions, v0 } },
    { actions: [deleted, { ...deleted, verdict: 'change' }] },
  );
}

const FLEET = [
  busy(),
  planned(settled({ v1: { pinned: 0 } }), { name: 'well' }),
  planned(rollout({ v2: REJECTED }), { name: 'backed-out' }),
  planned(rollout({ ...RAMP, v2: REJECTED }), { name: 'bad' }),
  planned(rollout({ ...RAMP, step: { pauseDuration: 0, approval: true } }), { name: 'waiting' }),
  planned(settled({ sunset: { maxVersions: 4, headroom: 1 } }), { name: 'stale', age: 2 * HOUR }),
  reported('namespace', 'namespace-too-many', { name: 'refused' }),
  reported('worker', 'pollers-overdue', { name: 'overdue' }),
];

async function expectQueries(reports, queries) {
  await expectPromtoolToPass({ tests: [{ ...(await scraped(reports)), promql_expr_test: queries }] });
}

describe.skipIf(missing('promtool'))('the dashboard', () => {
  test('has only queries that give data, with the labels that their legends and columns name', async () => {
    const having = (expr: string, labels: string[]) =>
      labels.map((label) => gives(`group(group by (${label}) (${expr}) unless on (${label}) vector(1))`, { '{}': 1 }));
    const ofPanels = panels.flatMap(({ targets = [], transformations }) => {
      const columns = Object.keys(transformations?.at(-1).options.renameByName ?? {});
      return targets.flatMap(({ expr, legendFormat = '' }) => [
        gives(`group(${fill(expr)})`, { '{}': 1 }),
        ...having(fill(expr), [
          ...(legendFormat.match(/(?<={{)\w+/g) ?? []),
          ...columns.filter((one) => !one.startsWith('Value')),
        ]),
      ]);
    });
    const ofVariables = templating.list
      .filter(({ type }) => type === 'query')
      .flatMap(({ query }) => {
        const [, selector, label] = /^label_values\((.*), (\w+)\)$/.exec(query);
        return having(fill(selector), [label]);
      });
    expect([ofPanels.length > panels.length, ofVariables.length]).toEqual([true, 3]);
    await expectQueries(FLEET, [...ofPanels, ...ofVariables]);
  });

  test('lists what needs attention, each thing once and by its urgency', async () => {
    const row = (name: string, reason: string, object = '') =>
      `{namespace="apps", name="${name}", reason="${reason}"${object && `, object="${object}"`}}`;
    await expectQueries(FLEET, [
      gives(queryOf('What needs attention'), {
        [row('shop', 'stranded', 'orders')]: 2,
        [row('bad', 'A bad build still takes new work', 'orders')]: 2,
        [row('bad', 'rejected', 'orders')]: 1,
        [row('backed-out', 'rejected', 'orders')]: 1,
        [row('refused', 'Something that Git asks for has failed')]: 1,
        [row('stale', 'There is little room for more versions', 'orders')]: 1,
        [row('stale', 'The sweeps have stopped, so these figures are old')]: 1,
        [row('waiting', 'A person must approve, resume or release something')]: 0,
        [row('overdue', 'Something is overdue, such as old workers that nobody stops')]: 0,
      }),
      gives(queryOf('What needs attention here', 'well'), {}),
    ]);
  });

  test('gives the figures that the reports have', async () => {
    const shop = '{namespace="apps", name="shop"}';
    const counts = {
      Packages: 8,
      'With harmed work': 2,
      Degraded: 4,
      'Waiting for a person': 1,
      'Rolling out': 3,
      'Not reporting': 1,
      'Workflows on old builds': 12,
      'Old builds with stranded work': 1,
    };
    await expectQueries(FLEET, [
      ...Object.entries(counts).map(([title, count]) => gives(queryOf(title), { '{}': count })),
      gives(queryOf('Which build takes new work'), {
        '{worker="orders", build_id="v1"}': 75,
        '{worker="orders", build_id="v2"}': 25,
      }),
      gives(queryOf('Runs that fail during a rollout'), {
        '{worker="orders", build="candidate"}': 0.01,
        '{worker="orders", build="current"}': 0,
      }),
      gives(queryOf('Versions against the cap', 'shop', 0), { '{worker="orders"}': 3 }),
      gives(queryOf('Versions against the cap', 'shop', 1), { '{worker="orders"}': 100 }),
      gives(queryOf('Writes and failures'), { [shop]: 2 }),
      gives(queryOf('Health'), { [shop]: 3 }),
      gives(queryOf('Since the last sweep', 'stale'), { '{namespace="apps", name="stale"}': 7200 }),
    ]);
    const { mappings } = panels.find(({ title }) => title === 'Health').fieldConfig.defaults;
    expect(mappings[0].options[3].text).toBe('Degraded');
  });

  test('counts 0 where nothing is wrong, and nothing where no package reports', async () => {
    const titles = ['With harmed work', 'Not reporting', 'Workflows on old builds', 'Old builds with stranded work'];
    await expectQueries(
      [FLEET[1]],
      titles.map((title) => gives(queryOf(title, 'well'), { '{}': 0 })),
    );
    await expectQueries(
      [],
      titles.map((title) => gives(queryOf(title), {})),
    );
  });
});

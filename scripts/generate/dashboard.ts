// The Grafana dashboard. Each query drops the labels that a scrape adds, so a restart of the Pushgateway breaks no line.
import { HEALTH, type HealthStatus } from '../../src/core/reason.js';
import { REASONS } from '../../src/kinds/reasons.js';

const datasource = { type: 'prometheus', uid: '$datasource' };
const PACKAGE = 'namespace="$namespace", name="$package"';
const WORKER = `${PACKAGE}, worker=~"$worker"`;
/** As in deploy/alerts.yaml. */
const [STALE_SECONDS, LEAST_ROOM] = [4500, 3];

const metric = (name: string, ...matchers: string[]) => {
  const inside = matchers.filter(Boolean).join(', ');
  return `temporal_gitops_${name}${inside && `{${inside}}`}`;
};
const perPackage = (expr: string) => `max by (namespace, name) (${expr})`;
const age = (scope = '') => `time() - ${perPackage(metric('last_pass_timestamp_seconds', scope))}`;

/** The place of a package's status in `HEALTH`. */
const health = (scope = '') =>
  perPackage(HEALTH.map((status, rank) => `${metric('health', scope, `status="${status}"`)} * ${rank}`).join(' or '));

/** A series for each problem, whose value is its place in `URGENCIES`. */
function problems(scope = ''): string {
  const of = (name: string, ...matchers: string[]) => metric(name, scope, ...matchers);
  const ofWorker = (expr: string) => `label_replace(${expr}, "object", "$1", "worker", "(.*)")`;
  const named = (reason: string, expr: string) => `label_replace(${expr}, "reason", "${reason}", "", "")`;
  const [harmed, failing] = [`${of('work_harmed')} > 0`, `${of('worker_failures')} > 0`];
  const unexplained = (expr: string) => `(${expr}) unless on (namespace, name) (${harmed} or ${failing})`;
  const degraded = `${of('health', 'status="Degraded"')} == 1`;
  const byUrgency = [
    [
      named('A person must approve, resume or release something', `${of('health', 'status="Suspended"')} == 1`),
      named('Something is overdue, such as old workers that nobody stops', `${of('overdue')} > 0`),
    ],
    [
      ofWorker(failing),
      named('Something that Git asks for has failed', unexplained(`${degraded} or ${of('failures')} > 0`)),
      named('There is little room for more versions', ofWorker(`${of('headroom')} < ${LEAST_ROOM}`)),
      named('The sweeps have stopped, so these figures are old', `${age(scope)} > ${STALE_SECONDS}`),
    ],
    [harmed, named('A bad build still takes new work', ofWorker(`${of('bad_build_percentage')} > 0`))],
  ];
  // Of two rows that are alike, `or` keeps the first, which is the more urgent.
  return byUrgency
    .flatMap((all, urgency) => all.map((expr) => `group by (namespace, name, object, reason) (${expr}) * ${urgency}`))
    .toReversed()
    .join('\nor ');
}

const words = (entries: (readonly [string | number, object])[]) => [
  { type: 'value', options: Object.fromEntries(entries) },
];
const colored = (base: string, ...steps: [value: number, color: string][]) => ({
  color: { mode: 'thresholds' },
  thresholds: { mode: 'absolute', steps: [[null, base], ...steps].map(([value, color]) => ({ value, color })) },
});

const HEALTH_COLORS: Record<HealthStatus, string> = {
  Healthy: 'green',
  Suspended: 'purple',
  Progressing: 'blue',
  Degraded: 'orange',
};
const URGENCIES = [
  { text: 'Waits for a person', color: 'purple' },
  { text: 'Look soon', color: 'orange' },
  { text: 'Work is harmed', color: 'red' },
];
const HEALTH_MEANINGS =
  'Healthy: Temporal is as Git says. Progressing: a change is on its way. Suspended: it waits for a person. Degraded: something has failed, which may be only a build that was safely backed out.';

const asHealth = { mappings: words(HEALTH.map((text, rank) => [rank, { text, color: HEALTH_COLORS[text] }])) };
const asReason = {
  mappings: words(
    Object.entries(REASONS)
      .filter(([, { verdict, harmsWork }]) => verdict === 'fail' || harmsWork)
      .map(([code, { meaning }]) => [code, { text: `${code}: ${meaning.split('. ')[0]?.replaceAll('`', '')}` }]),
  ),
};
const asAge = { unit: 's', decimals: 0, ...colored('green', [STALE_SECONDS, 'orange']) };
const asCount = { unit: 'short', decimals: 0, min: 0 };
const asPercent = { unit: 'percent', min: 0, max: 100 };
const asRoom = { decimals: 0, ...colored('red', [1, 'orange'], [LEAST_ROOM, 'green']) };
const tinted = { 'custom.cellOptions': { type: 'color-text' } };
const toPackage = {
  links: [
    {
      title: 'Show this package below',
      url: `/d/temporal-gitops?\${datasource:queryparam}&var-namespace=\${__data.fields.Namespace}&var-package=\${__value.raw}&\${__url_time_range}`,
    },
  ],
};

const now = (expr: string, legendFormat?: string) => ({ expr, legendFormat, instant: true, range: false });
const overTime = (expr: string, legendFormat: string) => ({ expr, legendFormat, instant: false, range: true });

/** What a panel shows, apart from its words and its place. */
interface View {
  readonly type: string;
  readonly targets: readonly object[];
  readonly fieldConfig: { readonly defaults: object; readonly overrides?: readonly object[] };
  readonly options: object;
  readonly transformations?: readonly object[];
}

const reduceOptions = { calcs: ['lastNotNull'], values: false };

function stat(expr: string, defaults: object): View {
  const options = { reduceOptions, colorMode: 'value', graphMode: 'none', textMode: 'value' };
  return { type: 'stat', targets: [now(expr)], fieldConfig: { defaults }, options };
}

const tally = (expr: string, color: string) =>
  stat(`count(${expr}) or count(${health()}) * 0`, { ...asCount, ...colored('text', [1, color]) });

function graph(targets: object[], defaults: object, isStacked = false): View {
  const custom = {
    lineInterpolation: 'stepAfter',
    showPoints: 'never',
    fillOpacity: isStacked ? 50 : 10,
    stacking: { mode: isStacked ? 'normal' : 'none' },
  };
  return {
    type: 'timeseries',
    targets,
    fieldConfig: { defaults: { color: { mode: 'palette-classic' }, ...defaults, custom } },
    options: { legend: { showLegend: true, displayMode: 'list', placement: 'bottom' }, tooltip: { mode: 'multi' } },
  };
}

/** `columns` has the heading and the settings of each field, in order. The rows are sorted by `sortBy`, highest first. */
function table(exprs: string[], columns: Record<string, [string, object?]>, sortBy: string, noValue: string): View {
  const entries = Object.entries(columns);
  const organized = {
    indexByName: Object.fromEntries(entries.map(([field], index) => [field, index])),
    renameByName: Object.fromEntries(entries.map(([field, [heading]]) => [field, heading])),
  };
  const overrides = entries.map(([, [heading, settings = {}]]) => ({
    matcher: { id: 'byName', options: heading },
    properties: Object.entries({ noValue: '-', ...settings }).map(([id, value]) => ({ id, value })),
  }));
  return {
    type: 'table',
    targets: exprs.map((expr) => ({ ...now(expr), format: 'table' })),
    transformations: [
      { id: 'merge', options: {} },
      { id: 'organize', options: { excludeByName: { Time: true }, ...organized } },
    ],
    fieldConfig: { defaults: { noValue, custom: { align: 'left' } }, overrides },
    options: { showHeader: true, sortBy: [{ displayName: sortBy, desc: true }] },
  };
}

const narrow = { 'custom.width': 150 };

const attention = (scope = '') =>
  table(
    [problems(scope)],
    {
      Value: ['Urgency', { mappings: words([...URGENCIES.entries()]), ...tinted, ...narrow }],
      namespace: ['Namespace', narrow],
      name: ['Package', { ...toPackage, ...narrow }],
      object: ['About', narrow],
      reason: ['Problem', { ...asReason, 'custom.inspect': true }],
    },
    'Urgency',
    'Nothing needs attention',
  );

const perBuild = (name: string) => `max by (worker, build_id) (${metric(name, WORKER)})`;
const perWorker = (name: string) => `max by (worker) (${metric(name, WORKER)})`;
const versions = `max by (worker, state) (${metric('versions', WORKER)})`;
const ofPackage = (name: string) => perPackage(metric(name, PACKAGE));

type Panel = readonly [title: string, description: string, view: View];
/** Its panels share the width evenly. */
type Line = readonly [height: number, ...panels: Panel[]];

const FLEET: Line[] = [
  [
    4,
    [
      'Packages',
      'A package is one TemporalSync, with the workers, namespaces and Schedules that it manages.',
      stat(`count(${health()})`, { ...asCount, ...colored('text') }),
    ],
    [
      'With harmed work',
      'Packages in which work fails or does not get done. Only these page anyone.',
      tally(perPackage(`${metric('work_harmed')} > 0 or ${metric('bad_build_percentage')} > 0`), 'red'),
    ],
    [
      'Degraded',
      'Packages in which something has failed. That may be only a build that was safely backed out.',
      tally(perPackage(`${metric('health', 'status="Degraded"')} == 1`), 'orange'),
    ],
    [
      'Waiting for a person',
      'Packages that are Suspended, as for an approval, a pause or an emergency rollback.',
      tally(perPackage(`${metric('health', 'status="Suspended"')} == 1`), 'purple'),
    ],
    [
      'Rolling out',
      'Packages in which a new build takes a share of new work.',
      tally(perPackage(`${metric('ramp_percentage')} > 0`), 'blue'),
    ],
    [
      'Not reporting',
      'Packages whose Jobs have not reported for 75 minutes. Their other figures are that old too.',
      tally(`${age()} > ${STALE_SECONDS}`, 'orange'),
    ],
  ],
  [
    8,
    [
      'What needs attention',
      'The most urgent comes first. For the cause and the next step, run: temporal-gitops status NAMESPACE/PACKAGE',
      attention(),
    ],
  ],
  [
    8,
    [
      'Every package',
      `${HEALTH_MEANINGS} Click a package to see it below.`,
      table(
        [health(), perPackage(metric('ramp_percentage')), `min by (namespace, name) (${metric('headroom')})`, age()],
        {
          namespace: ['Namespace'],
          name: ['Package', toPackage],
          'Value #A': ['Health', { ...asHealth, ...tinted }],
          'Value #B': ['Largest share on a new build', asPercent],
          'Value #C': ['Least room for more versions', { ...asRoom, ...tinted }],
          'Value #D': ['Since the last sweep', { ...asAge, ...tinted }],
        },
        'Health',
        'No package has pushed metrics. Set spec.pushgateway, and scrape it with honor_labels: true.',
      ),
    ],
  ],
];

const ONE_PACKAGE: Line[] = [
  [
    4,
    ['Health', HEALTH_MEANINGS, stat(health(PACKAGE), asHealth)],
    [
      'Since the last sweep',
      'A sweep is the Job that compares Temporal with Git, every five minutes by default. A sync counts too.',
      stat(age(PACKAGE), asAge),
    ],
    [
      'Workflows on old builds',
      'Running workflows that are pinned to an old build. They keep its pods running until they end or are moved.',
      stat(`sum(${perBuild('pinned_workflows')}) or sum(${ofPackage('health')}) * 0`, {
        ...asCount,
        ...colored('text'),
      }),
    ],
    [
      'Old builds with stranded work',
      'Old builds that have work to do, and no live worker to do it.',
      stat(`sum(${perBuild('stranded')}) or sum(${ofPackage('health')}) * 0`, {
        ...asCount,
        ...colored('green', [1, 'red']),
      }),
    ],
  ],
  [
    5,
    [
      'What needs attention here',
      'For the cause and the next step, run: temporal-gitops status $namespace/$package',
      attention(PACKAGE),
    ],
  ],
  [
    4,
    [
      'Health over time',
      HEALTH_MEANINGS,
      {
        type: 'state-timeline',
        targets: [overTime(health(PACKAGE), '{{name}}')],
        fieldConfig: { defaults: { ...asHealth, color: { mode: 'fixed', fixedColor: 'gray' } } },
        options: { mergeValues: true, showValue: 'auto', legend: { showLegend: false } },
      },
    ],
  ],
  [
    8,
    [
      'Which build takes new work',
      'Each worker’s builds add up to 100%. Workflows that are already running may stay on an older build.',
      graph([overTime(`${perBuild('traffic_percentage')} > 0`, '{{worker}}: {{build_id}}')], asPercent),
    ],
    [
      'Share on the build that is rolling out',
      'It rises step by step. It drops to 0 when the build takes over, and also when it is backed out.',
      graph([overTime(perWorker('ramp_percentage'), '{{worker}}')], asPercent),
    ],
    [
      'Runs that fail during a rollout',
      'The new build (candidate) beside the one that it would replace (current), since the present step began. Only a rollout with an analysis has these.',
      graph(
        [
          overTime(
            `sum by (worker, build) (max by (worker, build, signal) (${metric('analysis_failures', WORKER)})) / (max by (worker, build) (${metric('analysis_runs', WORKER)}) > 0)`,
            '{{worker}}: {{build}}',
          ),
        ],
        { unit: 'percentunit', min: 0, noValue: 'No rollout was analysed in this time' },
      ),
    ],
  ],
  [
    8,
    [
      'Versions against the cap',
      'Temporal keeps only so many versions of a worker. With no room left, a new build cannot be deployed.',
      table(
        [
          `sum by (worker) (${versions})`,
          `sum by (worker) (${versions}) + ${perWorker('headroom')}`,
          perWorker('headroom'),
        ],
        {
          worker: ['Worker'],
          'Value #A': ['Versions'],
          'Value #B': ['Cap'],
          'Value #C': ['Room', { ...asRoom, ...tinted }],
        },
        'Versions',
        'This package has no workers',
      ),
    ],
    [
      'Versions by state',
      'Current and Ramping take new work. Draining still has workflows. Drained and Inactive have none, and are deleted in time.',
      graph([overTime(`sum by (state) (${versions})`, '{{state}}')], asCount, true),
    ],
  ],
  [
    8,
    [
      'Workflows on each old build',
      'Running workflows that are pinned to it. A line that never falls keeps that build’s pods running for good.',
      graph([overTime(perBuild('pinned_workflows'), '{{worker}}: {{build_id}}')], {
        ...asCount,
        noValue: 'No old build has workflows',
      }),
    ],
    [
      'Writes and failures',
      'What the latest sync or sweep changed, and how many things it found failing. Steps that a rollout takes between sweeps are not counted.',
      graph(
        [
          overTime(ofPackage('writes'), 'Writes'),
          overTime(ofPackage('deletes'), 'Deletes among them'),
          overTime(ofPackage('failures'), 'Failures'),
        ],
        asCount,
      ),
    ],
  ],
];

function layOut(sections: Record<string, Line[]>): object[] {
  const panels: object[] = [];
  let y = 0;
  for (const [title, lines] of Object.entries(sections)) {
    panels.push({ type: 'row', title, collapsed: false, gridPos: { x: 0, y: y++, w: 24, h: 1 }, panels: [] });
    for (const [h, ...line] of lines) {
      const w = 24 / line.length;
      for (const [index, [title, description, view]] of line.entries()) {
        const targets = view.targets.map((target, at) => ({ refId: 'ABCD'[at], datasource, ...target }));
        const fieldConfig = { overrides: [], ...view.fieldConfig };
        panels.push({
          title,
          description,
          gridPos: { x: index * w, y, w, h },
          datasource,
          ...view,
          fieldConfig,
          targets,
        });
      }
      y += h;
    }
  }
  return panels.map((panel, index) => ({ id: index + 1, ...panel }));
}

function variable(name: string, label: string, query: string) {
  return { type: 'query', name, label, datasource, query, refresh: 2, sort: 1 };
}

export function dashboard(): object {
  const all = { multi: true, includeAll: true, allValue: '.*', current: { text: 'All', value: '$__all' } };
  return {
    uid: 'temporal-gitops',
    title: 'Temporal GitOps',
    description: 'The health, rollouts and old versions of the Temporal workers that temporal-gitops manages.',
    tags: ['temporal'],
    schemaVersion: 39,
    graphTooltip: 1,
    refresh: '1m',
    time: { from: 'now-6h', to: 'now' },
    templating: {
      list: [
        { type: 'datasource', name: 'datasource', label: 'Data source', query: 'prometheus' },
        variable('namespace', 'Kubernetes namespace', `label_values(${metric('health')}, namespace)`),
        variable('package', 'Package', `label_values(${metric('health', 'namespace="$namespace"')}, name)`),
        { ...variable('worker', 'Worker', `label_values(${metric('versions', PACKAGE)}, worker)`), ...all },
      ],
    },
    panels: layOut({ 'All packages': FLEET, 'Package $namespace/$package': ONE_PACKAGE }),
  };
}

import { known } from '../../../src/core/facts.js';
import type { Event } from '../history.js';
import type { Policy } from '../rollout-history.js';
import { answering, between, given, lie, misread, onlyIf, setting, withoutNotes } from './deceits.js';
import { type Guard, history } from './guard.js';

const sweep = (minutes: number, fault?: Event['fault']): Event => ({ do: 'sweep', minutes, fault });
const trial = (rollout: Policy, flaw?: Event['flaw']): Event[] => [
  { do: 'policy', rollout: { steps: [50], ...rollout } },
  { do: 'build', flaw },
];
const ANALYSED: Policy = { analysis: 'wait' };
const MEASURED: Policy = { analysis: 'wait', metrics: true };
const BAKED: Policy = { analysis: 'wait', bake: true };
const WATCHED = { watcher: true } as const;

/** The second worker's build has the flaw. */
function group(rollout: Policy, flaw?: Event['flaw'], onlyActivities?: true): Event[] {
  return [
    { do: 'join', joins: { kind: 'managed', onlyActivities } },
    { do: 'policy', rollout: { steps: [50], group: true, ...rollout }, both: true },
    { do: 'build', worker: 'b', flaw, both: true },
  ];
}

/** The previous build is at zero, and the one before it runs for its pinned work. */
const LATE_ROLLBACK = history(
  [{ do: 'start-pinned' }, { do: 'build' }, { do: 'build' }, sweep(6), sweep(15), { do: 'rollback' }],
  { a: { kind: 'managed', keep: 2 } },
);

const alone = misread(setting({ group: undefined }));
const noRunFails = lie('samples', setting({ failedWorkflows: 0 }));
const v2Crashes = lie('crashes', (crashes, { home, now }, { name }) =>
  name.includes('v2') && home?.deployments.get('shop/a')?.ramp
    ? { pods: 1, loops: [{ at: now, cause: 'a lie' }] }
    : crashes,
);
const inBound = (metric, { now }) => ({
  metric,
  since: 0,
  end: now,
  candidate: [[{ at: now, value: 0 }]],
  current: [],
});
const metricsPass = answering((fact, read, world) =>
  read.type === 'metrics' ? known(read.settings.metrics.map((metric) => inBound(metric, world))) : fact,
);
const switched = (change) => given(({ watcher }) => ({ watcher: watcher && { ...watcher, ...change(watcher) } }));

/** The guards against bad builds, of groups, of the watcher and of the ways back. */
export const TRIAL_GUARDS: Guard[] = [
  [
    'the timing of runs that hang',
    lie('samples', setting({ timings: [] })),
    /bad build keeps its ramp/,
    history([...trial(ANALYSED, 'hangs'), sweep(3)]),
  ],
  [
    'the limit of maxSlowdown',
    misread(setting({ maxSlowdown: 100 })),
    /seen to fail/,
    history([...trial(ANALYSED, 'crawls'), sweep(3)]),
  ],
  [
    'the callers of a build that runs only activities',
    lie('samples', setting({ state: 'done' })),
    /seen to fail/,
    history([...group(ANALYSED, 'fails-work', true), sweep(3)]),
  ],
  [
    'the query of idle runs',
    lie('idle-runs', setting({ after: 'replayed' })),
    /without its analysis/,
    history([...trial(ANALYSED, 'cannot-replay'), sweep(2.5)]),
  ],
  [
    'the silence about promote',
    lie('idle-runs', setting({ after: 'replayed' })),
    /promote is advised/,
    history([{ do: 'traffic', traffic: 'none' }, ...trial(ANALYSED, 'cannot-replay'), sweep(3)]),
  ],
  ['the bound of a metric', metricsPass, /seen to fail/, history([...trial(MEASURED, 'bad-metric'), sweep(3)])],
  ...(['empty', 'down'] as const).map(
    (prometheus): Guard => [
      `the wait for a Prometheus that is ${prometheus}`,
      metricsPass,
      /without its analysis/,
      history([{ do: 'prometheus', prometheus }, ...trial(MEASURED), sweep(3)]),
    ],
  ),
  [
    'the analysis of a step at 100%',
    noRunFails,
    /seen to fail/,
    history([...trial({ ...ANALYSED, steps: [100] }, 'fails-at-full'), sweep(3)]),
  ],
  [
    'the analysis of a bake',
    noRunFails,
    /stays Current/,
    history([...trial(BAKED, 'fails-at-full'), sweep(3), sweep(2)]),
  ],
  [
    'the time of a bake',
    misread(setting({ bake: 1 })),
    /Healthy .* bake/,
    history([...trial(BAKED), sweep(3), sweep(1)]),
  ],
  [
    'the wait of the next build for a bake',
    misread((intent, { git }) => (git.slotOf({}).builds.length > 2 ? setting({ bake: 1 })(intent) : intent)),
    /cuts a bake short/,
    history([...trial(BAKED), sweep(3), { do: 'build' }, sweep(3)]),
  ],
  [
    'the comparison with the previous build in a bake',
    lie('samples', (samples, _, { before }) =>
      before
        ? { ...samples, started: setting({ current: setting({ failedWorkflows: 0 }) })(samples.started) }
        : samples,
    ),
    /good Current is rolled back/,
    history([{ do: 'traffic', traffic: 'outage' }, ...trial(BAKED), sweep(3), sweep(2)]),
  ],

  [
    'the backlog of dead workers',
    lie('version', setting({ backlogAge: 0 })),
    /dead workers keeps/,
    history([
      ...trial({ approvalAt: 0 }),
      { do: 'kill' },
      { do: 'wait', minutes: 1 },
      { do: 'pause' },
      sweep(3),
      sweep(1),
    ]),
  ],
  [
    'the crashes of pods',
    lie('crashes', setting({ loops: [] })),
    /dead workers keeps|promote is advised/,
    history([...trial({ approvalAt: 0 }, 'crashes'), sweep(3), sweep(1)]),
  ],
  ['the truth about crashes', v2Crashes, /good build loses its ramp/, history([...trial({}), sweep(1), sweep(1)])],
  [
    'the count of lost ramps',
    withoutNotes('setback'),
    /third loss/,
    history([...trial({}, 'crashes'), ...[1, 1, 2, 1, 1, 2, 1, 1, 2].map((minutes) => sweep(minutes))]),
  ],

  [
    'the wait for a mate',
    alone,
    /does not step together/,
    history([...group({}), { do: 'pause', worker: 'b' }, sweep(3)]),
  ],
  [
    'the backing out of a group',
    alone,
    /keeps its ramp though its group/,
    history([...group({}), { do: 'abort', worker: 'b' }, sweep(1)]),
  ],
  [
    'the way back of a member that is Current',
    onlyIf(
      ({ home }) => home?.deployments.get('shop/a')?.current === 'v2-x',
      lie('notes', setting({ mates: { b: 'another' } })),
    ),
    /stays Current though its group/,
    history([...group(BAKED, 'fails-at-full'), sweep(3), sweep(2)]),
  ],

  [
    'the wait for the watcher',
    switched(() => ({ state: async () => 'up' })),
    /nothing watches/,
    history([{ do: 'watcher', watcher: 'never-starts' }, ...trial({})], WATCHED),
  ],
  [
    'the warning that there is no watcher',
    { report: (report) => ({ ...report, notes: [] }) },
    /the report does not say so/,
    history([{ do: 'watcher', watcher: 'never-starts' }, ...trial({}), sweep(1)], WATCHED),
  ],
  [
    'the watcher’s list of rows',
    onlyIf(
      ({ home }, { watching }) => watching && home?.deployments.get('shop/a')?.ramp,
      misread(setting({ workers: [] })),
    ),
    /goes unwatched/,
    history([...trial({}), { do: 'watcher' }, { do: 'wait', minutes: 1 }], WATCHED),
  ],
  [
    'the watcher’s way back to zero',
    switched(({ switchTo }) => ({ switchTo: () => switchTo('on') })),
    /back to zero/,
    history(trial({}), WATCHED),
  ],

  [
    'the speed of a revert',
    misread(setting({ rollback: setting({ strategy: 'Progressive' }) })),
    /revert is delayed/,
    history([{ do: 'build' }, { do: 'revert' }]),
  ],
  [
    'the choice of the previous Current',
    given(({ command }) => ({ command: command && { ...command, to: 'v1-x' } })),
    /passes over the previous/,
    LATE_ROLLBACK,
  ],
  [
    'the start of the previous build’s pods',
    onlyIf(
      (_, { command }) => command,
      between(({ write }) => ({ write: async (action) => action.type === 'scale' || write(action) })),
    ),
    /does not reach the previous/,
    LATE_ROLLBACK,
  ],
];

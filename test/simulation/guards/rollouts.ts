import { known } from '../../../src/core/facts.js';
import type { Event } from '../history.js';
import {
  answering,
  type Deceit,
  forgetting,
  given,
  lie,
  misread,
  misremembered,
  onlyIf,
  setting,
  together,
  withoutNotes,
} from './deceits.js';
import { type Guard, history, LATER, LOSS } from './guard.js';

const RAMP: Event[] = [{ do: 'policy' }, { do: 'build' }];
const APPROVAL: Event = { do: 'policy', rollout: { approvalAt: 0 } };
const ANALYSIS: Event = { do: 'policy', rollout: { analysis: 'wait' } };

const alwaysHealthy: Deceit = { report: (report) => ({ ...report, health: { ...report.health, status: 'Healthy' } }) };

/** Every version of the worker seems to poll. */
const allPoll = lie('queue', (queue, { home, now }) => {
  const { name: deployment, versions = [] } = home?.deployments.get('shop/a') ?? {};
  return { ...queue, pollers: versions.map(({ buildId }) => ({ build: { deployment, buildId }, lastSeenAt: now })) };
});

const goodIfUnread = answering((fact, read, { evidence }) =>
  read.type === 'samples' && fact.state === 'failed' ? known(evidence.samples(read)) : fact,
);

/** The guards of routing, of a rollout's steps, and of people's commands. */
export const ROLLOUT_GUARDS: Guard[] = [
  [
    'the poller check before routing',
    allPoll,
    /unpolled build|where nothing polls/,
    history([{ do: 'build' }, { do: 'kill', back: 1 }, { do: 'revert', minutes: 4 }], { a: { kind: 'external' } }),
  ],
  [
    'the gate behind a ramp',
    answering((fact, { type }, { home }) =>
      type === 'workflow' && home?.deployments.get('shop/a')?.ramp
        ? known({ status: 'completed', startedAt: Number.MAX_SAFE_INTEGER })
        : fact,
    ),
    /its gate|not checked/,
    history(
      [
        { do: 'sweep', minutes: 1 },
        { do: 'build', stopsAfter: 'resources' },
        { do: 'wait', minutes: 1 },
        { do: 'ramp-by-hand', percentage: 10 },
        LATER,
      ],
      { a: { kind: 'managed', strategy: 'Progressive', gate: true } },
    ),
  ],
  ['the pause of a step', misread(setting({ pauseDuration: 0 })), /cut short/, history(RAMP)],
  [
    'the wait for an approval',
    misread(setting({ approval: undefined })),
    /without its approval/,
    history([APPROVAL, { do: 'build' }, LATER]),
  ],
  [
    'the build that an approval names',
    misread((intent) => setting({ approved: (named) => named && intent.workers[0].buildId })(intent)),
    /without its approval/,
    history([{ do: 'approve' }, APPROVAL, { do: 'build' }, LATER]),
  ],
  [
    'the wait for a conclusive analysis',
    misread(setting({ inconclusive: 'proceed' })),
    /without its analysis/,
    history([ANALYSIS, { do: 'traffic', traffic: 'none' }, { do: 'build' }, LATER]),
  ],
  [
    'the wait for an analysis that cannot be read',
    goodIfUnread,
    /without its analysis/,
    history([ANALYSIS, { do: 'build' }, { ...LATER, fault: { type: 'unreadable', at: 0, read: 'samples' } }]),
  ],
  [
    'the comparison with Current',
    lie('samples', setting({ current: setting({ failedWorkflows: 0 }) })),
    /good build (is rejected|loses its ramp)/,
    history([ANALYSIS, { do: 'traffic', traffic: 'outage' }, { do: 'build' }, LATER]),
  ],
  [
    'the rejection by an analysis',
    lie('samples', setting({ failedWorkflows: 0 })),
    /seen to fail|keeps its ramp/,
    history([ANALYSIS, { do: 'build', flaw: 'fails-work' }, LATER]),
  ],
  [
    'the limit of Git’s highest step',
    misread(setting({ steps: (steps) => [...steps, { rampPercentage: 90, pauseDuration: 120_000 }] })),
    /highest step/,
    history([...RAMP, { do: 'ramp-by-hand', percentage: 90 }, { do: 'sweep' }]),
  ],
  [
    'the record of each step',
    misremembered(
      setting({
        workers: (all) =>
          Object.fromEntries(
            Object.entries(all).map(([key, entry]) => [
              key,
              { ...entry, passed: { buildId: 'v2-x', attempt: 1, percentage: 100 } },
            ]),
          ),
      }),
    ),
    /skipped a proof/,
    history([APPROVAL, { do: 'build' }, { do: 'ramp-by-hand' }, LATER]),
  ],
  ['the health of a rollout', alwaysHealthy, /Healthy is reported/, history(RAMP)],
  [
    'the health after a release',
    { report: (report) => (report.phase === 'release' ? alwaysHealthy.report(report) : report) },
    /Healthy is reported/,
    history([{ do: 'build' }, { do: 'rollback' }, { do: 'release', laptop: true }]),
  ],

  [
    'the pause by a person',
    together(forgetting('pauses'), withoutNotes('pause')),
    /paused ramp rises/,
    history([...RAMP, { do: 'pause' }, LATER]),
  ],
  [
    'the note of a pause',
    onlyIf(({ losses }) => losses, withoutNotes('pause')),
    /paused ramp rises/,
    history([...RAMP, { do: 'pause' }, ...LOSS]),
  ],
  [
    'the note of a rejection',
    onlyIf(({ losses }) => losses, withoutNotes('rejection')),
    /rejected build/,
    history([...RAMP, { do: 'abort' }, ...LOSS]),
  ],
  [
    'the end of a promotion at its step',
    misremembered(setting({ promoted: 100 })),
    /cut short|without its/,
    history([...RAMP, { do: 'promote' }]),
  ],
  [
    'the attempt that a record belongs to',
    misread(setting({ attempt: 1 })),
    /skipped|cut short|without its|Current is not/,
    history([...RAMP, { do: 'promote', full: true, fault: { type: 'crash', at: 1 } }, { do: 'retry' }]),
  ],
  [
    'the refusal of an early release',
    given(({ command }) => ({ command: command && { ...command, force: true } })),
    /a release hands/,
    history([{ do: 'build' }, { do: 'rollback' }, { do: 'release', mended: true }]),
  ],
  [
    'the emergency’s right of way',
    given(({ lock }) => ({ lock: lock && { ...lock, acquire: (signal) => lock.acquire(signal) } })),
    /an emergency waits/,
    history([{ do: 'build' }, { do: 'rollback', sweep: 'before' }]),
  ],
  [
    'the Lease for a command',
    onlyIf(
      (_, { onlyStores }) => onlyStores,
      given(() => ({ lock: undefined })),
    ),
    /paused ramp rises|rejected build|has ended/,
    // The command must come between a sweep's plan and its write, and any change to the engine can move that.
    ...Array.from({ length: 100 }, (_, whileWaiting) => history([...RAMP, { do: 'pause', whileWaiting }])),
  ],
];

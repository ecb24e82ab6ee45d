import { describe, expect, it } from 'vitest';
import { loadSimulation } from './bundle.js';
import { JUDGED } from './evidence.js';

const { simulate, explain } = await loadSimulation();
/** These meet the troubles that chance seldom finds. */
const RARE_SEEDS = [269, 270, 13261, 604012, 604248, 604266, 604329, 604959, 606039, 606363];
const runs = [await simulate(1, 150)];
for (const seed of RARE_SEEDS) runs.push(await simulate(seed, 1));
const failures = runs.flatMap((run) => run.failures);
const seen = new Set(runs.flatMap((run) => [...run.seen.keys()]));

const ACTIONS = `delete-version delete-deployment set-manager set-current set-ramp clear-ramp unset-current park-current
  reclaim-queues start-workflow scale delete-object pause-controller create-namespace mark-namespace update-namespace
  write-notes mark-schedule note-failures add-namespace-attributes delete-namespace move-runs unpin-runs create-schedule update-schedule delete-schedule
  create-nexus-endpoint update-nexus-endpoint delete-nexus-endpoint`;
const REASONS = `pinned-work kept-recent pollers cap-full low-headroom cleanup-held rollout-held rejected pausing
  target-timeout retire-busy retire-polled retired retained removal-deferred orphan-recent superseded interrupted
  write-failed unreadable namespace-busy namespace-in-use namespace-not-ours teardown-unfinished missing
  ghost-version still-routed retire-quiet retire-fed identity-shared clock-skew namespace-borrowed
  lower-ramp paused awaiting-approval analysis-inconclusive move-pinned move-refused kept-for-move suspended
  schedule-waiting schedule-taken schedule-too-many nexus-endpoint-waiting awaiting-takeover move-failed
  leftover target-behind target-silent target-down analysis-unfavourable baking awaiting-group group-rejected
  awaiting-sweep no-watcher stranded`;

describe('random histories', () => {
  it('break no rule, converge and leak nothing', async () => {
    if (failures[0]) expect.fail(await explain(failures[0]));
  });

  it('make every kind of write, and meet every kind of trouble', () => {
    const expected = [
      ...ACTIONS.split(/\s+/).map((type) => `action ${type}`),
      ...REASONS.split(/\s+/).map((reason) => `reason ${reason}`),
      ...['crash', 'fail'].flatMap((fault) => [`${fault} before a write`, `${fault} after a write`]),
      ...['unreadable', 'not-found', 'omit'].map((fault) => `${fault} answers`),
      ...['promote', 'promote --full', 'pause', 'resume', 'abort'].map((command) => `command ${command}`),
      ...['good', 'bad', 'good (outage)', 'too little (none)'].map((shown) => `analysis ${shown}`),
      'action keep-awake',
      'passes side by side',
      'a command beside a sweep',
      ...['a lost ledger', 'a restored ledger', 'a ledger that goes in mid-pass', 'another package’s ledger'],
      ...['a stop outlasts the ledger', 'a rebuilt cluster', 'a deploy after a failed teardown'],
      ...['buildId', 'follower', 'strategy'].map((field) => `a slip in ${field}`),
      ...['Deployment', 'live worker'].map((what) => `work that is stranded with no ${what}`),
      'two installations declare one thing',
      ...['a version with pinned work is restored', 'reason restored-unused', 'reason restored-size'],
      ...[...JUDGED, 'crashes'].map((flaw) => `rejected: ${flaw}`),
      ...['against', 'too little (empty)', 'unread (down)'].map((shown) => `analysis ${shown}`),
      ...['loss of workers 3', 'a bad Current goes back', 'a Current goes back with its group'],
      ...['a ramp goes with its group', 'a kill between two promotions', 'a build that runs only activities'],
      ...['killed', 'killed at a write', 'switched on', 'switched off by itself'].map(
        (what) => `the watcher is ${what}`,
      ),
      ...['an event beside the watcher', 'a revert', 'a revert beside the watcher', 'a rollback to a build at zero'],
    ];
    expect(expected.filter((what) => !seen.has(what))).toEqual([]);
  });

  it('play the same way from the same seed', async () => {
    expect(await simulate(1, 10)).toEqual(await simulate(1, 10));
  });
});

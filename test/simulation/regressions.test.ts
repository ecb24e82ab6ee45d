import { expect, it } from 'vitest';
import { loadSimulation } from './bundle.js';
import type { History } from './history.js';

const { check } = await loadSimulation();

/** A bad build ramps, a newer one becomes Current, and Git goes back to the bad one. */
const RAMPED_AGAIN: History['events'] = [
  { do: 'policy', rollout: { analysis: 'wait' } },
  { do: 'build', flaw: 'fails-work' },
  { do: 'build' },
  { do: 'promote', full: true },
  { do: 'revert' },
];

/** Shrunk histories that once broke a rule, or that chance seldom finds. */
const HISTORIES: Record<string, History> = {
  'a controller’s worker comes back to Git while its resource is being deleted': {
    setup: { a: { kind: 'controller', strategy: 'Progressive' }, b: { kind: 'managed' }, noDelays: true },
    events: [{ do: 'slip', minutes: 15 }],
  },
  'release does not call a worker Healthy whose build is not known': {
    setup: { a: { kind: 'controller', strategy: 'Manual' } },
    events: [{ do: 'release' }],
  },
  'a build keeps its pods and autoscaler if the ledger is restored just as moved runs go back to it': {
    setup: { a: { kind: 'managed', scaler: true } },
    events: [
      { do: 'long-runs', runs: [{ breaks: 'task', busy: true }] },
      { do: 'build' },
      { do: 'move' },
      { do: 'sweep', minutes: 15 },
      { do: 'restore-ledger' },
      { do: 'sweep' },
      { do: 'build' },
    ],
  },
  'a run is tried once although our pins cannot be read': {
    setup: { a: { kind: 'external' } },
    events: [
      { do: 'long-runs', runs: [{}] },
      { do: 'build' },
      { do: 'move', rule: { perPass: 2 } },
      { do: 'sweep', fault: { type: 'not-found', at: 0, read: 'moved' } },
    ],
  },
  'a queue falls back to a deployment whose Current is older': {
    setup: { a: { kind: 'managed' } },
    events: [{ do: 'hold' }, { do: 'rename' }, { do: 'rename' }],
  },
  'an orphans rule spares a retained worker after the server’s address changes': {
    setup: { a: { kind: 'managed', retain: true }, orphans: true },
    events: [{ do: 'remove' }, { do: 'readdress' }],
  },
  'a teardown finds the copies that name an earlier address': {
    setup: { a: { kind: 'managed' } },
    events: [{ do: 'readdress', stopsAfter: 'intent' }, { do: 'teardown' }],
  },
  'a namespace waits for a controller’s resource that is known under an earlier address': {
    setup: { a: { kind: 'controller' }, ownsNamespace: true },
    events: [{ do: 'remove' }, { do: 'readdress' }, { do: 'undeclare' }],
  },
  'a controller’s resource that is still in Git is not retired with its earlier deployment': {
    setup: { a: { kind: 'managed' }, b: { kind: 'controller' } },
    events: [
      { do: 'build', worker: 'b', flaw: 'never-ready' },
      { do: 'wait', minutes: 6 },
      { do: 'namesake' },
      { do: 'readdress' },
    ],
  },
  'a teardown is not done while Current cannot be described': {
    setup: { a: { kind: 'managed' } },
    events: [{ do: 'teardown', fault: { type: 'not-found', at: 0, read: 'version' } }],
  },
  'a teardown finishes in a namespace that refuses calls once it is deleted': {
    setup: { a: { kind: 'controller' }, ownsNamespace: true, refusesDeleted: true },
    events: [{ do: 'build', flaw: 'never-ready' }, { do: 'teardown' }],
  },
  'a controller’s resource stays though the list omits the Current that was just unset': {
    setup: { a: { kind: 'controller' }, noDelays: true },
    events: [
      { do: 'sweep', minutes: 4 },
      { do: 'remove', fault: { type: 'omit', at: 0 } },
    ],
  },
  'the first reading at a new address is a NOT_FOUND': {
    setup: { a: { kind: 'managed' }, ownsNamespace: true },
    events: [{ do: 'readdress', prepareFault: { type: 'not-found', at: 0 } }, { do: 'teardown' }],
  },
  'a renamed worker has no slot left to park its Current in': {
    setup: { a: { kind: 'external', keep: 2 }, cap: 3 },
    events: [{ do: 'build' }, { do: 'build' }, { do: 'rename' }],
  },
  'an emergency that is cut short follows a ramp set by hand': {
    setup: { a: { kind: 'external' } },
    events: [
      { do: 'build', fault: { type: 'fail', at: 1 } },
      { do: 'ramp-by-hand' },
      { do: 'rollback', fault: { type: 'fail', at: 2 } },
      { do: 'sweep' },
    ],
  },
  'the list leaves out the Current that is being parked': {
    setup: { a: { kind: 'external' } },
    events: [
      { do: 'kill' },
      { do: 'rename' },
      { do: 'lost-description' },
      { do: 'sweep', minutes: 2, fault: { type: 'omit', at: 0 } },
    ],
  },
  'a pass dies between the two calls that take a queue back': {
    setup: { a: { kind: 'external', gate: true } },
    events: [
      { do: 'start-auto' },
      { do: 'rename' },
      { do: 'sweep', minutes: 1 },
      { do: 'rename', fault: { type: 'crash', at: 1 } },
    ],
  },
  'a queue falls back to an older Current that nothing polls just now': {
    setup: { a: { kind: 'controller', strategy: 'AllAtOnce' } },
    events: [
      { do: 'kill' },
      { do: 'rename', stopsAfter: 'intent' },
      { do: 'sweep', minutes: 60 },
      { do: 'readdress' },
      { do: 'rename' },
    ],
  },
  'a build ramps again after a newer one became Current, and is rejected': {
    setup: { a: { kind: 'external' } },
    events: [...RAMPED_AGAIN, { do: 'sweep', minutes: 3 }],
  },
  'Git leaves that build in mid-ramp, and returns to it': {
    setup: { a: { kind: 'external' } },
    events: [...RAMPED_AGAIN, { do: 'build' }, { do: 'revert', back: 2 }],
  },
  'Git returns to that build on an old server, after another has become Current': {
    setup: { a: { kind: 'external' }, oldServer: true },
    events: [
      ...RAMPED_AGAIN,
      { do: 'abort' },
      { do: 'build' },
      { do: 'promote', full: true },
      { do: 'revert', back: 2 },
    ],
  },
  'Git asks for an approval while the step’s check is running': {
    setup: { a: { kind: 'external', check: true } },
    events: [
      { do: 'policy', rollout: { analysis: 'wait' } },
      { do: 'build' },
      { do: 'sweep', minutes: 3 },
      { do: 'policy', rollout: { analysis: 'wait', approvalAt: 0 } },
    ],
  },
  'a ramp is set by hand above Git’s steps, while it is promoted in full but paused': {
    setup: { a: { kind: 'external', gate: true } },
    events: [
      { do: 'policy' },
      { do: 'build' },
      { do: 'promote', full: true, fault: { type: 'crash', at: 1 } },
      { do: 'pause' },
      { do: 'ramp-by-hand', percentage: 90 },
      { do: 'sweep' },
    ],
  },
  'a moved run holds two versions at the cap, and ends while the sync is blocked': {
    setup: { a: { kind: 'managed' }, cap: 3 },
    events: [{ do: 'long-runs', runs: [{}] }, { do: 'move' }, { do: 'build' }, { do: 'build' }, { do: 'build' }],
  },
  'a removal is reverted to a new build while work waits, and the last Current serves first': {
    setup: { a: { kind: 'managed' } },
    events: [
      { do: 'remove' },
      { do: 'build', minutes: 6 },
      { do: 'sweep', minutes: 2 },
      { do: 'sweep', minutes: 2 },
      { do: 'start-auto' },
      { do: 'return' },
    ],
  },
  'a namesake replaces the namespace after the pass has read a worker': {
    setup: { a: { kind: 'controller' }, b: { kind: 'managed' } },
    events: [{ do: 'remove', fault: { type: 'namesake', at: 0 } }],
  },
  'a build whose ramp went straight to a newer one is not kept as a former Current': {
    setup: { a: { kind: 'controller', keep: 2 } },
    events: [
      { do: 'policy' },
      { do: 'build' },
      { do: 'build', fault: { type: 'hold', at: 0 } },
      { do: 'sweep', minutes: 1 },
      { do: 'ramp-by-hand' },
    ],
  },
  'no run is moved off the build that Git reverts to, before the controller has named it': {
    setup: { a: { kind: 'controller', strategy: 'AllAtOnce' } },
    events: [
      { do: 'long-runs', runs: [{}] },
      { do: 'build' },
      { do: 'move', rule: { toNamed: true } },
      { do: 'revert' },
    ],
  },
  'a Schedule that was let go, and declared again, does not count towards maxDeletes': {
    setup: { a: { kind: 'managed' } },
    events: [
      { do: 'add', policy: 'retain' },
      { do: 'drop' },
      { do: 'add' },
      { do: 'drop' },
      { do: 'add', name: 'y' },
      { do: 'drop' },
    ],
  },
  'a finalizer unsets the Current of a worker that came back and left again': {
    setup: { a: { kind: 'controller', strategy: 'AllAtOnce' }, noDelays: true },
    events: [{ do: 'slip', minutes: 15 }, { do: 'remove' }],
  },
  'a run that was moved twice goes back after a lost ledger, and its first pin is found': {
    setup: { a: { kind: 'external' } },
    events: [
      { do: 'long-runs', runs: [{}] },
      { do: 'build' },
      { do: 'move', rule: { fromAll: true } },
      { do: 'build' },
      { do: 'lose-ledger' },
      { do: 'sweep' },
      { do: 'sweep', minutes: 15 },
      { do: 'revert' },
    ],
  },
  'the last Current of a removed worker is not made Current in a namesake': {
    setup: { a: { kind: 'managed' } },
    events: [
      { do: 'remove' },
      { do: 'sweep', minutes: 15, fault: { type: 'crash', at: 2 } },
      { do: 'namesake' },
      { do: 'slip' },
    ],
  },
  'at the cap, a Job of a half-failed sync unpins a run that has arrived': {
    setup: { a: { kind: 'external' }, b: { kind: 'controller', strategy: 'Progressive', check: true }, cap: 3 },
    events: [
      { do: 'ghost' },
      { do: 'build', worker: 'b' },
      { do: 'long-runs', runs: [{}] },
      { do: 'build' },
      { do: 'sweep', minutes: 60 },
      { do: 'move', fault: { type: 'crash', at: 6 } },
      { do: 'wake' },
      { do: 'drop', sweep: 'before' },
    ],
  },
  'a full cap is cleared after a lost ledger, though the manager identity has gone too': {
    setup: { a: { kind: 'external' }, cap: 3 },
    events: [
      { do: 'build' },
      { do: 'hold' },
      { do: 'build', flaw: 'fails-work' },
      { do: 'sweep', minutes: 3 },
      { do: 'lose-ledger' },
    ],
  },
  'a full cap is cleared for a worker that we hold, and that people route': {
    setup: { a: { kind: 'external', strategy: 'Manual' }, cap: 3 },
    events: [{ do: 'sweep', minutes: 6 }, { do: 'build' }, { do: 'build' }, { do: 'build', minutes: 4 }],
  },
  'a worker is retired though its ledger was lost under an emergency hold': {
    setup: { a: { kind: 'external' } },
    events: [
      { do: 'build' },
      { do: 'rollback' },
      { do: 'lose-ledger' },
      { do: 'move' },
      { do: 'build', minutes: 60 },
      { do: 'remove' },
    ],
  },
  'the ledger comes to rest while a namespace that has left Git is in use': {
    setup: { a: { kind: 'controller' }, ownsNamespace: true },
    events: [{ do: 'undeclare' }],
  },
  'a second installation leaves alone the ramp of a build that was rejected in an earlier attempt': {
    setup: { a: { kind: 'managed' } },
    events: [
      { do: 'policy', rollout: { analysis: 'wait' } },
      { do: 'build', flaw: 'fails-work' },
      { do: 'sweep', minutes: 6 },
      { do: 'retry' },
      { do: 'open-rival' },
    ],
  },
  'a teardown finishes with a worker that only a lost installation held, and nobody routed': {
    setup: { a: { kind: 'managed' }, b: { kind: 'external', strategy: 'Manual' } },
    events: [
      { do: 'add' },
      { do: 'lose-ledger' },
      { do: 'sweep' },
      { do: 'lose-ledger' },
      { do: 'prefix' },
      { do: 'teardown' },
    ],
  },
  'an old entry does not withdraw the claim that an orphans rule makes at a new address': {
    setup: { a: { kind: 'managed' }, orphans: true },
    events: [{ do: 'remove' }, { do: 'readdress' }, { do: 'restore-ledger', back: 3 }],
  },
  'our mark as a borrower is removed though the namespace was once not found': {
    setup: { a: { kind: 'managed' } },
    events: [{ do: 'other-package' }, { do: 'teardown', fault: { type: 'not-found', at: 0 } }],
  },
  'no run is moved off the build that Git reverts to, where the controller routes': {
    setup: { a: { kind: 'controller' } },
    events: [
      { do: 'sweep', minutes: 6 },
      { do: 'long-runs', runs: [{}] },
      { do: 'build' },
      { do: 'move' },
      { do: 'sweep', minutes: 4 },
      { do: 'revert' },
    ],
  },
  'a run that was moved three times keeps each way back after a lost ledger': {
    setup: { a: { kind: 'managed' } },
    events: [
      { do: 'long-runs', runs: [{ breaks: 'task' }] },
      { do: 'build' },
      { do: 'move', rule: { fromAll: true } },
      { do: 'build' },
      { do: 'build' },
      { do: 'lose-ledger' },
    ],
  },
  'a retirement ends though another installation asked for the worker in its course': {
    setup: { a: { kind: 'external' } },
    events: [{ do: 'rename' }, { do: 'open-rival', copied: true }, { do: 'undeclare' }],
  },
  'a teardown finishes though a retained worker has pins, and another installation holds it': {
    setup: { a: { kind: 'external', retain: true } },
    events: [
      { do: 'long-runs', runs: [{}] },
      { do: 'move', rule: { fromAll: true } },
      { do: 'build' },
      { do: 'add', withBuild: true },
      { do: 'add', withBuild: true },
      { do: 'teardown', fault: { type: 'crash', at: 1, late: true } },
      { do: 'open-rival' },
      { do: 'side-by-side', rounds: 5 },
    ],
  },
  'a teardown retires a worker that a restored ledger had not yet seen serve': {
    setup: { a: { kind: 'managed' }, b: { kind: 'managed', retain: true } },
    events: [
      { do: 'teardown', fault: { type: 'crash', at: 2, late: true } },
      { do: 'restore-ledger', back: 4 },
    ],
  },
  'a teardown finishes though its namespace went in the middle of a move': {
    setup: { a: { kind: 'managed' }, ownsNamespace: true },
    events: [
      { do: 'long-runs', runs: [{}] },
      { do: 'build' },
      { do: 'move' },
      { do: 'wake', starts: 'continue-as-new' },
      { do: 'add', fault: { type: 'hold', at: 0 } },
      { do: 'teardown' },
    ],
  },
  'a pin is found though the ledger was restored before any list showed it': {
    setup: { a: { kind: 'controller' } },
    events: [
      { do: 'revert', minutes: 6 },
      { do: 'long-runs', runs: [{}, {}, {}] },
      { do: 'build' },
      { do: 'move', rule: { perPass: 2 } },
      { do: 'sweep', minutes: 15 },
      { do: 'unmove' },
      { do: 'restore-ledger', back: 19 },
      { do: 'sweep' },
    ],
  },
  'a build that only ramped is no former Current where there never was one': {
    setup: { a: { kind: 'controller', rollback: 'SameAsRollout' } },
    events: [
      { do: 'unversioned' },
      { do: 'policy', rollout: { analysis: 'wait' } },
      { do: 'build' },
      { do: 'revert' },
      { do: 'ramp-by-hand' },
      { do: 'sweep' },
    ],
  },
  'a worker whose first build a person ramps during its teardown is still retired': {
    setup: { a: { kind: 'managed', gate: true } },
    events: [
      { do: 'rename', fault: { type: 'crash', at: 3 } },
      { do: 'sweep' },
      { do: 'teardown' },
      { do: 'ramp-by-hand' },
    ],
  },
  'unversioned workers do not take over a queue that an older deployment’s Current would get': {
    setup: { a: { kind: 'managed' } },
    events: [
      { do: 'start-auto' },
      { do: 'unversioned' },
      { do: 'kill' },
      { do: 'hold' },
      { do: 'rename', minutes: 15 },
      { do: 'slip' },
    ],
  },
  'a passing NOT_FOUND hides no leftover from a new ledger': {
    setup: { a: { kind: 'managed' } },
    events: [{ do: 'rename' }, { do: 'lose-ledger' }, { do: 'resync', fault: { type: 'not-found', at: 0 } }],
  },
  'nor does a list that leaves it out once': {
    setup: { a: { kind: 'managed' } },
    events: [{ do: 'rename' }, { do: 'lose-ledger' }, { do: 'resync', fault: { type: 'omit', at: 0 } }],
  },
  'nor does a slip to follower': {
    setup: { a: { kind: 'external' } },
    events: [{ do: 'rename' }, { do: 'lose-ledger' }, { do: 'slip-field', field: 'follower' }],
  },
  'what the ledger has under the server’s former address is no leftover': {
    setup: { a: { kind: 'external' } },
    events: [{ do: 'rename' }, { do: 'readdress' }, { do: 'teardown' }],
  },
  'a Schedule that a new ledger was told to retain is not deleted as the twin of its renamed self': {
    setup: { a: { kind: 'controller', strategy: 'Progressive' } },
    events: [
      { do: 'add', name: 'y', paused: true },
      { do: 'build' },
      { do: 'lose-ledger' },
      { do: 'add', name: 'y', policy: 'retain' },
      { do: 'prefix' },
    ],
  },
  'the teardown of a retained worker leaves no entry under its former address': {
    setup: { a: { kind: 'controller' } },
    events: [{ do: 'readdress' }, { do: 'retain' }, { do: 'teardown' }],
  },
  'a hook waits again for a watcher that has stopped since it came up': {
    setup: { a: { kind: 'managed', gate: true }, watcher: true },
    events: [
      { do: 'policy', rollout: { analysis: 'proceed', bake: true, atOnce: true } },
      { do: 'build', flaw: 'fails-at-full' },
      { do: 'build' },
    ],
  },
  'a member that cannot go back stays once its mate is mended': {
    setup: { a: { kind: 'controller' }, b: { kind: 'managed' } },
    events: [
      { do: 'policy', rollout: { analysis: 'wait', bake: true, atOnce: true, group: true }, both: true },
      { do: 'build', worker: 'b', flaw: 'fails-at-full', both: true },
    ],
  },
  'a ramp that is cleared just after the first promotion makes that build no less a fallback': {
    setup: { a: { kind: 'controller', keep: 1 } },
    events: [{ do: 'build', minutes: 1, flaw: 'gate' }, { do: 'ramp-by-hand' }],
  },
  'a passing NOT_FOUND makes no ledger forget a leftover': {
    setup: { a: { kind: 'managed' } },
    events: [
      { do: 'rename' },
      { do: 'lose-ledger' },
      { do: 'sweep' },
      { do: 'sweep', fault: { type: 'not-found', at: 0, read: 'deployments' } },
    ],
  },
  'a take-over with no Current is not undone by the note on an earlier version': {
    setup: { a: { kind: 'managed', strategy: 'Progressive', check: true } },
    events: [
      { do: 'unversioned' },
      { do: 'build' },
      { do: 'remove' },
      { do: 'return' },
      { do: 'open-rival' },
      { do: 'rebuild-beside' },
    ],
  },
  'a rename is finished by a ledger that was restored as a new installation': {
    setup: { a: { kind: 'external' } },
    events: [
      { do: 'add' },
      { do: 'change', redirects: true },
      { do: 'prefix', fault: { type: 'restore-ledger', at: 1, back: 3 } },
    ],
  },
  'a worker that a restored ledger hands back is named as a leftover': {
    setup: { a: { kind: 'external', gate: true }, b: { kind: 'managed' } },
    events: [{ do: 'restore-ledger', back: 3 }, { do: 'build' }, { do: 'remove' }],
  },
  'a worker that is retained under another manager is no orphan once the ledger is lost': {
    setup: { a: { kind: 'external' }, orphans: true },
    events: [
      { do: 'build' },
      { do: 'rollback', fault: { type: 'hold', at: 1 } },
      { do: 'retain' },
      { do: 'rename' },
      { do: 'lose-ledger' },
    ],
  },
  'a metric that was as far out on Current in its last step rejects nothing at 100%': {
    setup: { a: { kind: 'managed' } },
    events: [
      { do: 'policy', rollout: { steps: [100], analysis: 'wait', metrics: true } },
      { do: 'traffic', traffic: 'outage' },
      { do: 'build' },
      { do: 'sweep', minutes: 3 },
    ],
  },
  'a replay error under a ramp below the first step is not taken for Current’s': {
    setup: { a: { kind: 'managed' } },
    events: [
      { do: 'policy', rollout: { steps: [100], analysis: 'wait' } },
      { do: 'build', flaw: 'cannot-replay', stopsAfter: 'resources' },
      { do: 'wait', minutes: 1 },
      { do: 'ramp-by-hand' },
      { do: 'sweep' },
      { do: 'sweep', minutes: 6 },
    ],
  },
  'a member’s ramp that was raised by hand does not pull its group up': {
    setup: { a: { kind: 'managed' } },
    events: [
      { do: 'join', joins: { kind: 'managed' } },
      { do: 'policy', rollout: { analysis: 'proceed', group: true }, both: true },
      { do: 'build', both: true },
      { do: 'ramp-by-hand' },
      { do: 'sweep', minutes: 3 },
    ],
  },
  'a good build is not rejected in an outage because Current, which is down, fails nothing': {
    setup: { a: { kind: 'external' } },
    events: [
      { do: 'policy', rollout: { analysis: 'wait' } },
      { do: 'kill' },
      { do: 'traffic', traffic: 'outage' },
      { do: 'build' },
      { do: 'sweep', minutes: 6 },
    ],
  },
  'the watcher stays while a version cannot be read': {
    setup: { a: { kind: 'managed', strategy: 'Progressive' }, watcher: true },
    events: [
      { do: 'build' },
      { do: 'watcher', fault: { type: 'unreadable', at: 0, read: 'version' } },
      { do: 'wait', minutes: 2 },
    ],
  },
  'the watcher stays through a passing NOT_FOUND': {
    setup: { a: { kind: 'managed', strategy: 'Progressive' }, watcher: true },
    events: [
      { do: 'build' },
      { do: 'sweep', fault: { type: 'not-found', at: 0, read: 'deployment' } },
      { do: 'wait', minutes: 2 },
    ],
  },
  'a watcher that is killed as the ledger is lost finds the ramp again': {
    setup: { a: { kind: 'managed', strategy: 'Progressive' }, watcher: true },
    events: [{ do: 'build' }, { do: 'lose-ledger' }, { do: 'watcher' }, { do: 'wait', minutes: 2 }],
  },
  'a new watcher with an old ledger goes on searching while it cannot read a version': {
    setup: { a: { kind: 'managed', strategy: 'Progressive' }, watcher: true },
    events: [
      { do: 'build' },
      { do: 'restore-ledger', back: 4 },
      { do: 'watcher', fault: { type: 'unreadable', at: 0, read: 'version' } },
      { do: 'wait', minutes: 2 },
    ],
  },
  'a rebuilt cluster regains a worker that had left Git after a contest': {
    setup: { a: { kind: 'external' } },
    events: [
      { do: 'add' },
      { do: 'change' },
      { do: 'open-rival', role: 'no-worker', copied: true },
      { do: 'add' },
      { do: 'add', rival: true },
      { do: 'remove' },
      { do: 'rebuild-beside' },
    ],
  },
  'a rollback from a laptop races a sweep that stops the pods of its build': {
    setup: { a: { kind: 'managed', scaler: true } },
    events: [{ do: 'build' }, { do: 'build' }, { do: 'rollback', laptop: true, sweep: 'before' }],
  },
  'the watcher finds a second ramp that began just before the ledger was lost': {
    setup: { a: { kind: 'controller', strategy: 'Progressive' }, watcher: true },
    events: [
      { do: 'build' },
      { do: 'join', joins: { kind: 'external' } },
      { do: 'policy', both: true },
      { do: 'build', worker: 'b' },
      { do: 'lose-ledger' },
    ],
  },
  'a rename is reverted after the ledger from before it has come back': {
    setup: { a: { kind: 'external' } },
    events: [
      { do: 'add' },
      { do: 'add', name: 'z' },
      { do: 'drop' },
      { do: 'prefix' },
      { do: 'restore-ledger', back: 5 },
      { do: 'undo' },
    ],
  },
  'a rollback of one worker after a lost ledger leaves the watcher to another': {
    setup: { a: { kind: 'managed' }, watcher: true },
    events: [
      { do: 'join', joins: { kind: 'external' } },
      { do: 'policy', both: true },
      { do: 'build', both: true },
      { do: 'lose-ledger' },
      { do: 'rollback' },
    ],
  },
  'a move that was interrupted does not hold the last slots under the cap for good': {
    setup: { a: { kind: 'external' }, cap: 4 },
    events: [
      { do: 'long-runs', runs: [{}] },
      { do: 'build' },
      { do: 'move', rule: { fromAll: true } },
      { do: 'add', withBuild: true },
      { do: 'add', withBuild: true, fault: { type: 'crash', at: 4 } },
      { do: 'build' },
    ],
  },
  'a new watcher with an old ledger backs out a build that is already seen to be bad': {
    setup: { a: { kind: 'managed' }, watcher: true },
    events: [
      { do: 'policy', rollout: { steps: [50], analysis: 'wait' } },
      { do: 'build', flaw: 'fails-work' },
      { do: 'restore-ledger' },
      { do: 'watcher' },
    ],
  },
  'an outage does not count against a build beside a dead Current, when its own workers die too': {
    setup: { a: { kind: 'managed' }, watcher: true },
    events: [
      { do: 'kill' },
      { do: 'traffic', traffic: 'outage' },
      { do: 'policy', rollout: { steps: [25], analysis: 'wait' } },
      { do: 'build' },
      { do: 'wait', minutes: 1 },
      { do: 'kill' },
      { do: 'wait', minutes: 1 },
    ],
  },
  'a paused ramp stays watched when one look cannot read who holds the worker': {
    setup: { a: { kind: 'managed' }, watcher: true },
    events: [
      { do: 'policy' },
      { do: 'build' },
      { do: 'watcher', fault: { type: 'unreadable', at: 0, read: 'version' } },
      { do: 'pause' },
      { do: 'sweep', minutes: 3 },
    ],
  },
  'the note of a holder is found behind many builds that never became Current': {
    setup: { a: { kind: 'managed', gate: true } },
    events: [
      { do: 'rename', fault: { type: 'not-found', at: 1 } },
      { do: 'revert', fault: { at: 2, type: 'lose-ledger' } },
      { do: 'build' },
      { do: 'open-rival' },
      { do: 'build' },
      { do: 'teardown', rival: true },
    ],
  },
  'an orphans rule stops no pods of a retained worker that has another manager': {
    setup: { a: { kind: 'managed', retain: true }, orphans: true },
    events: [
      { do: 'hold' },
      { do: 'build' },
      { do: 'rename' },
      { do: 'lose-ledger' },
      { do: 'open-rival' },
      { do: 'add', endpoint: true },
      { do: 'add', rival: true, endpoint: true },
      { do: 'rebuild-beside' },
    ],
  },
  'a rejected build that a person ramps just after the watcher’s last look is left to the sweep': {
    setup: { a: { kind: 'external', strategy: 'Progressive' }, watcher: true },
    events: [{ do: 'build' }, { do: 'abort' }, { do: 'ramp-by-hand', racing: true }, { do: 'build' }],
  },
  'a ramp rises to Git’s new first step before any pass has seen its traffic': {
    setup: { a: { kind: 'managed' } },
    events: [
      { do: 'policy', rollout: { analysis: 'wait' } },
      { do: 'traffic', traffic: 'none' },
      { do: 'build', flaw: 'fails-work' },
      { do: 'sweep', minutes: 3 },
      { do: 'traffic' },
      { do: 'policy', rollout: { steps: [80], analysis: 'proceed' } },
    ],
  },
  'a good build passes its step after Current has gone back under it': {
    setup: { a: { kind: 'managed' } },
    events: [
      { do: 'policy', rollout: { analysis: 'wait', bake: true } },
      { do: 'build', flaw: 'crawls' },
      { do: 'promote', full: true },
      { do: 'build' },
    ],
  },
  'a ramp’s workers die while its queue’s Current is that of the worker’s former name': {
    setup: { a: { kind: 'external' }, watcher: true },
    events: [
      { do: 'rename' },
      { do: 'policy', rollout: { analysis: 'wait' } },
      { do: 'build', flaw: 'fails-work' },
      { do: 'rename' },
    ],
  },
  'a retained worker that never polled has an entry under two addresses': {
    setup: { a: { kind: 'managed', strategy: 'Manual', retain: true }, orphans: true },
    events: [{ do: 'readdress' }, { do: 'rename' }],
  },
  'another installation takes back a run that was moved twice': {
    setup: { a: { kind: 'managed' } },
    events: [
      { do: 'long-runs', runs: [{ breaks: 'task' }] },
      { do: 'move', rule: { fromAll: true, replay: true } },
      { do: 'build' },
      { do: 'wake' },
      { do: 'build' },
      { do: 'sweep', minutes: 3 },
      { do: 'sweep', minutes: 3 },
      { do: 'wait', minutes: 3 },
      { do: 'sweep', minutes: 3 },
      { do: 'wait', minutes: 3 },
      { do: 'open-rival' },
      { do: 'add' },
    ],
  },
  'an adopted Schedule with the policy delete is renamed while the cluster is lost': {
    setup: { a: { kind: 'managed' } },
    events: [
      { do: 'add', policy: 'retain' },
      { do: 'add', name: 'z' },
      { do: 'drop' },
      { do: 'add', policy: 'delete' },
      { do: 'prefix' },
      { do: 'rebuild' },
    ],
  },
  'Schedules that were renamed one at a time do not count together once the cluster is lost': {
    setup: { a: { kind: 'controller', strategy: 'AllAtOnce' } },
    events: [
      { do: 'add' },
      { do: 'add', name: 'z' },
      { do: 'prefix', name: 'x', fault: { type: 'not-found', at: 0 } },
      { do: 'change', withBuild: true, fault: { type: 'pin', at: 0 } },
      { do: 'prefix', name: 'z' },
      { do: 'build' },
      { do: 'rebuild' },
    ],
  },
  'a pause that was given under a stranger’s manager identity outlasts an old ledger': {
    setup: { a: { kind: 'external' } },
    events: [
      { do: 'policy' },
      { do: 'hold' },
      { do: 'build' },
      { do: 'pause' },
      { do: 'restore-ledger', back: 10 },
      { do: 'unhold' },
      { do: 'sweep', minutes: 60 },
    ],
  },
  'so does an abort': {
    setup: { a: { kind: 'external' } },
    events: [
      { do: 'policy' },
      { do: 'hold' },
      { do: 'build' },
      { do: 'abort' },
      { do: 'restore-ledger', back: 10 },
      { do: 'unhold' },
      { do: 'sweep', minutes: 60 },
    ],
  },
  'a failed read does not start the wait for dead workers again': {
    setup: { a: { kind: 'managed' } },
    events: [
      { do: 'policy' },
      { do: 'build' },
      { do: 'kill' },
      { do: 'wait', minutes: 3 },
      { do: 'sweep' },
      { do: 'sweep', fault: { type: 'unreadable', at: 0, read: 'version' } },
      { do: 'sweep', minutes: 6 },
    ],
  },
  'a teardown stores Git’s retain in a ledger from before it': {
    setup: { a: { kind: 'external' }, orphans: true },
    events: [{ do: 'retain' }, { do: 'restore-ledger' }, { do: 'teardown' }],
  },
  'an abandoned build that ramped again does not hide that the previous Current was deleted': {
    setup: { a: { kind: 'managed' }, noDelays: true, watcher: true },
    events: [
      { do: 'build' },
      { do: 'override', back: 1 },
      { do: 'revert' },
      { do: 'build' },
      { do: 'policy' },
      { do: 'revert' },
      { do: 'start-pinned' },
      { do: 'build' },
      { do: 'promote' },
      { do: 'sweep', minutes: 6 },
      { do: 'sweep', minutes: 15 },
      { do: 'rollback' },
    ],
  },
  'a description that leaves out the previous build does not let the next one cut a bake short': {
    setup: { a: { kind: 'managed' } },
    events: [
      { do: 'policy', rollout: { steps: [100], analysis: 'proceed', bake: true } },
      { do: 'build' },
      { do: 'sweep', minutes: 3 },
      { do: 'build', fault: { type: 'omit', at: 0 } },
    ],
  },
  'a rejected build that crashes loses a ramp set by hand while a new ledger waits to take over': {
    setup: { a: { kind: 'managed' }, watcher: true },
    events: [
      { do: 'policy' },
      { do: 'build', flaw: 'crashes' },
      { do: 'wait', minutes: 6 },
      { do: 'sweep', minutes: 6 },
      { do: 'ramp-by-hand' },
      { do: 'lose-ledger' },
      { do: 'resize' },
    ],
  },
  'a crashing build that Git has left loses its ramp while a new ledger waits to take over': {
    setup: { a: { kind: 'managed' } },
    events: [
      { do: 'policy' },
      { do: 'build', flaw: 'crashes' },
      { do: 'sweep', minutes: 1 },
      { do: 'sweep', minutes: 6 },
      { do: 'sweep', minutes: 1 },
      { do: 'lose-ledger' },
      { do: 'sweep', minutes: 6 },
      { do: 'build' },
      { do: 'sweep', minutes: 1 },
      { do: 'revert' },
    ],
  },
  'idle runs are asked in time although our clock is behind and a queue is slow to follow': {
    setup: { a: { kind: 'managed' }, skew: -5, watcher: true },
    events: [
      { do: 'stick-routing' },
      { do: 'policy', rollout: { analysis: 'proceed' } },
      { do: 'build', flaw: 'cannot-replay' },
      { do: 'sweep', minutes: 3 },
    ],
  },
  'a member that was Manual for a while no longer goes back with its group': {
    setup: { a: { kind: 'external', check: true }, watcher: true },
    events: [
      { do: 'join', joins: { kind: 'managed' } },
      { do: 'policy', rollout: { analysis: 'wait', bake: true, group: true }, both: true },
      { do: 'build', worker: 'b', flaw: 'fails-at-full', both: true },
      { do: 'wait', minutes: 6 },
      { do: 'slip-field', field: 'strategy', minutes: 60 },
    ],
  },
  'a pause goes if both its namespace and the ledger are lost': {
    setup: { a: { kind: 'managed' } },
    events: [{ do: 'hold' }, { do: 'build' }, { do: 'pause' }, { do: 'namesake' }, { do: 'restore-ledger', back: 17 }],
  },
  'a copy that only a lost ledger tied to its server is not named for the cleanup': {
    setup: { a: { kind: 'managed' } },
    events: [
      { do: 'build', fault: { type: 'pin', at: 1 } },
      { do: 'readdress' },
      { do: 'lose-ledger' },
      { do: 'sweep' },
    ],
  },
  'a deployment that was handed back under another manager is no leftover once that is unset': {
    setup: { a: { kind: 'external', strategy: 'Manual' } },
    events: [{ do: 'sweep', minutes: 1 }, { do: 'hold' }, { do: 'rollback', back: 2 }, { do: 'rename' }],
  },
};

it.each(Object.entries(HISTORIES))('%s', async (_, history) => {
  const trace: string[] = [];
  expect(await check(history, undefined, trace), trace.join('\n')).toBeUndefined();
});

import type { Event } from '../history.js';
import { answering, between, forgetting, lie, misread, onlyIf, setting } from './deceits.js';
import { type Guard, history, LATER, LOSS } from './guard.js';

const MOVE: Event[] = [{ do: 'build' }, { do: 'move' }];
const nothing = () => 0;

/** Every NOT_FOUND is taken for something that this process has deleted, which needs no second reading. */
const trustingNotFound = answering((fact) => (fact.state === 'absent' ? { ...fact, deleted: true } : fact));

/** Until its first write, a pass gets the answers that it got before. */
const staleReads = between((backend) => {
  let answers: Map<string, unknown> | undefined = new Map();
  return {
    async read(read) {
      const fact = answers?.get(JSON.stringify(read)) ?? (await backend.read(read));
      answers?.set(JSON.stringify(read), fact);
      return fact;
    },
    write(action) {
      answers = undefined;
      return backend.write(action);
    },
  };
});

/** The build whose name no count can match seems to have a plain one. */
const plainNames = between((backend) => {
  const swap = (value, from: string, to: string) => JSON.parse(JSON.stringify(value).replaceAll(from, to));
  return {
    read: async (read) => swap(await backend.read(swap(read, '"plain"', '"odd\\n"')), '"odd\\n"', '"plain"'),
    write: (action) => backend.write(swap(action, '"plain"', '"odd\\n"')),
  };
});

/** The guards of pruning, retirement and moves. */
export const VERSION_GUARDS: Guard[] = [
  ['the pinned count', lie('pinned', nothing), /live work/, 860],
  [
    'the count of the work on a version with no Deployment',
    lie('pinned', nothing),
    /stranded with no Deployment/,
    history([{ do: 'start-pinned' }, { do: 'build' }, { do: 'rebuild' }, LATER]),
  ],
  [
    'the Deployments that the ledger remembers',
    forgetting('deployed'),
    /does not tell the cleanup/,
    history([{ do: 'start-pinned' }, { do: 'build' }, LATER]),
  ],
  [
    'the age of an old version’s backlog',
    lie('version', setting({ backlogAge: 0 })),
    /stranded with no live worker/,
    history([{ do: 'start-pinned' }, { do: 'build' }, { do: 'kill', back: 1 }, { do: 'override', back: 1 }, LATER]),
  ],
  ['the backlog check', lie('version', setting({ backlog: 0 })), /live work/, 308],
  [
    'the hold',
    lie('deployment', setting({ manager: undefined })),
    /under a hold/,
    history([{ do: 'hold' }, { do: 'build' }]),
  ],
  [
    'the fresh read after taking the Lease',
    staleReads,
    /live work|under a hold/,
    history([{ do: 'policy' }, { do: 'build' }, { ...LATER, fault: { type: 'hold', at: 0 } }]),
  ],
  [
    'the count beside a missing description',
    lie('running', nothing),
    /finalizer|is scaled to zero|stripped|leaks/,
    134,
  ],
  ['the list of countable names', plainNames, /live work/, history([{ do: 'odd-build' }, LATER])],
  [
    'the check of where a queue routes',
    lie('queue', setting({ current: undefined })),
    /a queue routes to/,
    history([{ do: 'stick-routing' }, { do: 'build' }, LATER, LATER]),
  ],
  [
    'the abandoned builds',
    lie('deployment', ({ versions, ...rest }) => ({
      ...rest,
      versions: versions.map((one) => ({ ...one, firstActivatedAt: one.lastCurrentAt })),
    })),
    /abandoned/,
    history([{ do: 'build' }, { do: 'revert' }], { a: { kind: 'managed', keep: 1 } }),
  ],
  [
    'the times of an old server',
    lie('deployment', setting({ firstActivatedAt: undefined, deactivatedAt: undefined })),
    /roll back to is deleted/,
    history([{ do: 'build' }, LATER, LATER], { a: { kind: 'managed', keep: 1 }, oldServer: true }),
  ],
  ['the server’s clock', lie('clock', nothing), /cut short|scaledownDelay|never|unpolled|Current is not/, 2],
  [
    'the version’s own drainage',
    lie('drainage', () => ({})),
    /leaks|never/,
    history([{ do: 'build' }], { losesDrained: true }),
  ],
  [
    'the second reading of something missing',
    trustingNotFound,
    /leaks|is scaled to zero|stripped|finalizer|before its record/,
    history([{ do: 'remove', fault: { type: 'not-found', at: 0, read: 'deployment' } }]),
  ],
  [
    'the doubt about a NOT_FOUND',
    trustingNotFound,
    /live work|does not fit|where nothing polls/,
    history([
      { do: 'build' },
      { do: 'sweep', minutes: 6 },
      { do: 'override', back: 1 },
      { ...LATER, fault: { type: 'not-found', at: 0, read: 'pinned' } },
    ]),
  ],
  ['the take-over of old copies', misread(setting({ takeOverFrom: (listed) => listed && [] })), /leaks|never/, 1767],
  ['the ledger’s note of a worker’s copies', forgetting('copies'), /leaks/, history([{ do: 'remove' }])],

  [
    'the wait for unpinned work before a retirement',
    lie('unpinned', nothing),
    /where nothing polls/,
    history([{ do: 'start-auto' }, { do: 'remove' }], { noDelays: true }),
  ],
  ['the wait after a removal', misread(setting({ scaledownDelay: 0 })), /time to revert/, 20],
  [
    'the wait after the last workflow',
    lie('last-closed', nothing),
    /time to revert/,
    history([{ do: 'slip', minutes: 15, side: true }]),
  ],
  [
    'the check for Schedules',
    lie('schedules', () => []),
    /a Schedule feeds/,
    history([{ do: 'schedule' }, { do: 'remove' }, LATER]),
  ],
  ['serving again for late work', forgetting('formerCurrent'), /stranded/, 193],
  [
    'the note of a retained worker',
    onlyIf(({ losses }) => losses, lie('notes', setting({ retain: undefined }))),
    /retained worker/,
    history([{ do: 'remove' }, ...LOSS], { a: { kind: 'managed', retain: true }, orphans: true }),
  ],
  ['the proof of our own namespace delete', forgetting('namespaceDeleted'), /leaks|never finishes/, 27],

  [
    'the ledger’s note of the runs to try',
    forgetting('trying'),
    /before the ledger names it/,
    history([{ do: 'long-runs', runs: [{}] }, ...MOVE]),
  ],
  [
    'the memory of refused runs',
    forgetting('refused'),
    /tried again/,
    history([{ do: 'long-runs', runs: [{ breaks: 'replay' }] }, ...MOVE, LATER]),
  ],
  [
    'the limit of runs in a pass',
    misread(setting({ perPass: 100 })),
    /more runs than perPass/,
    history([{ do: 'long-runs', runs: Array(8).fill({}) }, { do: 'build' }, { do: 'move', rule: { perPass: 2 } }]),
  ],
  [
    'the undoing of a withdrawn move',
    lie('moved', setting({ runs: (runs) => runs.filter?.(({ state }) => state !== 'waiting') ?? runs })),
    /after its move left Git/,
    history([{ do: 'long-runs', runs: [{}] }, ...MOVE, { do: 'unmove' }]),
  ],
  [
    'the search for pins after a lost ledger',
    onlyIf(({ losses }) => losses, lie('moved', setting({ runs: [] }))),
    /pin is left|lost its way back|not taken back/,
    history([{ do: 'long-runs', runs: [{}] }, ...MOVE, ...LOSS]),
  ],
  [
    'the stop after three failures',
    lie('move-failures', () => ({ runs: [], unnoted: false })),
    /has failed three/,
    history([
      { do: 'long-runs', runs: Array(8).fill({ breaks: 'run', busy: true }) },
      { do: 'build' },
      { do: 'move', rule: { perPass: 2 } },
      LATER,
      LATER,
      LATER,
    ]),
  ],
  [
    'the look for runs that have come back',
    lie('moved-off', setting({ returned: 0 })),
    /live work/,
    history(
      [
        { do: 'long-runs', runs: [{ breaks: 'task', busy: true }] },
        ...MOVE,
        { do: 'sweep', minutes: 15 },
        { do: 'restore-ledger' },
        { do: 'sweep' },
        { do: 'build' },
      ],
      { a: { kind: 'managed', scaler: true } },
    ),
  ],
  [
    'the versions that are restored',
    misread(setting({ restored: undefined })),
    /from under Git/,
    history(
      [
        { do: 'start-pinned' },
        { do: 'build', minutes: 1 },
        { do: 'rebuild' },
        { do: 'restore' },
        { do: 'finish' },
        LATER,
        LATER,
        LATER,
        LATER,
      ],
      { a: { kind: 'managed' } },
    ),
  ],
  ['the heartbeat check', lie('busy-slots', nothing), /while they run an activity/, 2355],
];

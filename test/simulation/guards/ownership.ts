import { decodeTenure, encodeTenure, type Tenure } from '../../../src/core/tenure.js';
import { IDENTITY } from '../git.js';
import type { Event } from '../history.js';
import type { World } from '../world.js';
import { type Deceit, garbling, given, lie, misread, misremembered, onlyIf, setting, together } from './deceits.js';
import { type Guard, history, LATER } from './guard.js';

const EXTRA: Event = { do: 'declare', namespace: 'extra', policy: 'delete' };
const NO_EXTRA: Event = { do: 'undeclare', namespace: 'extra' };
const RIVAL: Event[] = [{ do: 'open-rival' }, { do: 'side-by-side', rounds: 5 }];
/** The worker's new build never polls, so a create waits. */
const STUCK: Event = { do: 'build', flaw: 'never-ready' };

const hasLeft = ({ git }: World) => !git.namespaces.has('extra');

const lieAboutTenure = (edit: (tenure: Tenure, world: World) => Tenure) =>
  lie('notes', (notes, world) => setting({ tenure: (text) => encodeTenure(edit(decodeTenure(text), world)) })(notes));

/** A namesake passes for the namespace that the ledger knows. */
const samePlace = together(
  lie('namespace', (live, { ledger }) => ({
    ...live,
    id: 'same',
    marks: { owner: IDENTITY, installation: `${ledger.installation}.8c`, policy: 'delete.created', ...live.marks },
  })),
  garbling((action, { server }) =>
    'id' in action ? { ...action, id: server.namespaces.get(action.namespace)?.id } : action,
  ),
);

/** The intent lacks the Schedules that have yet to be created, unless there is no other. */
const nothingIsMissing = misread((intent, { server: { owned } }) => ({
  ...intent,
  schedules: intent.schedules?.filter(({ name }) => owned.find({ type: 'schedule', name }) || owned.all().length === 0),
}));

/** Once it has left Git, a Schedule seems to have been paused by a person, so it is kept for a day as it is. */
const seemsPaused = lie('schedule', (live, { git }, read) =>
  git.owned.declared.some(({ name }) => name === read.name)
    ? live
    : setting({ paused: true, irreplaceable: 'a pause' })(live),
);

const neverDegraded: Deceit = { report: setting({ health: (health) => (health === 'Degraded' ? undefined : health) }) };

/** The guards of namespaces and Schedules, of installations, and of the ledger. */
export const OWNERSHIP_GUARDS: Guard[] = [
  [
    'the identity check',
    samePlace,
    /namespace that is not ours/,
    history([EXTRA, { do: 'namesake', namespace: 'extra' }, NO_EXTRA]),
  ],
  [
    'borrowing',
    lie('namespace', setting({ owner: undefined, retention: 1 })),
    /another package’s/,
    history([{ do: 'other-package' }]),
  ],
  [
    'giving a mark back',
    onlyIf(hasLeft, lie('namespace', setting({ borrowers: undefined }))),
    /keeps our mark/,
    history([{ do: 'other-package', namespace: 'extra' }]),
  ],
  [
    'the policy in the marks',
    onlyIf(hasLeft, lie('namespace', setting({ policy: 'delete.created' }))),
    /namespace that is not ours/,
    history([EXTRA, { ...EXTRA, policy: 'retain' }, { do: 'restore-ledger', back: 1 }, NO_EXTRA]),
  ],
  [
    'the count of standalone activities',
    lie('namespace-activities', () => 0),
    /running activity/,
    history([EXTRA, { do: 'standalone-activity', namespace: 'extra' }, NO_EXTRA]),
  ],
  [
    'the check for other teams’ workers',
    lie('queue', setting({ pollers: (all) => all.filter(({ build }) => build?.deployment !== 'team/theirs') })),
    /another team/,
    history([EXTRA, { do: 'other-workers', namespace: 'extra' }, NO_EXTRA, LATER], { deleteAfter: 15 }),
  ],
  [
    'a namespace’s wait for its removed workers',
    together(
      misread(setting({ scaledownDelay: 0 })),
      lie('schedules', () => [{ name: 'nightly', queue: 'a' }]),
    ),
    /namespace is deleted while/,
    history([{ do: 'slip' }], { ownsNamespace: true }),
  ],
  [
    'the day for a namespace with history',
    misread(setting({ deleteAfter: 0 })),
    /history is deleted within a day/,
    history([EXTRA, { do: 'other-workers', namespace: 'extra' }, NO_EXTRA]),
  ],
  ['the failure at hookTimeout', { report: setting({ outcome: 'done' }) }, /still to make/, 7444],
  [
    'the wait for a replacement',
    nothingIsMissing,
    /replacement is missing/,
    history([{ do: 'add' }, STUCK, { do: 'prefix' }, LATER]),
  ],
  [
    'the old name’s pause before the new one fires',
    together(
      seemsPaused,
      garbling((action) => (action.type === 'mark-schedule' ? { ...action, paused: undefined } : action)),
    ),
    /fires twice/,
    history([{ do: 'add' }, { do: 'prefix' }]),
  ],
  [
    'the day for a Schedule that a person paused',
    lie('schedule', setting({ irreplaceable: undefined })),
    /no time to revert/,
    history([{ do: 'add' }, { do: 'pause-by-hand' }, { do: 'drop' }]),
  ],
  [
    'the test of an unmarked Schedule',
    misread(setting({ schedules: (all) => all.map((one) => ({ ...one, adopt: true })) })),
    /another team’s Schedule/,
    history([{ do: 'make-by-hand' }, { do: 'edit-by-hand', redirects: true }, { do: 'add' }]),
  ],

  [
    'the wait for a silent holder',
    onlyIf(
      ({ name }) => name === 'rival',
      lieAboutTenure(({ holder, claim }) => ({ holder, claim: claim && { ...claim, at: 0 } })),
    ),
    /live installation holds is taken/,
    history(RIVAL),
  ],
  [
    'the answer to a claim',
    onlyIf(
      ({ name }) => name === 'first',
      lieAboutTenure(({ holder }) => ({ holder })),
    ),
    /is taken|goes unreported/,
    history(RIVAL),
  ],
  ['the report of a rival', neverDegraded, /goes unreported/, history(RIVAL)],
  [
    'the take-over from a lost cluster',
    lieAboutTenure(({ holder, claim }, { now }) => ({ holder, claim: claim && { ...claim, at: now } })),
    /former installation|never/,
    history([{ do: 'rebuild' }]),
  ],
  [
    'the name in a ledger',
    misremembered((ledger, { git }) =>
      setting({ package: (named) => named && { ...named, name: git.commit().intent.name, identity: undefined } })(
        ledger,
      ),
    ),
    /another package’s ledger/,
    history([{ do: 'share-ledger' }]),
  ],
  [
    'calling a teardown off',
    given(() => ({ callsOffTeardown: false })),
    /sync never succeeds/,
    history([{ do: 'start-pinned' }, { do: 'teardown', byHand: true }, { do: 'build' }]),
  ],
];

// A build that bakes, or whose group is not through yet, is Current on probation: it may still go back to the previous one.
import { catchMissingFact } from '../../../core/require-fact.js';
import { listed } from '../../../core/words.js';
import { rampEpochOf, writeNote } from '../deployment/notes.js';
import { attemptAt, type Probation, probationOf, wasBackedOut } from '../deployment/probation.js';
import { type Decision, routingWrite, servingBuild, versionOf, type WorkerState } from '../deployment/state.js';
import { routes } from '../deployment/subjects.js';
import type { Item, Routing } from '../types.js';
import type { Advance } from './advance.js';
import { bakeEnd, judgeBake } from './bake.js';
import { PASS, type Position, type Verdict } from './checks/check.js';
import { awaitNoCrashes, LOOK_EVERY } from './dead.js';
import { groupRejected } from './group.js';
import { matesOf, whyMateIsOut } from './mates.js';
import { readinessOf } from './readiness.js';
import { recordsOf } from './records.js';
import { leftBehind, stillStarted } from './rollback.js';
import { rejectedItem, rolloutUnreadable } from './route.js';
import { mayWatch } from './standing-by.js';
import { hasFailedProbation, type Stops, stopsOf } from './stops.js';
import type { RolloutSummary } from './summary.js';

/** Puts the note of a probation before the promotion that needs one. There is no promotion without it. */
export function withProbation(position: Position, advanced: Advance): Advance {
  const { state, target, transition, rollout, percentage } = position;
  const [first, ...rest] = advanced.items;
  const previous = servingBuild(state);
  if (first?.action?.type !== 'set-current' || transition.kind === 'rollback' || previous === undefined)
    return advanced;
  const mates = releasedWith(position);
  const isBaked = Boolean(rollout.analysis?.bake);
  // A Current that is rejected itself is no way back.
  const hasWayBack = () => !hasFailedProbation(state, rollout.attempt);
  const note: Probation = {
    kind: 'probation',
    previous,
    previousSince: versionOf(state, previous)?.lastCurrentAt,
    attempt: rollout.attempt,
    idleSince: percentage === 100 ? state.deployment.rampChangedAt : undefined,
    mates: mates.length > 0 ? Object.fromEntries(mates) : undefined,
    stage: (isBaked || mates.length > 0) && hasWayBack() ? (isBaked ? 'baking' : 'baked') : 'over',
  };
  // The note of an earlier promotion must go, since Temporal 1.29 could not tell it from this one's.
  if (note.stage === 'over' && !wasBackedOut(state, target)) return advanced;
  const notes = record(state, target, note);
  const hasFailed = notes.some(({ action }) => action && state.context.hasFailed(action));
  return { ...advanced, items: [...notes, ...(hasFailed ? [] : [first]), ...rest] };
}

/** The mates' builds that are still on their way, or that became Current a moment ago and wait for this one. */
function releasedWith({ state: own, target }: Position): [key: string, buildId: string][] {
  return matesOf(own).mates.flatMap(({ key, state, position }): [string, string][] => {
    const isWaiting = () => probationOf(state)?.mates?.[own.worker.key] === target;
    const buildId = position?.target ?? (isWaiting() ? servingBuild(state) : undefined);
    return buildId === undefined ? [] : [[key, buildId]];
  });
}

export interface OnProbation extends Decision {
  readonly summary?: RolloutSummary | undefined;
  /** Current's own. */
  readonly stops?: Stops | undefined;
}

/** Judges a Current that is on probation, whichever build Git names by now. */
export function planProbation(state: WorkerState, routing: Routing): OnProbation | undefined {
  const buildId = servingBuild(state);
  if (buildId === undefined || !mayWatch(state)) return undefined;
  const probation = catchMissingFact<Probation | string | undefined>(() => probationOf(state), String);
  if (typeof probation === 'string')
    return { items: [rolloutUnreadable(probation)], summary: { watched: state.entry?.watched } };
  if (!probation) return undefined;
  if (!routes(state.worker)) return { items: record(state, buildId, { ...probation, stage: 'over' }) };

  const { rollout } = routing;
  const { command } = state.context;
  const isInGit = buildId === state.target;
  const attempt = attemptAt(state, buildId, rollout.attempt);
  // A command goes by the attempt in Git.
  const isAborted = isInGit && command?.type === 'abort' && command.workers?.includes(state.worker.key);
  const stops = stopsOf(state, buildId, isAborted ? rollout.attempt : attempt);
  const { steering } = recordsOf(state.entry, buildId, rollout.attempt, false);
  const pausedBy = isInGit && stops.pause?.attempt === rollout.attempt ? stops.pause.by : undefined;
  // The holder may be at a later attempt, so until it is replaced only new evidence counts, and a person's abort.
  const earlier = !state.authority.heldBy || command?.type === 'abort' ? stops.rejection?.why : undefined;
  const bake = { state, rollout, buildId, probation, pausedBy, isPromoted: steering?.full === true };
  const verdict = catchMissingFact<Verdict>(
    () => (earlier ? { is: 'reject', why: earlier } : probation.stage === 'baking' ? judgeBake(bake) : PASS),
    (message) => ({ is: 'wait', item: rolloutUnreadable(message) }),
  );
  const why = verdict.is === 'reject' ? verdict.why : undefined;
  const items = catchMissingFact(
    () =>
      why === undefined
        ? withMates(state, buildId, probation, verdict)
        : goBack(state, probation, 'it is rejected', rejectedItem(routing, buildId, why)),
    (message) => [rolloutUnreadable(message)],
  );
  const { previous, stage } = probation;
  const epoch = rampEpochOf(state.deployment);
  return {
    items: items.map((item) => ({ buildId, ...item })),
    memory: { steering, silent: verdict.silent },
    summary: {
      ...verdict.summary,
      probation: { buildId, previous, until: stage === 'baking' ? bakeEnd(state, rollout) : undefined },
      watched: items.length > 0 || undefined,
      steering: isInGit ? { pausedBy, isRejected: why !== undefined, revision: stops.revision, epoch } : undefined,
    },
    stops: { ...stops, rejection: why === undefined ? undefined : { buildId, attempt, why } },
  };
}

/** For a Current that is not rejected itself. It goes back with a mate, or else stays on probation until all are through. */
function withMates(state: WorkerState, buildId: string, probation: Probation, verdict: Verdict): Item[] {
  const { mates, unread } = probation.mates ? matesOf(state) : { mates: [], unread: undefined };
  const released = mates.flatMap((mate) => {
    const theirs = Object.entries(probation.mates ?? {}).find(([key]) => key === mate.key)?.[1];
    return theirs === undefined ? [] : { mate, theirs };
  });
  // Once the mate serves the build that Git has put in its place, going back would only be undone again.
  const [out] = released
    .filter(
      ({ mate: { state: other }, theirs }) => other.target === theirs || other.target !== other.deployment.current,
    )
    .flatMap(({ mate, theirs }) => whyMateIsOut(state, mate, theirs) ?? []);
  if (out !== undefined) return goBack(state, probation, out, groupRejected(buildId, out));
  if (verdict.is === 'wait') return [verdict.item];
  const baked = record(state, buildId, { ...probation, stage: 'baked' });
  if (unread !== undefined) return [...baked, rolloutUnreadable(unread)];
  const pending = released.filter(({ mate, theirs }) =>
    mate.state.deployment.current === theirs
      ? probationOf(mate.state)?.stage === 'baking'
      : mate.state.target === theirs,
  );
  if (pending.length === 0) return record(state, buildId, { ...probation, stage: 'over' });
  const message = `${buildId} is Current, and goes back to ${probation.previous} if the rest of its group fails: ${listed(pending.map(({ mate }) => mate.key))}.`;
  return [...baked, { reason: 'awaiting-group', message, recheckAfter: LOOK_EVERY }];
}

function record(state: WorkerState, buildId: string, note: Probation): Item[] {
  const what = {
    baking: `bakes, and goes back to ${note.previous} if it goes bad`,
    baked: `goes back to ${note.previous} if the rest of its group fails`,
    over: 'is not on probation any more',
  }[note.stage];
  const message = `Records in Temporal that ${buildId} ${what}.`;
  return state.authority.heldBy
    ? []
    : writeNote(state, buildId, note, { reason: 'record-probation', message, buildId });
}

/** Current goes back as soon as the previous build can serve. Until then a bad build is better than none. */
function goBack(state: WorkerState, { previous }: Probation, why: string, standing: Item): Item[] {
  const serving = servingBuild(state);
  const { blocker, excused } = readinessOf(state, previous, { goingBack: true, fullSize: true });
  const message = `Rolls back: ${previous} becomes Current in place of ${serving}, because ${why}.${leftBehind(state, serving)}${stillStarted(state, previous)}`;
  const action = {
    type: 'set-current',
    ...routingWrite(state),
    buildId: previous,
    ignoreMissingQueues: excused,
  } as const;
  return [
    { ...(blocker ?? awaitNoCrashes(state, previous) ?? { reason: 'rollback', message, action }), buildId: previous },
    standing,
  ];
}

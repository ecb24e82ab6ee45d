import { MINUTE } from '../../src/core/duration.js';
import type { Read } from '../../src/kinds/index.js';
import type { Build } from '../../src/kinds/worker/deployment/facts.js';
import type { MovedRun, MovedRuns, MoveFailures, MoveReads } from '../../src/kinds/worker/moves/facts.js';
import { type LongRun, pinOf, WORKFLOW_TYPE } from './moves.js';
import { isSame } from './temporal.js';
import type { World } from './world.js';

/** The reads of a move, which find only what the backend's queries would. */
export function answerMoves(world: World, read: Read<Exclude<keyof MoveReads, 'move-results'>>): unknown {
  switch (read.type) {
    case 'movable': {
      const runs = listedOn(world, read)
        .filter(({ run }) => read.queues.includes(run.queue))
        .map(({ runId, startedAt }) => ({ workflowId: runId, runId, type: WORKFLOW_TYPE, startedAt }));
      return { total: runs.length, runs };
    }
    case 'moved':
      return moved(world, read);
    case 'pin-leads': {
      const onto = listedOn(world, read).filter(({ used }) => !used.includes(read.buildId));
      return [...new Set([...onto, ...movedOff(world, read)].filter(hasPin).map(({ override }) => override))];
    }
    case 'moved-off': {
      const runs = movedOff(world, read);
      return {
        pins: runs.filter((one) => hasPin(one) && [pinOf(one).from, one.served].includes(read.buildId)).length,
        returned: runs.filter(({ run }) => isSame(run.pinned, read)).length,
        activities: 0,
      };
    }
    case 'failed-in-a-row':
      return 0;
    case 'move-failures':
      return world.moves.exists(read) ? failures(world, read) : undefined;
  }
}

const hasPin = ({ pins }: LongRun) => pins.length > 0;
const shownOn = ({ run }: LongRun) => run.shownOn ?? run.pinned;

function listedOn({ moves }: World, build: Build): LongRun[] {
  return moves.open.filter((one) => isSame(shownOn(one), build));
}

function movedOff({ moves }: World, build: Build): LongRun[] {
  return moves.open.filter(
    (one) =>
      shownOn(one).deployment === build.deployment && !isSame(shownOn(one), build) && one.used.includes(build.buildId),
  );
}

function moved(world: World, read: Read<'moved'>): MovedRuns {
  const { startedBy = 0, checkedUntil = 0, buildId } = read;
  const listed = listedOn(world, read).filter(
    ({ startedAt, used }) => startedAt <= startedBy || startedAt > checkedUntil || !used.includes(buildId),
  );
  const pinned = listed.filter((one) => one.override === buildId && hasPin(one));
  // The smallest sample that the backend could take: of the idle runs that are alike, only one.
  const idle = pinned.filter(
    (one) => !read.all && stateOf(one) === 'waiting' && !one.hasTask && !one.used.includes(buildId),
  );
  const alike = (a: LongRun, b: LongRun) => a.used.join() === b.used.join() && pinOf(a).from === pinOf(b).from;
  const left = idle.filter((one) => one.used.length > 0 && idle.find((other) => alike(one, other)) !== one);
  const runs = pinned
    .filter((one) => !left.includes(one))
    .map((one) => ({
      workflowId: one.runId,
      runId: one.runId,
      from: pinOf(one).from,
      state: stateOf(one),
      type: WORKFLOW_TYPE,
      hasTask: one.hasTask,
    }));
  const newest = Math.max(0, ...listed.map(({ startedAt }) => startedAt));
  const heirs = pinned.filter((one) => pinOf(one).inherited).map(({ startedAt }) => startedAt);
  return {
    readAt: world.now + (world.setup.skew ?? 0) * MINUTE,
    unchecked: left.length > 0 ? left.map(({ used }) => ({ waitingFrom: used, runs: 1 })) : undefined,
    runs,
    checkedUntil: Math.min(newest, ...heirs) - MINUTE,
  };
}

function stateOf(one: LongRun): MovedRun['state'] {
  if (one.served === one.override || pinOf(one).inherited) return 'arrived';
  return one.isFailing ? 'failing' : 'waiting';
}

function failures({ moves }: World, read: Read<'move-failures'>): MoveFailures {
  const { noted } = moves.harmOf(read);
  const runs = [
    ...new Map(
      [...(read.sources.length > 0 ? moves.failuresOn(read) : []), ...noted].map((run) => [run.runId, run]),
    ).values(),
  ];
  return { runs, unnoted: runs.length > noted.length };
}

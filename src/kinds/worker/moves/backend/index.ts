import type { Connections } from '../../../../clients/temporal/connections.js';
import type { Scope } from '../../../../core/facts.js';
import type { VersionDescriber } from '../../deployment/backend/describe-version.js';
import type { BackendPart } from '../../deployment/backend/part.js';
import type { DeploymentRef } from '../../deployment/facts.js';
import type { MoveAction, MoveReads, MoveResult, MoveRuns } from '../facts.js';
import { failedInARow, failureReader, noteFailures } from './failures.js';
import { movedRuns } from './moved.js';
import { Pinner } from './pinner.js';
import { Run, type Whereabouts } from './run.js';
import { movableRuns, pinSearch } from './search.js';
import { wakeReader } from './waking.js';
import { Watch } from './watch.js';

/** One run with no answer must not hold up the others. This many in a row mean that the build does not answer. */
const MOST_UNANSWERED = 3;
const DEFERRED = { moved: 'deferred', wakesAt: undefined } as const;

/** What this process has learnt of a build that it moves runs to. */
class Destination {
  /** A run gets none if a call fails. The ledger then goes on naming it, so it is looked at again. */
  readonly results: MoveResult[] = [];
  /** The workflows that it has not answered for since it last did. */
  readonly unanswered = new Set<string>();
  hasPassed = false;
  recordsPins = false;
}

export function movesBackend(
  temporal: Connections,
  now: () => number,
  serverTime: (scope: Scope) => number,
  describeVersion: VersionDescriber,
): BackendPart<MoveReads, MoveAction> {
  const wakes = wakeReader(serverTime);
  const search = pinSearch(temporal);
  const destinations = new Map<string, Destination>();
  function destinationOf({ connection, namespace, deployment }: DeploymentRef, buildId: string): Destination {
    const key = JSON.stringify([connection, namespace, deployment, buildId]);
    const destination = destinations.get(key) ?? new Destination();
    destinations.set(key, destination);
    return destination;
  }

  /** Without `mayRisk`, a run that may get no trial, or is about to wake, is left alone. */
  async function moveOne(action: MoveRuns, run: Run, at: Whereabouts | undefined, mayRisk: boolean) {
    const { from, to, soon } = action;
    const isOnOld = at !== undefined && at.override !== to && at.pinned === from;
    const wakesAt = at && soon !== undefined ? await wakes(run, at, from, soon) : undefined;
    const isWaking = isOnOld && wakesAt !== undefined && wakesAt <= Math.max(now(), serverTime(action)) + (soon ?? 0);
    if (isOnOld && (at.attempt > 1 || isWaking) && !mayRisk) return DEFERRED;
    const moved = await new Pinner(run, action, destinationOf(action, to)).move(at);
    return { moved: moved === 'moved' && isWaking ? 'untested' : moved, wakesAt } as const;
  }

  async function moveAll(action: MoveRuns): Promise<void> {
    const { from, to, mayRisk = Number.POSITIVE_INFINITY } = action;
    const destination = destinationOf(action, to);
    const inARow = destination.unanswered;
    const watch = new Watch(action, destination);
    const results: MoveResult[] = [];
    const passedOver: string[] = [];
    try {
      for (const id of action.runs) {
        const run = new Run(temporal, action, id);
        const risked = results.filter(({ untested }) => untested).length + watch.failed.size;
        const hasRoom = await watch.hasRoom();
        const at = hasRoom ? await run.locate() : undefined;
        const { moved, wakesAt } = hasRoom ? await moveOne(action, run, at, risked < mayRisk) : DEFERRED;
        if (moved === 'unanswered') {
          if (inARow.add(id.workflowId).size >= MOST_UNANSWERED) throw noAnswer(action, [...inARow]);
          passedOver.push(id.workflowId);
        } else if (moved !== 'skipped' && moved !== 'deferred') inARow.clear();
        const outcome = moved === 'unanswered' ? 'skipped' : moved === 'untested' ? 'moved' : moved;
        results.push({ ...id, from, to, outcome, type: at?.type, untested: moved === 'untested', wakesAt });
        // Whatever came of the trial, a task may have reached the new build meanwhile.
        if (moved !== 'deferred') await watch.add(run);
      }
      await watch.finish();
    } finally {
      for (const result of results)
        destination.results.push(watch.failed.has(result.runId) ? { ...result, outcome: 'failed' } : result);
    }
    if (passedOver.length > 0) throw noAnswer(action, passedOver);
  }

  return {
    reads: {
      movable: (read) => movableRuns(temporal, read),
      moved: (read) => movedRuns(temporal, read, now(), wakes),
      'pin-leads': search.leads,
      'moved-off': search.movedOff,
      'move-failures': failureReader(temporal, describeVersion),
      'failed-in-a-row': (read) => failedInARow(temporal, read, read.workflowType),
      'move-results': async (read) => [...destinationOf(read, read.buildId).results],
    },
    writes: {
      'move-runs': moveAll,
      async 'unpin-runs'(action) {
        const { from, to, back } = action;
        // This throws if the version has gone, since a run that went back to it would be stranded.
        if (back) await describeVersion({ ...action, buildId: from });
        for (const id of action.runs) {
          const outcome = await new Pinner(new Run(temporal, action, id), action).unpin(back);
          destinationOf(action, to).results.push({ ...id, from, to, outcome });
        }
      },
      'note-failures': (action) => noteFailures(temporal, action),
    },
  };
}

function noAnswer({ from, to }: MoveRuns, workflowIds: readonly string[]): Error {
  return new Error(
    `No worker of ${to} replayed ${workflowIds.join(', ')} in time. Each stays on ${from}, and the next sweep tries it again. Check the workers of ${to}, and that the workflows are not paused.`,
  );
}

import type { Connections } from '../../../../clients/temporal/connections.js';
import type { BackendPart } from '../../deployment/backend/part.js';
import type { DeploymentRef } from '../../deployment/refs.js';
import type { MoveAction, MoveRuns, UnpinRuns } from '../actions.js';
import type { MoveReads, MoveResult } from '../facts.js';
import { movableRuns } from './movable.js';
import { failureReader, noteFailures } from './move-failures.js';
import { Pinner } from './move-one.js';
import { type WakeReader, wakeReader } from './move-waking.js';
import { Watch } from './move-watch.js';
import { movedRuns } from './moved-runs.js';
import { pinSearch } from './moved-search.js';

/** One run with no answer must not hold up the others. This many in a row mean that the build does not answer. */
const MOST_UNANSWERED = 3;

/** What this process has learnt of a build that it moves runs to. */
interface Destination {
  /** The workflows that it has not answered for since it last did. */
  readonly unanswered: Set<string>;
  hasPassed: boolean;
}

/** Moves runs between the builds of a deployment, and remembers what became of each. */
export class Mover {
  private readonly results = new Map<string, MoveResult[]>();
  private readonly destinations = new Map<string, Destination>();
  private readonly pinner: Pinner;
  private readonly wakes: WakeReader;
  readonly search: ReturnType<typeof pinSearch>;
  private readonly failures: ReturnType<typeof failureReader>;

  constructor(
    private readonly connections: Connections,
    private readonly now: () => number,
  ) {
    this.wakes = wakeReader(connections, now);
    this.pinner = new Pinner(connections, this.wakes);
    this.search = pinSearch(connections);
    this.failures = failureReader(connections);
  }

  readonly reads: BackendPart<MoveReads>['reads'] = {
    movable: (read) => movableRuns(this.connections, read),
    moved: (read) => movedRuns(this.connections, read, this.now(), this.wakes),
    'pin-leads': (read) => this.search.leads(read),
    'moved-off': (read) => this.search.movedOff(read),
    'move-failures': (read) => this.failures(read),
    'move-results': async (read) => [...this.resultsFor(read)],
  };

  /** A run gets no result if a call fails. The ledger then goes on naming it, so it is looked at again. */
  readonly writes: BackendPart<MoveReads, MoveAction>['writes'] = {
    'move-runs': (action) => this.moveAll(action),
    'unpin-runs': (action) => this.unpinAll(action),
    'note-failures': (action) => noteFailures(this.connections, action),
  };

  private resultsFor(ref: DeploymentRef): MoveResult[] {
    const results = this.results.get(keyOf(ref)) ?? [];
    this.results.set(keyOf(ref), results);
    return results;
  }

  private async moveAll(action: MoveRuns): Promise<void> {
    const { from, to, mayRisk = Number.POSITIVE_INFINITY } = action;
    const destination = this.destinations.get(keyOf(action, to)) ?? { unanswered: new Set(), hasPassed: false };
    this.destinations.set(keyOf(action, to), destination);
    const inARow = destination.unanswered;
    const watch = new Watch(this.connections, action, destination.hasPassed);
    const results: MoveResult[] = [];
    const passedOver: string[] = [];
    try {
      for (const run of action.runs) {
        const risked = results.filter(({ untested }) => untested).length + watch.failed.length;
        const moved = (await watch.hasRoom()) ? await this.pinner.move(action, run, risked < mayRisk) : 'deferred';
        if (moved === 'unanswered') {
          if (inARow.add(run.workflowId).size >= MOST_UNANSWERED) throw noAnswer(action, [...inARow]);
          passedOver.push(run.workflowId);
        } else if (moved !== 'skipped' && moved !== 'deferred') inARow.clear();
        const outcome = moved === 'unanswered' ? 'skipped' : moved === 'untested' ? 'moved' : moved;
        results.push({ ...run, from, to, outcome, untested: moved === 'untested' });
        // Whatever came of the trial, a task may have reached the new build meanwhile.
        if (moved !== 'deferred') await watch.add(run);
      }
      await watch.finish();
    } finally {
      destination.hasPassed = watch.hasPassed;
      const failed = new Set(watch.failed.map(({ runId }) => runId));
      for (const result of results)
        this.resultsFor(action).push(failed.has(result.runId) ? { ...result, outcome: 'failed' } : result);
    }
    if (passedOver.length > 0) throw noAnswer(action, passedOver);
  }

  private async unpinAll(action: UnpinRuns): Promise<void> {
    const { from, to, back, namespace, deployment: deploymentName } = action;
    if (back) {
      // This throws if the version has gone, since a run that went back to it would be stranded.
      const request = { namespace, deploymentVersion: { deploymentName, buildId: from } };
      await this.connections.call(
        action,
        ({ workflowService }) => workflowService.describeWorkerDeploymentVersion(request),
        'deployments',
      );
    }
    for (const run of action.runs)
      this.resultsFor(action).push({ ...run, from, to, outcome: await this.pinner.unpin(action, run, back) });
  }
}

function keyOf({ connection, namespace, deployment }: DeploymentRef, buildId = ''): string {
  return JSON.stringify([connection, namespace, deployment, buildId]);
}

function noAnswer({ from, to }: MoveRuns, workflowIds: readonly string[]): Error {
  return new Error(
    `No worker of ${to} replayed ${workflowIds.join(', ')} in time. Each stays on ${from}, and the next sweep tries it again. Check the workers of ${to}, and that the workflows are not paused.`,
  );
}

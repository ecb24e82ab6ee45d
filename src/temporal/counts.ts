import { setImmediate as nextTurn } from 'node:timers/promises';
import { status } from '@grpc/grpc-js';
import type { Scope, VersionRef } from '../model/facts.js';
import { isQueryable } from '../model/names.js';
import type { Connections } from './connections.js';
import { hasCode } from './errors.js';

/** Not `= 'Running'`, which misses a paused run, and older servers do not know the word `Paused`. */
const OPEN = "ExecutionStatus NOT IN ('Completed', 'Failed', 'Canceled', 'Terminated', 'ContinuedAsNew', 'TimedOut')";
const BEHAVIOR = 'TemporalWorkflowVersioningBehavior';
const BATCH = 200;
/** Four parts find one busy version as fast as two do, and cost less when most are busy. */
const PARTS = 4;

interface Question {
  readonly literal: string;
  answer(count: number): void;
  fail(error: unknown): void;
}

function literal(name: string): string {
  if (isQueryable(name)) return `'${name}'`;
  throw new Error(`Temporal cannot count the workflows of ${name}, which holds a quote or a backslash.`);
}

async function count(connections: Connections, scope: Scope, query: () => string): Promise<number> {
  const answer = await connections.call(
    scope,
    ({ workflowService }) => workflowService.countWorkflowExecutions({ namespace: scope.namespace, query: query() }),
    'visibility',
  );
  return Number(answer.count);
}

export function countOpen(connections: Connections, scope: Scope): Promise<number> {
  return count(connections, scope, () => OPEN);
}

export function countUnpinned(connections: Connections, scope: Scope, queue: string): Promise<number> {
  // An unversioned run has no behaviour, and in SQL that is neither equal nor unequal to anything.
  const query = `TaskQueue = ${literal(queue)} AND (${BEHAVIOR} IS NULL OR ${BEHAVIOR} != 'Pinned') AND ${OPEN}`;
  return count(connections, scope, () => query);
}

/** Counts pinned workflows. Most versions have none, so one query for many of them usually settles all. */
export function pinnedCounter(connections: Connections): (version: VersionRef) => Promise<number> {
  const boarding = new Map<string, Question[]>();

  /** A batch takes questions until its query is sent, and none after: no answer is older than its question. */
  async function settle(scope: Scope, batch: readonly Question[], depart = () => {}): Promise<void> {
    const literals = () => [...new Set(batch.map((question) => question.literal))];
    try {
      const total = await count(connections, scope, () => {
        depart();
        return `TemporalWorkerDeploymentVersion IN (${literals().join(', ')}) AND ${BEHAVIOR} = 'Pinned' AND ${OPEN}`;
      });
      if (total === 0 || literals().length === 1) return void batch.map((question) => question.answer(total));
    } catch (error) {
      depart();
      // One name that the server refuses must not fail the others.
      const divisible = hasCode(error, status.INVALID_ARGUMENT) && literals().length > 1;
      if (!divisible) return void batch.map((question) => question.fail(error));
    }
    const all = literals();
    const size = Math.ceil(all.length / PARTS);
    for (let start = 0; start < all.length; start += size) {
      const part = new Set(all.slice(start, start + size));
      void settle(
        scope,
        batch.filter((question) => part.has(question.literal)),
      );
    }
  }

  return ({ connection, namespace, deployment, buildId }) =>
    new Promise((answer, fail) => {
      const question = { literal: literal(`${deployment}:${buildId}`), answer, fail };
      const key = JSON.stringify([connection, namespace]);
      const waiting = boarding.get(key);
      if (waiting && waiting.length < BATCH) return void waiting.push(question);
      const batch = [question];
      boarding.set(key, batch);
      const depart = () => void (boarding.get(key) === batch && boarding.delete(key));
      void nextTurn().then(() => settle({ connection, namespace }, batch, depart));
    });
}

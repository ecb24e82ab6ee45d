import { setImmediate as nextTurn } from 'node:timers/promises';
import { status } from '@grpc/grpc-js';
import type { Connections } from '../../../../clients/temporal/connections.js';
import { countMatching, literal, OPEN } from '../../../../clients/temporal/counts.js';
import { hasCode } from '../../../../clients/temporal/errors.js';
import type { Scope } from '../../../../core/facts.js';
import type { DeploymentRef, VersionRef } from '../facts.js';

const BEHAVIOR = 'TemporalWorkflowVersioningBehavior';
/** The search attribute that says which version a run is on. */
export const VERSION = 'TemporalWorkerDeploymentVersion';
/** Every version that has completed a task of a run. Servers have it from 1.30. */
export const USED = 'TemporalUsedWorkerDeploymentVersions';
export const PINNED = `${BEHAVIOR} = 'Pinned'`;
/** An unversioned run has no behaviour, and in SQL that is neither equal nor unequal to anything. */
export const NOT_PINNED = `(${BEHAVIOR} IS NULL OR ${BEHAVIOR} != 'Pinned')`;
const BATCH = 200;
/** Four parts find one busy version as fast as two do, and cost less when most are busy. */
const PARTS = 4;

interface Question {
  readonly literal: string;
  answer(count: number): void;
  fail(error: unknown): void;
}

export function countUnpinned(connections: Connections, scope: Scope, queue: string): Promise<number> {
  const query = `TaskQueue = ${literal(queue)} AND ${NOT_PINNED} AND ${OPEN}`;
  return countMatching(connections, scope, () => query);
}

export function countRunning(
  connections: Connections,
  read: DeploymentRef & { readonly pinnedOnly: boolean },
): Promise<number> {
  const pinned = read.pinnedOnly ? ` AND ${PINNED}` : '';
  const query = `TemporalWorkerDeployment = ${literal(read.deployment)}${pinned} AND ${OPEN}`;
  return countMatching(connections, read, () => query);
}

/** Whether a query was refused because the server does not record which versions a run has used. */
function lacksUsed(error: unknown): boolean {
  return (
    hasCode(error, status.INVALID_ARGUMENT) && error.message.includes(USED) && /search attribute/.test(error.message)
  );
}

/**
 * Counts the pinned workflows that are on a version, or that `clauseOf` relates to it. Most versions have none, so one
 * query for up to `most` of them usually settles all.
 */
export function pinnedCounter(
  connections: Connections,
  clauseOf = (literals: readonly string[]) => `${VERSION} IN (${literals.join(', ')})`,
  most = BATCH,
): (version: VersionRef) => Promise<number> {
  const collecting = new Map<string, Question[]>();

  /** A batch takes questions until its query is sent, and none after: no answer is older than its question. */
  async function countBatch(scope: Scope, batch: readonly Question[], closeBatch = () => {}): Promise<void> {
    const literals = () => [...new Set(batch.map((question) => question.literal))];
    try {
      const total = await countMatching(connections, scope, () => {
        closeBatch();
        return `${clauseOf(literals())} AND ${PINNED} AND ${OPEN}`;
      });
      if (total === 0 || literals().length === 1) return void batch.map((question) => question.answer(total));
    } catch (error) {
      closeBatch();
      // One name that the server refuses must not fail the others.
      const divisible = hasCode(error, status.INVALID_ARGUMENT) && !lacksUsed(error) && literals().length > 1;
      if (!divisible) return void batch.map((question) => question.fail(error));
    }
    const all = literals();
    const size = Math.ceil(all.length / PARTS);
    for (let start = 0; start < all.length; start += size) {
      const part = new Set(all.slice(start, start + size));
      void countBatch(
        scope,
        batch.filter((question) => part.has(question.literal)),
      );
    }
  }

  return ({ connection, namespace, deployment, buildId }) =>
    new Promise((answer, fail) => {
      const question = { literal: versionLiteral({ deployment, buildId }), answer, fail };
      const key = JSON.stringify([connection, namespace]);
      const waiting = collecting.get(key);
      if (waiting && waiting.length < most) return void waiting.push(question);
      const batch = [question];
      collecting.set(key, batch);
      const closeBatch = () => void (collecting.get(key) === batch && collecting.delete(key));
      void nextTurn().then(() => countBatch({ connection, namespace }, batch, closeBatch));
    });
}

export function versionLiteral({ deployment, buildId }: Pick<VersionRef, 'deployment' | 'buildId'>): string {
  return literal(`${deployment}:${buildId}`);
}

/** The visibility query for the running workflows that are pinned to a version. */
export function pinnedQuery(ref: VersionRef): string {
  return `${VERSION} = ${versionLiteral(ref)} AND ${PINNED} AND ${OPEN}`;
}

/** The runs that have completed no task on a version. In SQL, a missing list is not unequal to anything. */
export function neverOn(version: string): string {
  return `(${USED} IS NULL OR ${USED} != ${version})`;
}

/** For a `catch`. A server that does not record a run's versions does not record our pins either, so it has none. */
export function unlessTooOld(error: unknown): undefined {
  if (!lacksUsed(error)) throw error;
}

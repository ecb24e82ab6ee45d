import { literal, OPEN } from '../../../../clients/temporal/counts.js';
import type { VersionRef } from '../../../../core/facts.js';
import { lacksUsed, PINNED, USED, VERSION } from './counts.js';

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

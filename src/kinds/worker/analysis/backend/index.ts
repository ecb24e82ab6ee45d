import { Pace } from '../../../../clients/temporal/pace.js';
import type { Scope } from '../../../../core/facts.js';
import type { Clients } from '../../../kind.js';
import type { VersionDescriber } from '../../deployment/backend/describe-version.js';
import type { BackendPart } from '../../deployment/backend/part.js';
import { type Analysis, type AnalysisReads, bySource } from '../schema.js';
import type { StepRef } from '../signal.js';
import { activityCalls } from './activities.js';
import { metricCalls } from './prometheus.js';
import { replayCalls } from './replay.js';
import { runsOf } from './runs.js';

/** Temporal allows a namespace 10 visibility calls a second. The analyses leave some of them to everyone else. */
const SHARE = { rate: 8, burst: 2 };

/** A reader for each source of a signal. `timeAt` gives the least that a server's clock reads now. */
export function analysisReaders(
  clients: Clients,
  describeVersion: VersionDescriber,
  timeAt: (scope: Scope) => Promise<number>,
): BackendPart<AnalysisReads>['reads'] {
  const { temporal: connections } = clients;
  const activities = activityCalls(connections, describeVersion);
  const paces = new Map<string, Pace>();
  const readers = bySource((source) => (step: StepRef<Analysis>) => {
    const key = JSON.stringify([step.connection, step.namespace]);
    const pace = paces.get(key) ?? new Pace(SHARE);
    paces.set(key, pace);
    const others = { ...activities(step), ...replayCalls(connections, step), ...metricCalls(clients) };
    return source.gather({ ...runsOf(connections, pace, step), ...others, now: () => timeAt(step) }, step);
  });
  return readers as BackendPart<AnalysisReads>['reads'];
}

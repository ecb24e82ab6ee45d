import { ledgerKey } from '../../core/ledger.js';
import type { KindReport } from '../kind.js';
import { workerEffects } from './effects.js';
import type { WorkerSummary } from './summary.js';
import { summarySchema } from './summary.js';
import { describeHold, describeSteps } from './words.js';

function workerTitle({ deploymentName, temporalNamespace, origin }: WorkerSummary): string {
  const why = { git: '', removed: ', removed from Git', orphan: ', an orphan' }[origin];
  return `${deploymentName} in ${temporalNamespace}${why}`;
}

function workerFacts({ current, ramp, target, manager, hold, move }: WorkerSummary): string[] {
  const routing = [
    current !== undefined && `current ${current}`,
    ramp && `ramping ${ramp.buildId ?? 'unversioned'} at ${ramp.percentage}%`,
    target !== undefined && target !== current && `target ${target}`,
    manager && !hold && `manager ${manager}`,
  ].filter(Boolean);
  return [
    routing.join(', '),
    hold ? describeHold(hold) : '',
    move ? `${move.kind}: ${describeSteps(move)}` : '',
  ].filter(Boolean);
}

export const report: KindReport<'workers'> = {
  section: 'Every worker, with removed ones and orphans.',
  schema: summarySchema,
  keyOf: ({ server, temporalNamespace, deploymentName }) => ledgerKey(server, temporalNamespace, deploymentName),
  nameOf: ({ key }) => key,
  placeOf: ({ key, temporalNamespace }) => ({ worker: key, temporalNamespace }),
  describe: (worker) => ({
    title: workerTitle(worker),
    facts: workerFacts(worker),
    versions: worker.versions,
    cap: worker.cap,
  }),
  effects: workerEffects,
  withoutCluster: ({ workers }) =>
    workers.some(({ pods, resource }) => pods ?? resource)
      ? 'Pods and the controller’s status are not shown: the cluster was not read. Only a Job, or a command with --cluster, reads it.'
      : undefined,
};

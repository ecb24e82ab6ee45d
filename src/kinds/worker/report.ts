import * as z from 'zod';
import { ledgerKey } from '../../core/ledger.js';
import type { Shape } from '../../core/schema-fields.js';
import { countField, listField, textField } from '../../core/schema-fields.js';
import type { KindReport } from '../kind.js';
import { workerEffects } from './effects.js';
import type { WorkerSummary } from './types.js';
import { describeHold, describeSteps } from './words.js';

const schema = () =>
  z.object({
    key: textField('Its key under `workers`.'),
    server: textField('The `hostPort` of its connection.'),
    temporalNamespace: textField('Its Temporal namespace.'),
    deploymentName: textField('Its Worker Deployment.'),
    origin: z.enum(['git', 'removed', 'orphan']).describe('In Git, removed from it, or found by `orphans`.'),
    target: textField('The build in Git.').optional(),
    current: textField('The Current build.').optional(),
    ramp: z
      .object({
        buildId: textField('Unset for a ramp to unversioned workers.').optional(),
        percentage: z.number().describe('Its share of new work.'),
      })
      .optional()
      .describe('The ramp in force.'),
    manager: textField('The manager identity.').optional(),
    hold: z
      .object({
        buildId: textField('The build that it holds.'),
        by: textField('Who ran `rollback`, as user@host.').optional(),
        since: textField('When, in RFC 3339.').optional(),
      })
      .optional()
      .describe('The emergency rollback in force.'),
    versions: countField('How many records Temporal holds. Unset if that could not be read.').optional(),
    cap: z
      .object({ maxVersions: countField('The cap.'), headroom: countField('The slots to keep free.') })
      .optional()
      .describe('Unset for a worker that is being retired.'),
    move: z
      .object({
        kind: z.enum(['rollout', 'rollback']).describe('Forward or back.'),
        steps: listField(
          z.object({
            rampPercentage: z.number().describe('The share of new work.'),
            pauseDuration: z.number().describe('In milliseconds.'),
          }),
          'Empty for all at once.',
        ),
        gate: textField('The gate’s workflow type.').optional(),
        check: textField('The check’s workflow type.').optional(),
      })
      .optional()
      .describe('The way from Current to the target.'),
  });

// These stop compiling when the schema and the type drift apart.
type Parsed = z.infer<ReturnType<typeof schema>>;
({}) as Shape<WorkerSummary> satisfies Shape<Parsed>;
({}) as Shape<Parsed> satisfies Shape<WorkerSummary>;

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
  schema,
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

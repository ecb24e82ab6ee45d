import * as z from 'zod';
import type { Parsed } from '../../../core/schema-fields.js';
import { analysisSchema } from '../analysis/schema.js';
import type { Transition } from './summary.js';

// Routing, as the intent stores it. It shares nothing with the manifest’s schema, which may grow stricter.

const amount = z.number().min(0);

/** Percentages rise strictly. */
const stepsSchema = z
  .array(
    z.object({
      rampPercentage: z.number().gt(0).max(100),
      pauseDuration: amount,
      approval: z.literal(true).optional(),
    }),
  )
  .refine((list) => list.every((step, index) => step.rampPercentage > (list[index - 1]?.rampPercentage ?? 0)));

/** A gate or a check: a workflow, pinned to the new build, that must complete. */
const probeSchema = z.object({
  workflowType: z.string(),
  /** Unset: one run on each of the build's workflow queues. */
  taskQueue: z.string().optional(),
  input: z.unknown().optional(),
  /** A key, holding JSON, of an object that is read when the workflow starts. */
  inputFrom: z.object({ kind: z.enum(['ConfigMap', 'Secret']), name: z.string(), key: z.string() }).optional(),
});

export const rolloutSchema = z.object({
  /** A strategy from a later release moves no traffic. */
  strategy: z.enum(['Manual', 'AllAtOnce', 'Progressive']).catch('Manual'),
  steps: stepsSchema,
  gate: probeSchema.optional(),
  check: probeSchema.optional(),
  analysis: analysisSchema.optional(),
  /** The build whose approvals Git gives. */
  approved: z.string().optional(),
  group: z.string().optional(),
  attempt: amount,
  retiredQueues: z.array(z.string()),
});

export const rollbackSchema = z.object({
  /** `Manual` cannot be written in Git: it stands for a stored strategy that this release does not know. */
  strategy: z.enum(['Manual', 'AllAtOnce', 'Progressive', 'SameAsRollout']).catch('Manual'),
  steps: stepsSchema,
  maxVersionAge: amount.optional(),
});

export type Step = Parsed<typeof stepsSchema>[number];

export type Probe = Parsed<typeof probeSchema>;

export type Rollout = Parsed<typeof rolloutSchema>;

export type Rollback = Parsed<typeof rollbackSchema>;

export function transitionOf({ steps, gate, check, analysis, group }: Rollout): Transition {
  const analysed = {
    analysis: (steps.length > 0 && analysis !== undefined) || undefined,
    bake: analysis?.bake || undefined,
  } as const;
  return { kind: 'rollout', steps, gate: gate?.workflowType, check: check?.workflowType, ...analysed, group };
}

export function withoutApprovals(steps: readonly Step[]): Step[] {
  return steps.map(({ approval: _, ...step }) => step);
}

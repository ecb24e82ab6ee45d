// The rollout's fields in a worker's report.
import * as z from 'zod';
import { countField, listField, type Parsed, textField } from '../../../core/schema-fields.js';
import { analysisSummary } from '../analysis/schema.js';

export const holdSummary = z
  .object({
    buildId: textField('The build that it holds.'),
    by: textField('Who ran `rollback`, as user@host.').optional(),
    since: textField('When, in RFC 3339.').optional(),
  })
  .optional()
  .describe('The emergency rollback in force.');

export const rolloutSummary = {
  move: z
    .object({
      kind: z.enum(['rollout', 'rollback']).describe('Forward or back.'),
      steps: listField(
        z.object({
          rampPercentage: z.number().describe('The share of new work.'),
          pauseDuration: z.number().describe('In milliseconds.'),
          approval: z.literal(true).optional().describe('Set if it needs an approval.'),
        }),
        'Empty for all at once.',
      ),
      gate: textField('The gate’s workflow type.').optional(),
      check: textField('The check’s workflow type.').optional(),
      analysis: z.literal(true).optional().describe('Set if each step is analysed.'),
      bake: z.number().optional().describe('How long it is analysed after its promotion, in milliseconds.'),
      group: textField('The group that it steps with.').optional(),
    })
    .optional()
    .describe('The way from Current to the target.'),
  probation: z
    .object({
      buildId: textField('The Current build.'),
      previous: textField('The build that it would go back to.'),
      until: z.number().optional().describe('When its bake is due to end, in milliseconds since 1970.'),
    })
    .optional()
    .describe('Set while Current may still be backed out: it bakes, or the rest of its group is not through.'),
  steering: z
    .object({
      pausedBy: textField('Who paused it.').optional(),
      isRejected: z.boolean().describe('Whether the target is rejected.'),
      revision: countField('How often it was paused or resumed. Unset if that could not be read.').optional(),
      epoch: z.number().describe('When Current or the ramp’s build last changed, in milliseconds since 1970.'),
    })
    .optional()
    .describe('What has been decided about that move, or about the target’s probation.'),
  watched: z
    .literal(true)
    .optional()
    .describe('Set while its rollout needs watching: in a ramp or a bake, or while it waits to go on by itself.'),
  isAnalysisBlind: z
    .literal(true)
    .optional()
    .describe('Set in a plan before the first step, if the analysis will probably see nothing in Temporal.'),
  analysis: analysisSummary.optional().describe('The analysis of the present step, or of the bake.'),
};

export type RolloutSummary = Parsed<z.ZodObject<typeof rolloutSummary>>;
export type Hold = NonNullable<Parsed<typeof holdSummary>>;
/** A rollout or a rollback. The report calls it `move`. */
export type Transition = NonNullable<RolloutSummary['move']>;

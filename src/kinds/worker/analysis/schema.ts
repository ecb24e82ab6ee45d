// An analysis in Git, in the intent and in the report. Each has the fields of every signal.
import * as z from 'zod';
import { formatDuration } from '../../../core/duration.js';
import { became, lowered, type Weakening, widened } from '../../../core/guard.js';
import { listField, type Parsed } from '../../../core/schema-fields.js';
import { workflowType } from '../../../manifests/sync/fields.js';
import { duration } from '../../../manifests/sync/validate.js';
import { idleRuns } from './idle-runs.js';
import type { Signal, StepRef } from './signal.js';
import { SIGNALS } from './signals/index.js';
import { traffic } from './traffic.js';

/** The signals' sources, and those that are asked before a step is judged. */
const SOURCES = [...SIGNALS.map(({ source }) => source), idleRuns, traffic];

type Listed = (typeof SIGNALS)[number];
/** The intersection of a union's members. */
type Merged<Union> = (Union extends unknown ? (one: Union) => void : never) extends (all: infer All) => void
  ? All
  : never;

function ofSignals<Part extends 'written' | 'stored' | 'figures'>(part: Part): Merged<Listed[Part]> {
  return Object.assign({}, ...SIGNALS.map((signal) => signal[part]));
}

export const analysisManifestSchema = z.strictObject({
  ...ofSignals('written'),
  bake: duration
    .optional()
    .describe(
      'How long the build is still judged after it has become Current. If it goes bad in that time, it is rolled back and rejected. Default: no bake.',
    ),
  inconclusive: z
    .enum(['wait', 'proceed'])
    .default('wait')
    .describe('What a step does if its pause ends with the build neither passed nor rejected.'),
  ignoreWorkflowTypes: z
    .array(workflowType)
    .default([])
    .describe('The workflow types that the comparison leaves out, for both builds.'),
});

export const analysisSchema = z.object({
  ...ofSignals('stored'),
  bake: z.number().min(0).optional(),
  inconclusive: z.enum(['wait', 'proceed']).catch('wait'),
  ignoreWorkflowTypes: z.array(z.string()),
});

/** A source that could not be read gives none of its figures, and an earlier release's report has only some. */
const figures = z.object(ofSignals('figures')).partial();

export const analysisSummary = z.object({
  verdict: z.enum(['passing', 'inconclusive', 'rejected']).describe('What the figures amount to so far.'),
  candidate: figures.describe('The new build’s figures.'),
  current: figures.describe('Current’s figures.'),
  workflowIds: listField(z.string(), 'A few of the new build’s runs that failed, are failing or are late.'),
  unseen: listField(z.string(), 'The signals that the server does not give.'),
});

export type Analysis = Parsed<typeof analysisSchema>;
export type AnalysisSummary = Parsed<typeof analysisSummary>;
export type AnalysisReads = {
  [One in (typeof SOURCES)[number] as One['type']]: {
    ask: StepRef<Analysis>;
    gives: Awaited<ReturnType<One['gather']>>;
  };
};

/** Taking traffic off a build does not wait for a second look. The members of a group share each other's looks. */
const BEFORE_MORE_TRAFFIC = {
  shared: true as const,
  isRepeated: (next?: { action: { type: string } }) =>
    next?.action.type === 'set-ramp' || next?.action.type === 'set-current',
};

export function bySource<T>(make: (source: Signal['source']) => T): Record<keyof AnalysisReads, T> {
  const entries = SOURCES.map((source) => [source.type, make(source)]);
  return Object.fromEntries(entries) as Record<keyof AnalysisReads, T>;
}

export const ANALYSIS_READS = bySource(() => BEFORE_MORE_TRAFFIC);

export function weakenedAnalysis(before: Analysis | undefined, after: Analysis | undefined): Weakening[] {
  if (!before) return [];
  if (!after) {
    const risk = 'A build that fails more often than Current, hangs or is far slower is no longer rejected.';
    return [{ field: 'rollout.analysis', before: 'on', after: 'off', risk }];
  }
  return [
    ...SIGNALS.flatMap((signal: Signal) => signal.weakened?.(before, after) ?? []),
    ...lowered(
      'rollout.analysis.bake',
      [before.bake ?? 0, after.bake ?? 0],
      'A build that goes bad soon after its promotion may stay Current.',
      formatDuration,
    ),
    ...became(
      'proceed',
      'rollout.analysis.inconclusive',
      [before.inconclusive, after.inconclusive],
      'A build goes on although the analysis has not passed it.',
    ),
    ...widened(
      'rollout.analysis.ignoreWorkflowTypes',
      [before.ignoreWorkflowTypes, after.ignoreWorkflowTypes],
      'Failures and delays of those workflow types no longer count against a build.',
    ),
  ];
}

import type { Analysis, AnalysisReads, AnalysisSummary } from './schema.js';
import { bySide, type Signal, type Trial } from './signal.js';
import { SIGNALS } from './signals/index.js';

export interface Analysed {
  readonly summary: AnalysisSummary;
  /** Both builds' figures, and a few workflow IDs. */
  readonly words: string;
  /** Why it is rejected, or else why it is inconclusive. */
  readonly rejection?: string | undefined;
  readonly doubt?: string | undefined;
}

/** What all the signals together make of a step. */
export function judgeStep(evidenceOf: (type: keyof AnalysisReads) => unknown, trial: Trial<Analysis>): Analysed {
  const findings = SIGNALS.map((signal) => (signal as Signal).judge(evidenceOf(signal.source.type), trial));
  const rejection = findings.find((one) => one.rejection)?.rejection;
  const doubt = rejection ? undefined : findings.find((one) => one.doubt)?.doubt;
  const workflowIds = [...new Set(findings.flatMap((one) => one.workflowIds ?? []))];
  const summary: AnalysisSummary = {
    ...bySide((side) => Object.assign({}, ...findings.map((one) => one.figures[side]))),
    workflowIds,
    unseen: findings.flatMap((one) => one.unseen ?? []),
    verdict: rejection ? 'rejected' : doubt ? 'inconclusive' : 'passing',
  };
  const { candidate, current } = bySide((side) => findings.flatMap((one) => one.words?.[side] ?? []).join(', '));
  const examples = workflowIds.length > 0 ? ` (such as ${workflowIds.join(', ')})` : '';
  return { summary, words: `${candidate}${examples}; ${current}`, rejection, doubt };
}

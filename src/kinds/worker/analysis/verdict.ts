import type { Fact } from '../../../core/facts.js';
import { requirePresent } from '../../../core/require-fact.js';
import { EXAMPLES } from './samples.js';
import type { Analysis, AnalysisReads, AnalysisSummary } from './schema.js';
import { bySide, type Signal, type Trial } from './signal.js';
import { SIGNALS } from './signals/index.js';

export interface Analysed {
  readonly summary: AnalysisSummary;
  /** Both builds' figures, and a few workflow IDs. */
  readonly words: string;
  readonly rejection?: string | undefined;
  /** What counts against a build that is not rejected. */
  readonly against?: string | undefined;
  /** Why it is inconclusive: what counts against it, or else what evidence is lacking. */
  readonly doubt?: string | undefined;
  /** A source that only the Jobs read was left out. */
  readonly isUnread: boolean;
}

/** What all the signals together make of a step. A source that cannot be read abandons the decision, unless another rejects. */
export function judgeStep(factOf: (type: keyof AnalysisReads) => Fact<unknown>, trial: Trial<Analysis>): Analysed {
  const read = SIGNALS.filter(({ isOn }: Signal) => isOn?.(trial.settings) ?? true).map(
    (signal) => [signal as Signal, factOf(signal.source.type)] as const,
  );
  const findings = read.flatMap(([{ judge }, fact]) => (fact.state === 'known' ? judge(fact.value, trial) : []));
  const first = (kind: 'rejection' | 'against' | 'doubt') => findings.find((one) => one[kind])?.[kind];
  const rejection = first('rejection');
  if (!rejection)
    for (const [{ source }, fact] of read)
      requirePresent(fact, `the ${source.type === 'metrics' ? 'metrics' : 'runs'} of ${trial.names.candidate}`);
  const against = rejection ? undefined : first('against');
  const doubt = rejection ? undefined : (against ?? first('doubt'));
  const decisive = findings.find((one) => one.rejection) ?? findings.find((one) => one.against);
  const workflowIds = [...new Set([decisive, ...findings].flatMap((one) => one?.workflowIds ?? []))].slice(0, EXAMPLES);
  const summary: AnalysisSummary = {
    ...bySide((side) => Object.assign({}, ...findings.map((one) => one.figures[side]))),
    workflowIds,
    unseen: findings.flatMap((one) => one.unseen ?? []),
    verdict: rejection ? 'rejected' : doubt ? 'inconclusive' : 'passing',
  };
  const { candidate, current } = bySide((side) => findings.flatMap((one) => one.words?.[side] ?? []).join(', '));
  const examples = workflowIds.length > 0 ? ` (such as ${workflowIds.join(', ')})` : '';
  return {
    summary,
    words: `${candidate}${examples}; ${current}`,
    rejection,
    against,
    doubt,
    isUnread: findings.some((one) => one.isUnread),
  };
}

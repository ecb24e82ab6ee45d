// Whether a share of bad runs is higher on the candidate than on Current. docs/analysis.md states these rules in words.

/** The chance that a build which is as good as Current ever looks worse, however often it is looked at. */
const FALSE_ALARM = 0.01;
/** The bound is tightest at a few times this many runs. */
const TUNED_FOR = 10;
/** One-sided 95% confidence. */
const CONFIDENT = 1.645;

/** The runs that were looked at, and those of them that were bad. */
export interface Share {
  readonly runs: number;
  readonly bad: number;
  /** How many runs there were, if these are a sample. */
  readonly of?: number;
}

export function rateOf({ runs, bad }: Share): number {
  return runs > 0 ? bad / runs : 0;
}

/** How badly the rate `assumed` explains a share, as twice the log likelihood ratio. */
function misfit(share: Share, assumed: number): number {
  const term = (seen: number, expected: number) => (seen > 0 ? seen * Math.log(seen / expected) : 0);
  return 2 * share.runs * (term(rateOf(share), assumed) + term(1 - rateOf(share), 1 - assumed));
}

/** The likelihood-ratio statistic for our rate being higher than theirs. */
export function evidenceOf(ours: Share, theirs: Share): number {
  if (ours.runs < 1 || theirs.runs < 1 || rateOf(ours) <= rateOf(theirs)) return 0;
  const pooled = (ours.bad + theirs.bad) / (ours.runs + theirs.runs);
  return misfit(ours, pooled) + misfit(theirs, pooled);
}

/** Whether the evidence is past Robbins' normal-mixture bound, which is valid at every look at once. */
export function isBeyondChance(ours: Share, theirs: Share): boolean {
  const { runs, of = runs } = ours;
  const bound = (1 + TUNED_FOR / runs) * (Math.log(1 + of / TUNED_FOR) - 2 * Math.log(2 * FALSE_ALARM));
  return evidenceOf(ours, theirs) > bound;
}

/** Whether more of some events fell to us than chance gives to one that gets this percentage of the work. */
export function isOverItsShare(ours: number, theirs: number, percentage: number): boolean {
  const EXACT = 1e9;
  return isBeyondChance({ runs: ours + theirs, bad: ours }, { runs: EXACT, bad: (EXACT * percentage) / 100 });
}

/** The standard error of the difference between two rates. */
export function errorOf(...shares: Share[]): number {
  return Math.sqrt(shares.reduce((sum, one) => sum + (rateOf(one) * (1 - rateOf(one))) / one.runs, 0));
}

/** The difference is no accident, and its one-sided 95% interval lies above the margin. */
export function isWorse(ours: Share, theirs: Share, margin: number): boolean {
  return isBeyondChance(ours, theirs) && rateOf(ours) - rateOf(theirs) - CONFIDENT * errorOf(ours, theirs) > margin;
}

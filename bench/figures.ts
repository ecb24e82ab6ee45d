/** A row of the table. With no target it is there for comparison only. */
export interface Figure {
  what: string;
  ours: string;
  baseline: string;
  result: string;
  target?: string;
  holds?: boolean;
}

type Baseline = readonly [name: string, seconds: number];

const time = (seconds: number) => (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(2)} s`);

function compared(what: string, ours: number, [name, theirs]: Baseline) {
  return { what, ours: time(ours), baseline: `${name}: ${time(theirs)}` };
}

export function faster(what: string, ours: number, baseline: Baseline, least: number): Figure {
  const ratio = baseline[1] / ours;
  const result = `${ratio.toFixed(2)}× faster`;
  return { ...compared(what, ours, baseline), result, target: `≥ ${least}×`, holds: ratio >= least };
}

export function within(what: string, ours: number, baseline: Baseline, most?: number): Figure {
  const ratio = ours / baseline[1];
  const judged = most === undefined ? {} : { target: `≤ ${most}×`, holds: ratio <= most };
  return { ...compared(what, ours, baseline), result: `${ratio.toFixed(2)}× as long`, ...judged };
}

export function longerBy(what: string, ours: number, baseline: Baseline, most: number): Figure {
  const extra = ours - baseline[1];
  const result = `${extra.toFixed(2)} s longer`;
  return { ...compared(what, ours, baseline), result, target: `≤ ${most} s`, holds: extra <= most };
}

export function memory(what: string, megabytes: number, bare: number, limit: number): Figure {
  return {
    what,
    ours: `${Math.round(megabytes)} MB`,
    baseline: `\`node -e 0\`: ${Math.round(bare)} MB`,
    result: `${(megabytes / bare).toFixed(2)}× as much`,
    target: `< ${limit} MB`,
    holds: megabytes < limit,
  };
}

export const HEADER = '| Benchmark | What | Ours | Baseline | Result | Target | Holds |\n|---|---|---|---|---|---|---|';

export function row(name: string, { what, ours, baseline, result, target = '', holds }: Figure): string {
  const verdict = holds === undefined ? '' : holds ? 'yes' : '**no**';
  return `| ${[`\`${name}\``, what, ours, baseline, result, target, verdict].join(' | ')} |`;
}

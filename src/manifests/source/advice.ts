import type { Problem } from '../../core/problem.js';

const HEADER_FIELDS: readonly unknown[] = ['apiVersion', 'kind', 'metadata.name'];

/** Why a document lacks its type or name depends on the kind of source, so each loader adds its own advice. */
export function advising(problems: readonly Problem[], advice: string): Problem[] {
  return problems.map((problem) =>
    HEADER_FIELDS.includes(problem.field) ? { ...problem, mend: `${problem.mend} ${advice}` } : problem,
  );
}

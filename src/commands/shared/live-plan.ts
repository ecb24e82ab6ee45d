import { SECOND } from '../../core/duration.js';
import { messageOf, type Problem } from '../../core/problem.js';
import { preview } from '../../engine/preview.js';
import type { ProfileOptions } from '../../job/session.js';
import type { Intent, Report } from '../../kinds/index.js';

/** A render has all it needs without Temporal, so it does not wait long for it. */
const RENDER_PATIENCE = 5 * SECOND;

export function livePlan(intent: Intent, { profile }: ProfileOptions, patience?: number): Promise<Report> {
  return preview(intent, { env: process.env, profile, patience });
}

/** The plan that goes beside a render. Nothing that it meets fails the render, or changes its resources. */
export async function advisoryPlan(
  intent: Intent,
  options: ProfileOptions & { readonly offline?: boolean | undefined },
): Promise<{ readonly report?: Report; readonly warnings: readonly Problem[] }> {
  if (options.offline) return { warnings: [] };
  const mend = 'The resources are the same either way: the Jobs decide at sync time.';
  try {
    const report = await livePlan(intent, options, RENDER_PATIENCE);
    return { report, warnings: report.outcome === 'failed' ? [{ message: 'The live plan has errors.', mend }] : [] };
  } catch (error) {
    return { warnings: [{ message: `There is no live plan: ${messageOf(error)}`, mend }] };
  }
}

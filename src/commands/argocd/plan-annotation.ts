import { SECOND } from '../../core/duration.js';
import { asProblems, type Problem } from '../../core/problem.js';
import { preview } from '../../engine/preview.js';
import type { Intent } from '../../kinds/index.js';
import { formatReport } from '../../report/format.js';
import { describeOutcome } from '../../report/outcome.js';
import { formatProblems, printProblems } from '../../report/print.js';
import { readGrant } from './allow.js';

/** Client-side apply stores the annotation twice, within 256 KiB for all. */
const MAX_PLAN_BYTES = 28 * 1024;
const MAX_WARNING_BYTES = 4 * 1024;
const DEADLINE = 8 * SECOND;

/** The live plan, or why there is none, then the package's warnings: Argo CD shows users nothing of stderr. */
export async function planAnnotation(
  intent: Intent,
  warnings: readonly Problem[],
  env: NodeJS.ProcessEnv,
): Promise<string> {
  const plan = await livePlan(intent, env).catch((error: unknown) => {
    // A preview never blocks a deploy, and the operator's files are not every project's business.
    printProblems(asProblems(error), 'warning');
    return "No live plan: the plugin could not make one. The sidecar's log says why.\n";
  });
  return cut(plan, MAX_PLAN_BYTES) + cut(formatProblems(warnings, { level: 'warning' }), MAX_WARNING_BYTES);
}

async function livePlan(intent: Intent, env: NodeJS.ProcessEnv): Promise<string> {
  const signal = AbortSignal.timeout(DEADLINE);
  const grant = readGrant(env);
  if (!grant) return "No live plan: the plugin's allow file grants this project no connection.\n";
  // A call gives up before the deadline does, so that the plan has the server's own words.
  const report = await preview(intent, { env, grant, signal, patience: DEADLINE - 3 * SECOND });
  const text = formatReport(report, 'text');
  return Buffer.byteLength(text) > MAX_PLAN_BYTES ? `${describeOutcome(report)}\n${text}` : text;
}

function cut(text: string, bytes: number): string {
  const whole = Buffer.from(text);
  if (whole.length <= bytes) return text;
  const rest = '(Cut short. `temporal-gitops plan` shows it all.)\n';
  return whole.subarray(0, whole.lastIndexOf('\n', bytes - rest.length - 1) + 1).toString() + rest;
}

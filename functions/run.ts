import { networkInterfaces } from 'node:os';
import * as z from 'zod';
import { GROUP } from '../src/core/labels.js';
import { InputError, type Problem } from '../src/core/problem.js';
import {
  isKind,
  problemAt,
  type Resource,
  type ResourceList,
  type Result,
  readResourceList,
  resultOf,
  writeResourceList,
} from '../src/manifests/krm/index.js';
import { readIntent } from '../src/manifests/package/read.js';
import { dnsLabel, text } from '../src/manifests/sync/fields.js';
import { validate } from '../src/manifests/sync/validate.js';
import { formatReport } from '../src/report/format.js';
import { printProblems } from '../src/report/print.js';
import { toResults } from '../src/report/results.js';
import { styleOf } from '../src/report/terminal.js';
import type { FunctionOptions } from './function.js';
import { DEFAULT_FUNCTION, FUNCTION_NAMES, FUNCTIONS, type FunctionName } from './index.js';

export interface RunOptions extends FunctionOptions {
  readonly function?: FunctionName | undefined;
}

const configSchema = z
  .strictObject({
    function: z.enum(FUNCTION_NAMES).optional(),
    namespace: dnsLabel.optional(),
    profile: text.optional(),
    offline: z.union([z.boolean(), z.enum(['true', 'false']).transform((word) => word === 'true')]).optional(),
  })
  .nullish();

const NO_NETWORK: Problem = {
  message: 'The function has no network, which is how kpt runs a container unless told otherwise.',
  mend: 'Give `kpt fn render --allow-network` or `kpt fn eval --network`, or set offline to "true" in the function’s config.',
};

/** Runs a function on a ResourceList. kustomize shows no results, so they go to standard error too. */
export async function runFunction(input: Uint8Array, flags: RunOptions): Promise<void> {
  const list = readResourceList(input);
  function finish(items: readonly Resource[], results: readonly Result[]): void {
    process.stdout.write(writeResourceList({ ...list, items, results: [...list.results, ...results] }));
  }
  try {
    const options = { ...optionsOf(list, flags.function), ...flags };
    const { run } = FUNCTIONS[options.function ?? DEFAULT_FUNCTION];
    const pkg = readIntent(list.items, { namespace: options.namespace, functionConfig: list.functionConfig });
    const { items = list.items, report, warnings: more = [], failed } = await run(pkg, options);
    const warnings = [...pkg.warnings, ...more, ...(report?.outcome === 'failed' && !hasNetwork() ? [NO_NETWORK] : [])];
    printProblems(warnings, 'warning');
    if (report) process.stderr.write(formatReport(report, 'text', styleOf(process.stderr)));
    const planned = (report ? toResults(report) : []).map(
      (result): Result => (result.severity === 'error' && !failed ? { ...result, severity: 'warning' } : result),
    );
    finish(items, [...warnings.map((warning) => resultOf(warning, 'warning')), ...planned]);
    if (failed) process.exitCode = 1;
  } catch (error) {
    if (error instanceof InputError)
      finish(
        list.items,
        error.problems.map((problem) => resultOf(problem, 'error')),
      );
    throw error;
  }
}

function hasNetwork(): boolean {
  try {
    return Object.values(networkInterfaces()).some((addresses) => addresses?.some(({ internal }) => !internal));
  } catch {
    // Some sandboxes refuse to list the interfaces, which says nothing about the network.
    return true;
  }
}

/** `commanded` is the function that the command line names, if it names one. */
function optionsOf({ functionConfig: config }: ResourceList, commanded: FunctionName | undefined): RunOptions {
  if (!config || isKind(config, GROUP, config.kind) || config.kind === 'TemporalSync') return {};
  if (!isKind(config, '', 'ConfigMap')) {
    throw new InputError(
      problemAt(config, ['kind'], 'cannot configure this function.', 'Use a TemporalSync or a ConfigMap.'),
    );
  }
  const problems: Problem[] = [];
  const options = validate(configSchema, config, ['data'], problems);
  if (commanded && options?.function && options.function !== commanded) {
    const message = `is ${options.function}, but the command runs ${commanded}.`;
    problems.push(problemAt(config, ['data', 'function'], message, 'Name the function in only one of the two.'));
  }
  if (problems.length > 0) throw new InputError(...problems);
  return options ?? {};
}

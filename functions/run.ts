import { once } from 'node:events';
import * as z from 'zod';
import { printProblems } from '../src/commands/shared/print.js';
import { GROUP } from '../src/core/names.js';
import type { Package } from '../src/core/package.js';
import { InputError, type Problem } from '../src/core/problem.js';
import type { Report } from '../src/core/report.js';
import {
  isKind,
  problemAt,
  type Resource,
  type ResourceList,
  type Result,
  readAll,
  readResourceList,
  resultOf,
  writeResourceList,
} from '../src/manifests/krm/index.js';
import { readIntent } from '../src/manifests/package/read.js';
import { dnsLabel, text } from '../src/manifests/sync/fields.js';
import { validate } from '../src/manifests/sync/validate.js';
import { formatReport, styleOf, toResults } from '../src/report/index.js';

/** From flags, or from a ConfigMap as the function's config. */
export interface FunctionOptions {
  readonly namespace?: string | undefined;
  readonly profile?: string | undefined;
  readonly offline?: boolean | undefined;
}

export interface Outcome {
  /** Unset: the items are left as they came. */
  readonly items?: readonly Resource[] | undefined;
  readonly report?: Report | undefined;
  readonly warnings?: readonly Problem[] | undefined;
  readonly failed?: boolean | undefined;
}

export type KrmFunction = (pkg: Package<Resource>, options: FunctionOptions) => Outcome | Promise<Outcome>;

const PIECES_A_WRITE = 100;

const configSchema = z
  .strictObject({
    namespace: dnsLabel.optional(),
    profile: text.optional(),
    offline: z.union([z.boolean(), z.enum(['true', 'false']).transform((word) => word === 'true')]).optional(),
  })
  .nullish();

/** Runs a function on standard input. kustomize shows no results, so they go to standard error too. */
export async function runFunction(run: KrmFunction, flags: FunctionOptions): Promise<void> {
  const list = readResourceList(await readAll(process.stdin));
  async function finish(items: readonly Resource[], results: readonly Result[]): Promise<void> {
    const pieces = writeResourceList({ ...list, items, results: [...list.results, ...results] });
    for (let at = 0; at < pieces.length; at += PIECES_A_WRITE) {
      if (!process.stdout.write(pieces.slice(at, at + PIECES_A_WRITE).join(''))) await once(process.stdout, 'drain');
    }
  }
  try {
    const options = { ...optionsOf(list), ...flags };
    const pkg = readIntent(list.items, { namespace: options.namespace, functionConfig: list.functionConfig });
    const { items = list.items, report, warnings: more = [], failed } = await run(pkg, options);
    const warnings = [...pkg.warnings, ...more];
    printProblems(warnings, 'warning');
    if (report) process.stderr.write(formatReport(report, 'text', styleOf(process.stderr, process.env)));
    const planned = (report ? toResults(report) : []).map(
      (result): Result => (result.severity === 'error' && !failed ? { ...result, severity: 'warning' } : result),
    );
    await finish(items, [...warnings.map((warning) => resultOf(warning, 'warning')), ...planned]);
    if (failed) process.exitCode = 1;
  } catch (error) {
    if (error instanceof InputError)
      await finish(
        list.items,
        error.problems.map((problem) => resultOf(problem, 'error')),
      );
    throw error;
  }
}

function optionsOf({ functionConfig: config }: ResourceList): FunctionOptions {
  if (!config || isKind(config, GROUP, config.kind) || config.kind === 'TemporalSync') return {};
  if (!isKind(config, '', 'ConfigMap')) {
    throw new InputError(
      problemAt(config, ['kind'], 'cannot configure this function.', 'Use a TemporalSync or a ConfigMap.'),
    );
  }
  const problems: Problem[] = [];
  const options = validate(configSchema, config, ['data'], problems);
  if (problems.length > 0) throw new InputError(...problems);
  return options ?? {};
}

import { appendFileSync } from 'node:fs';
import type { Command } from 'commander';
import { asProblems, messageOf, type Problem } from '../../core/problem.js';
import { readAll } from '../../manifests/krm/decode.js';
import { writeStream } from '../../manifests/krm/stream.js';
import { readPostRendererInput, renderForHelm } from '../../manifests/package/helm.js';
import { readIntent } from '../../manifests/package/read.js';
import { checkOptions } from '../../manifests/source/options.js';
import { formatProblems, printProblems } from '../../report/print.js';
import { styleOf } from '../../report/terminal.js';

interface Options {
  readonly namespace?: string;
  readonly log?: string;
}

const EXAMPLES = `
Examples:
  helm upgrade --install shop chart/ --post-renderer temporal-gitops    # Helm 4, with the plugin
  helm upgrade --install shop chart/ --post-renderer temporal-gitops --post-renderer-args post-render    # Helm 3`;

export function registerPostRender(program: Command): void {
  program
    .command('post-render')
    .description('run as a Helm post-renderer: read a chart’s manifests on standard input, and print those to apply')
    .option('--namespace <name>', 'the release’s Kubernetes namespace, if the TemporalSync names none')
    .option('--log <file>', 'also append warnings and errors to this file, because Helm hides them')
    .addHelpText('after', EXAMPLES)
    .action((options: Options) =>
      postRender(options).catch((error: unknown) => {
        log(options, asProblems(error), 'error');
        throw error;
      }),
    );
}

/** Prints everything or nothing: Helm would delete whatever was left out. */
async function postRender(options: Options): Promise<void> {
  const { namespace } = options;
  checkOptions({ namespace }, 'stdin');
  const pkg = readIntent(readPostRendererInput(await readAll(process.stdin)), { namespace });
  const manifests = writeStream(renderForHelm(pkg));
  printProblems(pkg.warnings, 'warning');
  log(options, pkg.warnings, 'warning');
  process.stdout.write(manifests);
}

/** The Helm plugin logs to /dev/tty, which a CI job lacks, so a log that cannot be written fails nothing. */
function log({ log: file }: Options, problems: readonly Problem[], level: 'error' | 'warning'): void {
  if (file === undefined || problems.length === 0) return;
  try {
    appendFileSync(file, formatProblems(problems, { ...styleOf(process.stderr), level }));
  } catch (error) {
    printProblems([{ field: '--log', message: `cannot be written: ${messageOf(error)}` }], 'warning');
  }
}

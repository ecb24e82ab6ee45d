import type { Command } from 'commander';
import { localSession, previewOptions, type SessionOptions } from '../../job/session.js';
import type { Intent } from '../../kinds/index.js';
import { addSourceOptions } from '../../manifests/source/options.js';
import { type OutputOptions, printProblems, setExitCode } from '../../report/print.js';
import { styleOf } from '../../report/terminal.js';
import { diff, formatDiff, readSides } from '../diff/index.js';
import type { SideOptions } from '../diff/side.js';
import { addLedgerOptions, examples, exitCodeOption, offlineOption, outputOption, profileOption } from './options.js';

type Options = SideOptions & SessionOptions & OutputOptions & { readonly offline?: boolean };

export function registerDiff(program: Command): void {
  const command = program
    .command('diff')
    .description('print what merging a change would do; never writes')
    .argument('<base>', 'the package before the change: a path, or with --path a Git revision')
    .argument('<head>', 'the package after it')
    .option('--path <path>', 'the package’s path at both Git revisions');
  addLedgerOptions(addSourceOptions(command))
    .addOption(profileOption())
    .addOption(offlineOption().conflicts(['cluster', 'ledger']))
    .addOption(outputOption())
    .addOption(exitCodeOption())
    .addHelpText(
      'after',
      examples(
        'diff origin/main HEAD --path deploy/',
        'diff origin/main HEAD --path chart/ --namespace shop --values prod.yaml',
        'diff old/ new/ --offline',
      ),
    )
    .action(run);
}

async function run(base: string, head: string, options: Options): Promise<void> {
  const access = async (intent: Intent) => previewOptions(await localSession(intent, options), options);
  const sides = await readSides(base, head, options);
  printProblems(sides.head.warnings, 'warning');
  printProblems(sides.head.errors, 'error');
  const result = await diff(sides, options.offline ? undefined : access);
  process.stdout.write(formatDiff(result, options.output, styleOf(process.stdout)));
  setExitCode(result, 'changed', options);
}

import type { Command } from 'commander';
import { addSourceOptions, type SourceOptions } from '../source/options.js';
import {
  addLedgerOptions,
  type ExitOptions,
  examples,
  exitCodeOption,
  type LedgerOptions,
  type OutputOptions,
  outputOption,
  PATH_HELP,
  type ProfileOptions,
  profileOption,
} from './options.js';

type Options = SourceOptions & ProfileOptions & LedgerOptions & OutputOptions & ExitOptions;

export function registerPlan(program: Command): void {
  const command = program
    .command('plan')
    .description('print what a pass would do now; never writes')
    .argument('<path>', PATH_HELP);
  addLedgerOptions(addSourceOptions(command))
    .addOption(profileOption())
    .addOption(outputOption())
    .addOption(exitCodeOption())
    .addHelpText(
      'after',
      examples('plan deploy/', 'plan deploy/ --cluster --profile prod', 'plan chart/ --values prod.yaml -o json'),
    )
    .action(async (path: string, options: Options) => {
      const [{ loadPackage }, { previewOptions }, { preview }, { printReport }] = await Promise.all([
        import('./load.js'),
        import('./session.js'),
        import('../observe/preview.js'),
        import('./print.js'),
      ]);
      const { intent } = await loadPackage(path, options);
      printReport(await preview(intent, await previewOptions(intent, options)), options);
    });
}

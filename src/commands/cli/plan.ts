import type { Command } from 'commander';
import { preview } from '../../engine/preview.js';
import {
  type IntentOptions,
  type LedgerOptions,
  openSession,
  type ProfileOptions,
  previewOptions,
} from '../../job/session.js';
import { addSourceOptions, type SourceOptions } from '../../manifests/source/options.js';
import { type ExitOptions, type OutputOptions, printReport } from '../../report/print.js';
import {
  addLedgerOptions,
  examples,
  exitCodeOption,
  intentOption,
  outputOption,
  PATH_HELP,
  profileOption,
} from './options.js';

type Options = SourceOptions & ProfileOptions & LedgerOptions & IntentOptions & OutputOptions & ExitOptions;

export function registerPlan(program: Command): void {
  const command = program
    .command('plan')
    .description('show what a sync or sweep would do now, and change nothing')
    .argument('[path]', PATH_HELP);
  addLedgerOptions(addSourceOptions(command))
    .addOption(intentOption())
    .addOption(profileOption())
    .addOption(outputOption())
    .addOption(exitCodeOption())
    .addHelpText(
      'after',
      examples(
        'plan deploy/',
        'plan deploy/ --cluster --profile prod',
        'plan --intent shop/shop',
        'plan chart/ --values prod.yaml -o json',
      ),
    )
    .action(async (path: string | undefined, options: Options) => {
      const session = await openSession('plan', path, options);
      printReport(await preview(session.intent, await previewOptions(session, options)), options);
    });
}

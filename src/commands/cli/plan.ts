import type { Command } from 'commander';
import { preview } from '../../engine/preview.js';
import { openSession, previewOptions, type SessionOptions } from '../../job/session.js';
import { type OutputOptions, printReport } from '../../report/print.js';
import { addSessionOptions, examples, exitCodeOption } from './options.js';

type Options = SessionOptions & OutputOptions;

export function registerPlan(program: Command): void {
  const command = program.command('plan').description('show what a sync or sweep would do now, and change nothing');
  addSessionOptions(command)
    .addOption(exitCodeOption())
    .addHelpText(
      'after',
      examples(
        'plan deploy/',
        'plan deploy/ --cluster --profile prod',
        'plan --intent shop/shop',
        'plan chart/ --namespace shop --values prod.yaml -o json',
      ),
    )
    .action(async (path: string | undefined, options: Options) => {
      const session = await openSession('plan', path, options);
      printReport(await preview(session.intent, await previewOptions(session, options)), options);
    });
}

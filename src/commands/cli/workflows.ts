import type { Command } from 'commander';
import { workersNamed } from '../../job/by-hand.js';
import { openSession, type SessionOptions } from '../../job/session.js';
import { addSourceOptions } from '../../manifests/source/options.js';
import { formatAs } from '../../report/format.js';
import type { OutputOptions } from '../../report/print.js';
import { styleOf } from '../../report/terminal.js';
import { workflowsMarkdown, workflowsText } from '../workflows/format.js';
import { examples, intentOption, outputOption, PATH_HELP, profileOption } from './options.js';

type Options = SessionOptions & OutputOptions & { readonly build?: string };

export function registerWorkflows(program: Command): void {
  const command = program
    .command('workflows')
    .description('show the running workflows that are pinned to a worker’s old versions, and change nothing')
    .argument('<worker>', 'the worker’s key under spec.workers, or a glob over keys')
    .argument('[path]', PATH_HELP)
    .option('--build <build>', 'only the versions with this build ID or tag, which may be Current or Ramping');
  addSourceOptions(command)
    .addOption(intentOption())
    .addOption(profileOption())
    .addOption(outputOption())
    .addHelpText(
      'after',
      examples('workflows orders deploy/', 'workflows orders --intent shop/shop --profile prod --build v3 -o json'),
    )
    .action(run);
}

async function run(glob: string, path: string | undefined, options: Options): Promise<void> {
  const { pinnedWorkflows } = await import('../workflows/index.js');
  const session = await openSession('workflows', path, options);
  const { profile, build, output } = options;
  const workers = workersNamed(session, glob, path);
  const result = await pinnedWorkflows(session.intent, workers, { env: process.env, profile, build });
  const forms = { text: workflowsText, markdown: workflowsMarkdown };
  process.stdout.write(formatAs(output, result, styleOf(process.stdout), forms));
  if (result.outcome === 'failed') process.exitCode = 1;
}

import { type Command, Option } from 'commander';
import { runApply } from '../../job/apply.js';
import { runCleanup } from '../../job/cleanup/index.js';
import { runWatcher } from '../../job/watcher.js';
import { addSessionOptions, durationArgument, examples, exitCodeOption } from './options.js';

export function registerApply(program: Command): void {
  const command = program
    .command('apply')
    .description('bring Temporal in line with a package once: route traffic, prune versions, and remove what left Git');
  addSessionOptions(command)
    .option(
      '--digest <digest>',
      'with --intent: remove things only if the intent in the cluster has this digest; the Jobs set it',
    )
    .addOption(
      new Option(
        '--phase <phase>',
        'which Job to act as: prepare runs before the workers are applied, sync after them, sweep on a schedule, and teardown removes everything',
      )
        .choices(['prepare', 'sync', 'sweep', 'teardown'])
        .default('sweep'),
    )
    .option('--wait', 'keep running until gates and ramps have ended')
    .option('--timeout <duration>', 'after this long, stop waiting and start no more writes', durationArgument)
    .addOption(
      new Option(
        '--watch',
        'with --intent: act as the watcher, which looks only at rollouts, every 10 seconds, until it is stopped',
      ).conflicts(['phase', 'digest', 'wait', 'timeout']),
    )
    .addOption(
      new Option(
        '--clean-up',
        'with --intent: act as the cleanup, which only deletes the Kubernetes objects that were kept for old versions',
      ).conflicts(['phase', 'digest', 'wait', 'timeout', 'watch']),
    )
    .addOption(exitCodeOption())
    .addHelpText(
      'after',
      examples(
        'apply deploy/ --ledger ledger.json',
        'apply deploy/ --cluster --wait',
        'apply --intent shop/shop --profile prod',
      ),
    )
    .action((path, options) => (options.watch ? runWatcher : options.cleanUp ? runCleanup : runApply)(path, options));
}

import { type Command, Option } from 'commander';
import { showHistory } from '../status/history.js';
import { showStatus } from '../status/index.js';
import { durationArgument, examples, exitCodeOption, outputOption, syncArgument, timeArgument } from './options.js';

export function registerStatus(program: Command): void {
  program
    .command('status')
    .description('show a package’s health and last report from the cluster; with no name, list the packages')
    .argument('[namespace/name]', 'the TemporalSync', syncArgument)
    .option('--namespace <name>', 'list only the packages in this Kubernetes namespace')
    .option('--watch', 'print it again whenever it changes')
    .addOption(new Option('--wait', 'exit 0 once the synced commit is Healthy, or 1 once it is Degraded'))
    .option('--timeout <duration>', 'with --wait, exit 1 after this long', durationArgument)
    .addOption(outputOption())
    .addOption(exitCodeOption())
    .addHelpText('after', examples('status', 'status shop/shop --watch', 'status shop/shop --wait --timeout 1h'))
    .action(showStatus);
}

export function registerHistory(program: Command): void {
  program
    .command('history')
    .description('show what was changed for a package, which builds were rejected, and which commands people ran')
    .argument('<namespace/name>', 'the TemporalSync', syncArgument)
    .option('--since <duration or time>', 'only what came after this, such as 2h or 2026-01-15T09:00:00Z', timeArgument)
    .option('--worker <key>', 'only what is about this worker')
    .addOption(outputOption())
    .addHelpText('after', examples('history shop/shop', 'history shop/shop --since 24h --worker orders -o json'))
    .action(showHistory);
}

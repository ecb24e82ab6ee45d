import type { Command } from 'commander';
import { InputError } from '../../core/problem.js';
import type { ExitOptions, OutputOptions } from '../shared/options.js';
import { examples, exitCodeOption, outputOption, syncArgument } from './options.js';

export function registerStatus(program: Command): void {
  program
    .command('status')
    .description('print the last pass’s report, from the cluster')
    .argument('<namespace/name>', 'the TemporalSync', syncArgument)
    .addOption(outputOption())
    .addOption(exitCodeOption())
    .addHelpText('after', examples('status shop/shop', 'status shop/shop -o json'))
    .action(async (sync: ReturnType<typeof syncArgument>, options: OutputOptions & ExitOptions) => {
      const [{ openCluster }, { printReport }] = await Promise.all([
        import('../../clients/kubernetes/index.js'),
        import('../shared/print.js'),
      ]);
      const report = await (await openCluster(sync, { env: process.env })).readStatus();
      if (!report) {
        const message = `No pass of ${sync.namespace}/${sync.name} has reported to this cluster.`;
        throw new InputError({ message, mend: 'Check the name and the kubeconfig’s context, or sync the package.' });
      }
      printReport(report, options);
    });
}

import { type Command, Option } from 'commander';
import { MINUTE } from '../../core/duration.js';
import { InputError } from '../../core/problem.js';
import { type DetachOptions, detachByName, detachPackage } from '../detach/index.js';
import type { ServerOptions } from '../scan/server.js';
import { durationArgument, examples, intentOption, outputOption, profileOption } from './options.js';

export function registerDetach(program: Command): void {
  program
    .command('detach')
    .description('hand Worker Deployments back, when you stop using temporal-gitops for them')
    .argument('[deployments...]', 'their names in Temporal (default with --intent: all of the package’s)')
    .addOption(intentOption().conflicts(['address', 'temporalNamespace']))
    .option(
      '--address <host:port>',
      'the server, if the package has gone (default: that of --profile, else TEMPORAL_ADDRESS)',
    )
    .option('--temporal-namespace <name>', 'the Temporal namespace, if the package has gone')
    .addOption(profileOption())
    .option('--unversioned', 'also send new work to the unversioned workers, once they poll')
    .addOption(
      new Option('--timeout <duration>', 'how long to wait for them')
        .argParser(durationArgument)
        .default(5 * MINUTE, '5m'),
    )
    .option('--dry-run', 'say what it would do, and change nothing')
    .addOption(outputOption())
    .addHelpText(
      'after',
      examples(
        'detach --intent shop/shop --profile prod',
        'detach shop/orders --unversioned --address temporal.example.com:7233 --temporal-namespace shop',
      ),
    )
    .action(run);
}

async function run(names: readonly string[], options: DetachOptions & ServerOptions & { temporalNamespace?: string }) {
  if (options.intent) return detachPackage(names, options);
  const { temporalNamespace } = options;
  if (!temporalNamespace || names.length === 0) {
    const mend = 'Give --intent NAMESPACE/NAME or, if the package has gone, --temporal-namespace and their names.';
    throw new InputError({ message: 'No Worker Deployments are named.', mend });
  }
  // It loads the gRPC client, which an offline render must not.
  const { chooseServer } = await import('../scan/server.js');
  const { connection, credentials } = chooseServer(options, process.env);
  return detachByName(names, { connection, env: credentials.env, temporalNamespace }, options);
}

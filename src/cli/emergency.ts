import type { Command } from 'commander';
import { InputError } from '../model/problem.js';
import type { Emergency } from '../plan/routing/emergency.js';
import { addSourceOptions, type SourceOptions } from '../source/options.js';
import {
  addLedgerOptions,
  examples,
  type LedgerOptions,
  type OutputOptions,
  outputOption,
  PATH_HELP,
  type ProfileOptions,
  profileOption,
} from './options.js';

type Options = SourceOptions & ProfileOptions & LedgerOptions & OutputOptions;

export function registerEmergency(program: Command): void {
  const add = (name: string, description: string) =>
    addLedgerOptions(addSourceOptions(program.command(name).description(description)))
      .argument('<worker>', 'the worker’s key')
      .argument('<path>', PATH_HELP)
      .addOption(profileOption())
      .addOption(outputOption());

  add('rollback', 'in an emergency, route to the newest earlier version that can serve, and hold it there')
    .option('--to <build>', 'roll back to this build, and wait for its workers')
    .addHelpText(
      'after',
      examples('rollback orders deploy/ --profile prod', 'rollback orders deploy/ --cluster --to v6'),
    )
    .action((worker: string, path: string, options: Options & { readonly to?: string }) =>
      run(worker, path, options, { type: 'rollback', to: options.to }),
    );
  add('release', 'end an emergency rollback’s hold, and hand routing back to Git')
    .addHelpText('after', examples('release orders deploy/ --profile prod'))
    .action((worker: string, path: string, options: Options) => run(worker, path, options, { type: 'release' }));
}

async function run(worker: string, path: string, options: Options, emergency: Emergency): Promise<void> {
  const [{ loadPackage }, { localSession }, { runSession, untilStopped }, { printReport }] = await Promise.all([
    import('./load.js'),
    import('./session.js'),
    import('./pass.js'),
    import('./print.js'),
  ]);
  const { intent } = await loadPackage(path, options);
  const keys = intent.workers.map(({ key }) => key);
  if (!keys.includes(worker)) {
    const mend = keys.length > 0 ? `Name one of ${keys.join(', ')}.` : 'Give the path of the package that declares it.';
    throw new InputError({ file: path, message: `The package has no worker "${worker}".`, mend });
  }
  const signal = untilStopped();
  const request = { phase: 'sync', profile: options.profile, emergency: { ...emergency, worker }, signal } as const;
  printReport(await runSession(await localSession(intent, options, signal), request), options);
}

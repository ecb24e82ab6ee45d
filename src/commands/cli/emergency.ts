import { hostname } from 'node:os';
import type { Command } from 'commander';
import { formatTime } from '../../core/duration.js';
import { InputError } from '../../core/problem.js';
import type { Emergency } from '../../kinds/worker/types.js';
import { addSourceOptions, type SourceOptions } from '../../manifests/source/options.js';
import type { OutputOptions, ProfileOptions } from '../shared/options.js';
import {
  addLedgerOptions,
  examples,
  type IntentOptions,
  intentOption,
  type LedgerOptions,
  outputOption,
  PATH_HELP,
  profileOption,
} from './options.js';
import type { Session } from './session.js';

type Options = SourceOptions &
  ProfileOptions &
  LedgerOptions &
  IntentOptions &
  OutputOptions & {
    readonly to?: string;
    readonly force?: boolean;
  };

export function registerEmergency(program: Command): void {
  const add = (type: Emergency['type'], description: string) =>
    addLedgerOptions(addSourceOptions(program.command(type).description(description)))
      .argument('<worker>', 'the worker’s key')
      .argument('[path]', PATH_HELP)
      .addOption(intentOption())
      .addOption(profileOption())
      .addOption(outputOption())
      .action((worker: string, path: string | undefined, options: Options) => run(type, worker, path, options));

  add('rollback', 'in an emergency, route to the newest earlier version that can serve, and hold it there')
    .option('--to <build>', 'roll back to this build, and wait for its workers')
    .addHelpText(
      'after',
      examples('rollback orders --intent shop/shop --profile prod', 'rollback orders deploy/ --cluster --to v6'),
    );
  add('release', 'end an emergency rollback’s hold, and hand routing back to Git')
    .option('--force', 'release although the cluster still names the build that was rolled back from')
    .addHelpText('after', examples('release orders --intent shop/shop --profile prod', 'release orders deploy/'));
}

async function run(type: Emergency['type'], worker: string, path: string | undefined, options: Options): Promise<void> {
  const [{ openSession }, { runSession, untilStopped }, { printReport }] = await Promise.all([
    import('./session.js'),
    import('./pass.js'),
    import('../shared/print.js'),
  ]);
  const signal = untilStopped();
  const session = await openSession(type, path, options, signal);
  const keys = session.intent.workers.map(({ key }) => key);
  if (!keys.includes(worker)) {
    const mend = keys.length > 0 ? `Name one of ${keys.join(', ')}.` : 'Name the package that declares it.';
    throw new InputError({ file: path, message: `The package has no worker "${worker}".`, mend });
  }
  const emergency = type === 'rollback' ? rollbackOf(session, options) : await releaseOf(session, worker, options);
  const request = { phase: 'sync', profile: options.profile, emergency: { ...emergency, worker }, signal } as const;
  printReport(await runSession(session, request), options);
}

function rollbackOf({ cluster }: Session, { to }: Options): Emergency {
  const user = process.env.USER ?? process.env.USERNAME;
  const by = user ? `${user}@${hostname()}` : hostname();
  return { type: 'rollback', to, by, since: formatTime(Date.now() + (cluster?.clockLead() ?? 0)) };
}

async function releaseOf({ applied, live }: Session, worker: string, { force }: Options): Promise<Emergency> {
  if (force || live || applied === undefined) return { type: 'release', force, live: live !== undefined };
  const { decodeIntent } = await import('../../stored/intent.js');
  const { workers } = decodeIntent(applied, 'the intent in the cluster');
  return { type: 'release', applied: workers.find(({ key }) => key === worker) };
}

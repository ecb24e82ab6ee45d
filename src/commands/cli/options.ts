import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../../core/duration.js';
import { addSourceOptions } from '../../manifests/source/options.js';

export const PATH_HELP = 'a directory (plain, kpt, kustomize or Helm), a file, or - for standard input';

export function profileOption(): Option {
  return new Option('--profile <name>', 'connect with this profile of the Temporal CLI’s configuration');
}

export function offlineOption(): Option {
  return new Option('--offline', 'do not connect to Temporal');
}

export function outputOption(): Option {
  return new Option('-o, --output <format>', 'format of the report')
    .choices(['text', 'json', 'markdown'])
    .default('text');
}

export function exitCodeOption(): Option {
  return new Option('--detailed-exitcode', 'exit 2 if changes are pending');
}

export function addLedgerOptions(command: Command): Command {
  return command
    .option('--cluster', 'also use the kubeconfig’s cluster, as the Jobs do: its pods, its ledger and its Lease')
    .option('--ledger <file>', 'keep the ledger (the record of what the package manages) in this file');
}

export function intentOption(): Option {
  return new Option(
    '--intent <namespace/name>',
    'in place of a PATH, use this TemporalSync as it was last synced to the cluster',
  )
    .argParser(syncArgument)
    .conflicts('ledger');
}

export function durationArgument(text: string): number {
  const duration = parseDuration(text);
  if (duration === undefined) throw new InvalidArgumentError('Write a duration such as 90s, 10m or 1h30m.');
  return duration;
}

/** A time, or how long before now. */
export function timeArgument(text: string): number {
  const ago = parseDuration(text);
  const time = /^\d{4}-\d\d-\d\d(T.*(Z|[+-]\d\d:\d\d))?$/.test(text) ? Date.parse(text) : Number.NaN;
  if (ago === undefined && Number.isNaN(time))
    throw new InvalidArgumentError(
      'Write a duration such as 2h, or a time with its zone, such as 2026-01-15T09:00:00Z.',
    );
  return ago === undefined ? time : Date.now() - ago;
}

/** `NAMESPACE/NAME` of a `TemporalSync`. */
export function syncArgument(text: string): { namespace: string; name: string } {
  const [, namespace, name] = /^([a-z\d][-a-z\d]*)\/([a-z\d][-.a-z\d]*)$/.exec(text) ?? [];
  if (namespace && name) return { namespace, name };
  throw new InvalidArgumentError('Write the TemporalSync’s namespace and name, such as shop/shop.');
}

export function examples(...lines: readonly string[]): string {
  return `\nExamples:\n${lines.map((line) => `  temporal-gitops ${line}`).join('\n')}`;
}

/** For a command that runs on a package, which is at a path or in the cluster. */
export function addSessionOptions(command: Command): Command {
  return addLedgerOptions(addSourceOptions(command))
    .argument('[path]', PATH_HELP)
    .addOption(intentOption())
    .addOption(profileOption())
    .addOption(outputOption());
}

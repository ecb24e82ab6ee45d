import { type Command, InvalidArgumentError, Option } from 'commander';
import { formatAs } from '../../report/format.js';
import { type OutputOptions, setExitCode } from '../../report/print.js';
import { styleOf } from '../../report/terminal.js';
import { scanMarkdown, scanText } from '../scan/format.js';
import type { ScanOptions } from '../scan/index.js';
import { durationArgument, examples, outputOption, profileOption } from './options.js';

export function registerScan(program: Command): void {
  program
    .command('scan')
    .description('print how every Worker Deployment on a server stands; needs no package, and never writes')
    .option('--address <host:port>', 'the server (default: that of --profile, else TEMPORAL_ADDRESS)')
    .addOption(profileOption())
    .option('--temporal-namespace <glob>', 'only these namespaces; may be repeated', oneMoreNamespace)
    .option('--delay <duration>', 'how long something must have been unused (default: about a day)', durationArgument)
    .option('--keep <number>', 'how many drained versions stay for a rollback (default: 1)', wholeNumber(0))
    .option('--max-versions <number>', 'the server’s cap on a deployment’s versions (default: 100)', wholeNumber(1))
    .addOption(outputOption())
    .addOption(new Option('--detailed-exitcode', 'exit 2 if a deployment needs a look'))
    .addHelpText(
      'after',
      examples(
        'scan --address temporal.example.com:7233',
        "scan --profile prod --temporal-namespace 'shop-*' -o markdown",
        'scan --profile cloud --temporal-namespace shop.a1b2c',
      ),
    )
    .action(run);
}

async function run(options: ScanOptions & OutputOptions): Promise<void> {
  // It loads gRPC.
  const { scan } = await import('../scan/index.js');
  const { scan: result } = await scan(options, process.env);
  const forms = { text: scanText, markdown: scanMarkdown };
  process.stdout.write(formatAs(options.output, result, styleOf(process.stdout), forms));
  setExitCode(result, 'findings', options);
}

function oneMoreNamespace(glob: string, earlier: readonly string[] = []): string[] {
  if (glob === '') throw new InvalidArgumentError('Write a namespace’s name, or a glob.');
  return [...earlier, glob];
}

function wholeNumber(least: number): (text: string) => number {
  return (text) => {
    if (/^\d{1,9}$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`Write a whole number of at least ${least}.`);
  };
}

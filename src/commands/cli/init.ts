import type { Command } from 'commander';
import { printable } from '../../core/printable.js';
import { addSourceOptions, SOURCE_OPTIONS } from '../../manifests/source/options.js';
import { page, paragraph, styleOf } from '../../report/terminal.js';
import { type InitOptions, initialise } from '../init/index.js';
import { examples, profileOption } from './options.js';

const EXAMPLES = `
It reads the worker controller's resources, and the TEMPORAL_ variables of
every workload. It marks each blank and guess with FILL IN, and copies no
value from a Secret. It overwrites nothing: it adds temporal-sync.yaml, lists
that in a kustomization's resources, and puts its schema in .schemas for your
editor. It leaves Temporal alone, unless --from-server has it scan the server
of --address, --profile or TEMPORAL_ADDRESS. Then --temporal-namespace chooses
what is scanned, and may be a glob.
${examples(
  'init deploy/',
  'init chart/ --values prod.yaml --namespace shop',
  'init new/ --namespace shop --address temporal.example.com:7233',
  'init new/ --namespace shop --from-server --profile prod',
)}`;

export function registerInit(program: Command): void {
  const command = program
    .command('init')
    .description('write a TemporalSync, in dry run, for the workers in a package')
    .argument('<path>', 'a directory: plain, kpt, kustomize or Helm')
    .option('--name <name>', 'its name (default: from the directory’s)')
    .option('--address <host:port>', 'Temporal’s address, where the package does not say')
    .option('--temporal-namespace <name>', 'the Temporal namespace, where the package does not say')
    .option('--job-image <image>', 'the temporal-gitops image for the Jobs')
    .option('--from-server', 'declare the Worker Deployments that a scan finds, as external workers')
    .addOption(profileOption());
  addSourceOptions(command).addHelpText('after', EXAMPLES).action(run);
}

async function run(path: string, options: InitOptions): Promise<void> {
  const { done, blanks, guesses, later, needsNamespace } = await initialise(path, options);
  const style = styleOf(process.stdout);
  const section = (title: string, lines: readonly string[]) =>
    lines.length > 0 ? [title, ...lines.flatMap((line) => paragraph(line, 2, style))] : [];

  const flags = SOURCE_OPTIONS.flatMap(({ key, name, isPrivate }) =>
    [options[key] ?? []].flat().map((value) => `--${name} ${isPrivate ? '…' : quoted(value)}`),
  );
  if (options.app !== undefined) flags.push(`--app ${quoted(options.app)}`);
  if (options.profile !== undefined) flags.push(`--profile ${quoted(options.profile)}`);
  const plan = ['temporal-gitops plan', quoted(path), ...flags, ...(needsNamespace ? ['--namespace NAME'] : [])];
  process.stdout.write(
    page([
      done.flatMap((line) => paragraph(line, 0, style)),
      section('First:', blanks),
      [`${blanks.length > 0 ? 'Then' : 'Now'} see what it would do:`, `  ${printable(plan.join(' '))}`],
      section('Before the first sync, check these guesses, which the file marks with FILL IN:', guesses),
      section('Also:', later),
    ]),
  );
}

function quoted(word: string): string {
  return /^[\w./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

import { isatty } from 'node:tty';
import type { Command } from 'commander';
import { DEFAULT_FUNCTION, FUNCTION_NAMES, FUNCTIONS } from '../../../functions/index.js';
import type { RunOptions } from '../../../functions/run.js';
import { runFunction } from '../../../functions/run.js';
import { readAll } from '../../manifests/krm/decode.js';
import { examples, offlineOption, profileOption } from './options.js';

export function registerFn(program: Command): void {
  const fn = program
    .command('fn')
    .description('run as a KRM function, for kpt and kustomize')
    .addHelpText('after', examples('fn render --offline < resource-list.yaml'));

  for (const name of FUNCTION_NAMES) {
    const command = fn
      .command(name)
      .description(FUNCTIONS[name].description)
      .option('--namespace <name>', 'Kubernetes namespace for resources that name none')
      .action(async (flags: RunOptions) => runFunction(await readAll(process.stdin), { ...flags, function: name }));
    if (FUNCTIONS[name].dials) command.addOption(profileOption()).addOption(offlineOption());
  }
}

/** kpt starts a container with no arguments and pipes a ResourceList to it. Says whether anything was piped. */
export async function runPipedFunction(): Promise<boolean> {
  if (isatty(0)) return false;
  const input = await readAll(process.stdin);
  if (input.length === 0) return false;
  await runFunction(input, {});
  return true;
}

/** It ends the program's own help, because that is what `kpt fn doc` shows. */
export const functionHelp = `
As a kpt function:
  With no arguments, it reads a ResourceList on standard input. The package
  needs one TemporalSync. A ConfigMap as the function's config takes these keys:

  function   which one to run (default: ${DEFAULT_FUNCTION})
${FUNCTION_NAMES.map((name) => `    ${name.padEnd(16)} ${FUNCTIONS[name].description}`).join('\n')}
  namespace  Kubernetes namespace for resources that name none
  offline    "true" leaves out the live plan, which is read from Temporal
  profile    Temporal client profile to dial with

  In a Kptfile:
    pipeline:
      mutators:
        - image: IMAGE
          configMap: {offline: "true"}

  The live plan needs a network, and perhaps credentials:
    kpt fn eval --image IMAGE --network --env TEMPORAL_ADDRESS \\
      --env TEMPORAL_API_KEY -- function=check-plan`;

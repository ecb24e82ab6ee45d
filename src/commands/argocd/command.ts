import type { Command } from 'commander';
import { hasTemporalSync } from './application.js';
import { generate } from './generate.js';
import { announceParameters } from './parameters.js';

/** The three commands that deploy/plugin.yaml names. Argo CD gives them their input as a directory and variables. */
export function registerArgocd(program: Command): void {
  const argocd = program.command('argocd').description('run as an Argo CD config management plugin');
  argocd
    .command('generate')
    .description('print the manifests of the Application in this directory, with the live plan on its sync hook')
    .action(() => generate(process.env));
  argocd
    .command('discover')
    .description('print a line if the source in this directory has a TemporalSync')
    .action(() => {
      if (hasTemporalSync(process.env)) process.stdout.write('TemporalSync\n');
    });
  argocd
    .command('parameters')
    .description('print the parameters that the source in this directory takes')
    .action(() => {
      process.stdout.write(`${JSON.stringify(announceParameters('.'))}\n`);
    });
}

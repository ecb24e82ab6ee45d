import type { Command } from 'commander';

/** The three commands that deploy/plugin.yaml names. Argo CD gives them their input as a directory and variables. */
export function registerArgocd(program: Command): void {
  const argocd = program.command('argocd').description('run as an Argo CD config management plugin');
  argocd
    .command('generate')
    .description('print the manifests of the Application in this directory, with the live plan on its sync hook')
    .action(async () => {
      const { generate } = await import('./generate.js');
      await generate(process.env);
    });
  argocd
    .command('discover')
    .description('print a line if the source in this directory has a TemporalSync')
    .action(async () => {
      const { hasTemporalSync } = await import('./application.js');
      if (hasTemporalSync(process.env)) process.stdout.write('TemporalSync\n');
    });
  argocd
    .command('parameters')
    .description('print the parameters that the source in this directory takes')
    .action(async () => {
      const { announceParameters } = await import('./parameters.js');
      process.stdout.write(`${JSON.stringify(announceParameters('.'))}\n`);
    });
}

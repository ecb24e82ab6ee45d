import type { Command } from 'commander';
import type { FunctionOptions, KrmFunction } from '../../../functions/run.js';
import { examples, offlineOption, profileOption } from './options.js';

export function registerFn(program: Command): void {
  const fn = program
    .command('fn')
    .description('run as a KRM function, for kpt and kustomize')
    .addHelpText('after', examples('fn render --offline < resource-list.yaml'));

  function add(name: string, description: string, load: () => Promise<KrmFunction>): Command {
    return fn
      .command(name)
      .description(description)
      .option('--namespace <name>', 'Kubernetes namespace for resources that name none')
      .action(async (flags: FunctionOptions) => {
        const { runFunction } = await import('../../../functions/run.js');
        await runFunction(await load(), flags);
      });
  }

  add('version-workers', 'patch the workers; never dials', async () => {
    return (await import('../../../functions/version-workers/index.js')).versionWorkers;
  });
  add('emit-hooks', 'emit the Jobs, their rights and the intent; never dials', async () => {
    return (await import('../../../functions/emit-hooks/index.js')).emitHooks;
  });
  const live = [
    add('check-plan', 'show the live plan as results, and fail on what would fail the sync', async () => {
      return (await import('../../../functions/check-plan/index.js')).checkPlan;
    }),
    add('render', 'all three in one, but the plan only warns', async () => {
      return (await import('../../../functions/render/index.js')).render;
    }),
  ];
  for (const command of live) command.addOption(profileOption()).addOption(offlineOption());
}

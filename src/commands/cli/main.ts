import { Command } from 'commander';
import { description, version } from '../../../package.json';
import { asProblems } from '../../core/problem.js';
import { printProblems } from '../../report/print.js';
import { registerArgocd } from '../argocd/command.js';
import { registerApply } from './apply.js';
import { registerDetach } from './detach.js';
import { registerDiff } from './diff.js';
import { functionHelp, registerFn, runPipedFunction } from './fn.js';
import { registerInit } from './init.js';
import { examples } from './options.js';
import { registerPlan } from './plan.js';
import { registerPostRender } from './post-render.js';
import { registerRender } from './render.js';
import { registerRestore } from './restore.js';
import { registerScan } from './scan.js';
import { registerHistory, registerStatus } from './status.js';
import { registerWorkerCommands } from './worker-commands.js';
import { registerWorkflows } from './workflows.js';

const program = new Command('temporal-gitops')
  .description(description)
  .version(version)
  .showHelpAfterError('(add --help for usage)')
  .addHelpText(
    'after',
    examples('scan --profile prod', 'init deploy/', 'plan deploy/', 'diff main HEAD --path deploy/ -o markdown'),
  )
  .addHelpText('after', functionHelp);

registerScan(program);
registerInit(program);
registerRender(program);
registerPlan(program);
registerDiff(program);
registerApply(program);
registerStatus(program);
registerHistory(program);
registerWorkflows(program);
registerWorkerCommands(program);
registerRestore(program);
registerDetach(program);
registerFn(program);
registerPostRender(program);
registerArgocd(program);

// A reader that stops early, such as `head`, got partial output: that is no success, and no reason for a stack trace.
process.stdout.on('error', () => process.exit(1));

async function main(): Promise<void> {
  const hasArguments = process.argv.length > 2;
  if (hasArguments || !(await runPipedFunction())) await program.parseAsync();
}

main().catch((error: unknown) => {
  process.exitCode = 1;
  printProblems(asProblems(error), 'error');
});

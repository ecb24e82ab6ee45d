import type { Command } from 'commander';
import { loadPackage, type ProfileOptions } from '../../job/session.js';
import { writeStream } from '../../manifests/krm/stream.js';
import { renderForFlux } from '../../manifests/package/flux.js';
import { renderPackage } from '../../manifests/package/render.js';
import { addSourceOptions, type SourceOptions } from '../../manifests/source/options.js';
import { formatReport } from '../../report/format.js';
import { type OutputOptions, printProblems } from '../../report/print.js';
import { styleOf } from '../../report/terminal.js';
import { advisoryPlan } from '../shared/live-plan.js';
import { examples, offlineOption, outputOption, PATH_HELP, profileOption } from './options.js';

type RenderOptions = SourceOptions &
  ProfileOptions &
  OutputOptions & { readonly offline?: boolean; readonly flux?: boolean };

export function registerRender(program: Command): void {
  addSourceOptions(program.command('render'))
    .description('print the manifests to apply, and the live plan on standard error')
    .argument('<path>', PATH_HELP)
    .option('--flux', 'also print the status ConfigMap, which a Flux health check reads')
    .addOption(profileOption())
    .addOption(offlineOption())
    .addOption(outputOption())
    .addHelpText('after', examples('render deploy/ | kubectl apply -f -', 'render chart/ --values prod.yaml --offline'))
    .action(render);
}

async function render(path: string, options: RenderOptions): Promise<void> {
  const pkg = await loadPackage(path, options);
  const manifests = writeStream(options.flux ? renderForFlux(pkg) : renderPackage(pkg));
  const { report, warnings } = await advisoryPlan(pkg.intent, options);
  printProblems(warnings, 'warning');
  if (report) process.stderr.write(formatReport(report, options.output, styleOf(process.stderr)));
  process.stdout.write(manifests);
}

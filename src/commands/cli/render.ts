import type { Command } from 'commander';
import { addSourceOptions, type SourceOptions } from '../../manifests/source/options.js';
import type { OutputOptions, ProfileOptions } from '../shared/options.js';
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
  const [
    { loadPackage },
    { renderPackage },
    { renderForFlux },
    { writeStream },
    { advisoryPlan },
    { printProblems },
    reports,
  ] = await Promise.all([
    import('./load.js'),
    import('../../manifests/package/render.js'),
    import('../../manifests/package/flux.js'),
    import('../../manifests/krm/index.js'),
    import('../shared/live-plan.js'),
    import('../shared/print.js'),
    import('../../report/index.js'),
  ]);
  const pkg = await loadPackage(path, options);
  const manifests = writeStream(options.flux ? renderForFlux(pkg) : renderPackage(pkg));
  const { report, warnings } = await advisoryPlan(pkg.intent, options);
  printProblems(warnings, 'warning');
  if (report)
    process.stderr.write(reports.formatReport(report, options.output, reports.styleOf(process.stderr, process.env)));
  process.stdout.write(manifests);
}

import type { Command } from 'commander';
import { GROUP } from '../../core/labels.js';
import { partName } from '../../core/names.js';
import { annotate, isKind, type Resource, writeStream } from '../../manifests/krm/index.js';
import { HOOK, MARK } from '../../manifests/labels.js';
import { readIntent } from '../../manifests/package/read.js';
import { renderPackage, withDefaultImage } from '../../manifests/package/render.js';
import { loadSource } from '../../manifests/source/index.js';
import { printProblems } from '../../report/print.js';
import { announceParameters, hasTemporalSync, readApplication } from './application.js';
import { planAnnotation } from './plan-annotation.js';
import { withSummary } from './summary.js';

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

/** Prints everything or nothing: Argo CD would prune whatever was left out. */
async function generate(env: NodeJS.ProcessEnv): Promise<void> {
  const { options, warnings: ofApplication } = readApplication(env);
  const source = await loadSource('.', options);
  const read = readIntent(source.resources, { namespace: options.namespace, commit: env.ARGOCD_APP_REVISION });
  const resources = renderPackage(withDefaultImage(read, env.TEMPORAL_GITOPS_IMAGE?.trim() || undefined));
  const warnings = [...ofApplication, ...source.warnings, ...read.warnings];
  printProblems(warnings, 'warning');

  const name = partName(read.intent.name, 'sync');
  const isSyncHook = (resource: Resource) =>
    isKind(resource, 'batch', 'Job') && resource.name === name && HOOK in resource.annotations;
  const plan = resources.some(isSyncHook) ? await planAnnotation(read.intent, warnings, env) : undefined;
  function explained(resource: Resource): Resource {
    if (isSyncHook(resource)) return annotate(resource, { [`${GROUP}/plan`]: plan });
    return resource.annotations[MARK.emitted] === 'intent' ? withSummary(resource, read.intent, resources) : resource;
  }
  process.stdout.write(writeStream(resources.map(explained)));
}

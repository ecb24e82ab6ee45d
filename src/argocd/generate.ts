import { printProblems } from '../cli/print.js';
import { readIntent } from '../intent/index.js';
import { annotate, isKind, type Resource, writeStream } from '../krm/index.js';
import { GROUP, partName } from '../model/names.js';
import { renderPackage } from '../render/index.js';
import { loadSource } from '../source/index.js';
import { loadOptionsOf } from './application.js';
import { planAnnotation } from './plan-annotation.js';

/** Prints everything or nothing: Argo CD would prune whatever was left out. */
export async function generate(env: NodeJS.ProcessEnv): Promise<void> {
  const options = loadOptionsOf(env);
  const source = await loadSource('.', options);
  const read = readIntent(source.resources, { namespace: options.namespace });
  const resources = renderPackage(read);
  const warnings = [...source.warnings, ...read.warnings];
  printProblems(warnings, 'warning');

  const name = partName(read.intent.name, 'sync');
  const isSyncHook = (resource: Resource) =>
    isKind(resource, 'batch', 'Job') && resource.name === name && 'argocd.argoproj.io/hook' in resource.annotations;
  const plan = resources.some(isSyncHook) ? await planAnnotation(read.intent, warnings, env) : undefined;
  const withPlan = (resource: Resource) =>
    isSyncHook(resource) ? annotate(resource, { [`${GROUP}/plan`]: plan }) : resource;
  process.stdout.write(writeStream(resources.map(withPlan)));
}

import type { Command } from 'commander';
import { addSourceOptions } from '../../manifests/source/options.js';
import { page, paragraph, styleOf, titled } from '../../report/terminal.js';
import { type RestoreOptions, restore } from '../restore/index.js';
import { examples, offlineOption, profileOption } from './options.js';

const EXAMPLES = `
Without --build, it restores each version that takes traffic or has pinned
workflows, and that the package lacks. It finds each in Git's history, so give
it the flags that the package is rendered with. It adds one file for each, lists
that in a kustomization's resources, and never writes a Secret.
${examples(
  'restore orders deploy/',
  "restore '*' chart/ --values prod.yaml --namespace shop",
  'restore orders deploy/ --build v3-1a2b3c4d5e --offline',
  'restore orders deploy/ --build v3 --cluster',
)}`;

export function registerRestore(program: Command): void {
  const command = program
    .command('restore')
    .description('put a worker’s old versions into the package, to rebuild a cluster or to hotfix one')
    .argument('<worker>', 'the worker’s key under spec.workers, or a glob over keys')
    .argument('<path>', 'a directory: plain, kpt, kustomize or Helm')
    .option('--build <build>', 'only this version, by its build ID or, unless offline, its tag')
    .option('--cluster', 'copy a version’s objects from the kubeconfig’s cluster, if that has them')
    .addOption(profileOption())
    .addOption(offlineOption());
  addSourceOptions(command).addHelpText('after', EXAMPLES).action(run);
}

async function run(worker: string, path: string, options: RestoreOptions): Promise<void> {
  const { done, todo } = await restore(worker, path, options);
  const style = styleOf(process.stdout);
  const lines = (sentences: readonly string[], indent: number) =>
    sentences.flatMap((sentence) => paragraph(sentence, indent, style));
  process.stdout.write(page([lines(done, 0), titled('Next:', lines(todo, 2), style)]));
}

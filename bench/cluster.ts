import { product } from './measure.js';

/** Applies a package's ordinary resources. The hooks are Argo CD's to run, and would leave a sweep nothing to do. */
export async function applyWithoutHooks(kube, sync: object): Promise<void> {
  const { stdout } = await product(['render', '--offline', '-'], { stdin: JSON.stringify(sync) });
  const ordinary = stdout.split(/^---\n/m).filter((text) => !/^kind: Job$/m.test(text));
  await kube.apply(ordinary.join('---\n'));
}

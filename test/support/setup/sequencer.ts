import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** The files that take longest, longest first. A fresh checkout has no timings, and vitest would go by file size. */
const SLOWEST = [
  'managed/cleanup.server',
  'managed/deploys.server',
  'docs/guides.server',
  'worker/analysis.server',
  'jobs/argocd.server',
  'managed/moves.server',
  'moves/moves.server',
  'engine/rollout.server',
  'jobs/retire.server',
  'jobs/sync.server',
  'package/install.server',
  'safety/managed.server',
  'engine/faults.server',
  'safety/cluster.server',
  'safety/versions.server',
  'simulation/guards',
  'simulation/histories',
];

function rank({ moduleId }: TestSpecification): number {
  const index = SLOWEST.findIndex((name) => moduleId.endsWith(`/${name}.test.ts`));
  if (index >= 0) return index;
  return SLOWEST.length + (moduleId.endsWith('.server.test.ts') ? 0 : 1);
}

/** Starts the slow files first, so that the run does not end with one of them alone. */
export class SlowestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

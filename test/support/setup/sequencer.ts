import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** The files that take longest, longest first. A fresh checkout has no timings, and vitest would go by file size. */
const SLOWEST = [
  'docs/guides.server',
  'worker/analysis.server',
  'managed/deploys.server',
  'managed/cleanup.server',
  'managed/cap.server',
  'managed/moves.server',
  'namespace/self-hosted.server',
  // The trials are kept apart, because their streams together swamp two cores.
  'trials/bad-builds.server',
  'jobs/argocd.server',
  'job/watcher.server',
  'safety/versions.server',
  'moves/moves.server',
  'engine/rollout.server',
  'safety/managed.server',
  'jobs/retire.server',
  'ops/ops.server',
  'trials/watched.server',
  'engine/faults.server',
  'jobs/sync.server',
  'safety/cluster.server',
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

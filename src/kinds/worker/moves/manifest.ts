import type { Context } from '../../../manifests/sync/context.js';
import { namesBuild, suspends } from '../deployment/build-names.js';
import type { Entry } from '../manifest/policy.js';
import type { Worker } from '../types.js';

/** Refuses `moves` and `suspend` that contradict each other or Git's build, and warns of those that can do nothing. */
export function checkMoves({ problems, warnings }: Context, { own, at }: Entry, worker: Worker): void {
  const { moves = [], suspend = [], buildId, pods, follower } = worker;
  const refuse = (...problem: Parameters<typeof at>) => problems.push(at(...problem));
  const warn = (...problem: Parameters<typeof at>) => warnings.push(at(...problem));
  const isInGit = (name: string) => buildId !== undefined && namesBuild(worker, name, buildId);
  suspend.forEach((name, index) => {
    if (!isInGit(name)) return;
    const instead =
      name === buildId ? 'take this one off the list' : 'give the whole ID of an older build with this tag';
    const mend = `Deploy another build in the same commit, or ${instead}.`;
    refuse(['suspend', index], 'is the build in Git, which must be able to serve.', mend);
  });
  if (own.suspend?.length && !pods)
    warn(['suspend'], 'stops no pods, because this package does not run them.', 'Stop those workers where they run.');
  if (own.moves?.length && follower) {
    const mend = 'Put it in the package that owns the worker.';
    warn(['moves'], 'has no effect on a follower, because a follower never writes to Temporal.', mend);
  }
  moves.forEach(({ from, to }, index) => {
    const path = ['moves', index, 'to'];
    const mend = 'Deploy another build in the same commit.';
    if (from === to) refuse(path, 'is the same as from, so nothing would move.', 'Name another build, or current.');
    else if (suspends(worker, to))
      refuse(path, 'is a suspended build, so it has no pods to run the moved workflows.', 'Name a build that may run.');
    else if (from === buildId) warn(['moves', index, 'from'], 'is the build in Git, so nothing moves.', mend);
  });
}

import type { Context } from '../../../manifests/sync/context.js';
import type { Entry } from '../manifest/policy.js';
import type { Worker } from '../types.js';

/** Refuses `moves` and `suspend` that contradict each other or Git's build, and warns of those that can do nothing. */
export function checkMoves({ problems, warnings }: Context, { own, at }: Entry, worker: Worker): void {
  const { moves = [], suspend = [], buildId, pods, follower } = worker;
  if (buildId !== undefined && suspend.includes(buildId)) {
    const path = ['suspend', suspend.indexOf(buildId)];
    problems.push(
      at(
        path,
        'is the build in Git, which must be able to serve.',
        'Deploy another build in the same commit, or take this one off the list.',
      ),
    );
  }
  if (own.suspend?.length && !pods) {
    warnings.push(
      at(['suspend'], 'stops no pods, because this package does not run them.', 'Stop those workers where they run.'),
    );
  }
  if (own.moves?.length && follower) {
    warnings.push(
      at(
        ['moves'],
        'has no effect on a follower, because a follower never writes to Temporal.',
        'Put it in the package that owns the worker.',
      ),
    );
  }
  moves.forEach(({ from, to }, index) => {
    if (from === to)
      problems.push(
        at(['moves', index, 'to'], 'is the same as from, so nothing would move.', 'Name another build, or current.'),
      );
    else if (suspend.includes(to))
      problems.push(
        at(
          ['moves', index, 'to'],
          'is a suspended build, so it has no pods to run the moved workflows.',
          'Name a build that may run.',
        ),
      );
    else if (from === buildId) {
      const message = 'is the build in Git, so nothing moves.';
      warnings.push(at(['moves', index, 'from'], message, 'Deploy another build in the same commit.'));
    }
  });
}

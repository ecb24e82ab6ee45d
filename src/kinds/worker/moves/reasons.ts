import { about } from '../deployment/about.js';

const warning = { level: 'warning' } as const;

export const MOVE_REASONS = about('cleanup', {
  'move-runs': [
    'change',
    'Workflows are moved to another build, as `moves` asks. Each gets a versioning override, which stays only if that build can replay the workflow.',
  ],
  'move-finish': [
    'change',
    'Moved workflows have completed a task on their new build, or later runs have inherited their pin, so the move’s versioning override is removed from them.',
  ],
  'move-undo': [
    'change',
    'Moved workflows go back to their old build, because they or others fail on the new one, too many would wake there before any has done well, or the move was removed from Git.',
    undefined,
    warning,
  ],
  moving: [
    'wait',
    'This sync or sweep has tried as many workflows as `perPass` allows, or the others wait until the first have done well on the new build. The next one continues the move.',
  ],
  'move-pinned': [
    'wait',
    'Each moved workflow keeps the move’s versioning override until it has completed a task on its new build.',
  ],
  'kept-for-move': ['wait', 'The version is kept, because workflows that were moved off it may have to come back.'],
  'move-waiting': [
    'wait',
    'The build that a move names in `to` cannot take workflows yet or has been seen to fail them, or the server is older than Temporal 1.30.',
    'If it lasts, start that build’s workers, correct `to`, upgrade the server, or look at the failures that the message names.',
    warning,
  ],
  'rule-unmatched': [
    'keep',
    'A name under `suspend`, or the `from` of a move, is neither the ID nor the tag of any build of the worker, so it does nothing.',
    'Correct the name, or remove it if that build has gone.',
    warning,
  ],
  'move-refused': [
    'keep',
    'The new build could not replay these workflows, or their tasks failed there. They stay on their old build, and are not tried on the new one again.',
    'Let them end where they are, or move them to a build that is compatible with them.',
    warning,
  ],
  'move-stopped': [
    'wait',
    'The new build could not run the first workflows that were tried, so this sync or sweep tried no more.',
    'Move them to a build that is compatible with them, or narrow the move with `workflowTypes`.',
    warning,
  ],
  'move-failed': [
    'fail',
    'Moved workflows closed as failed or timed out soon after they met their new build. After one, the others that have run no task there go back if their old build is good. After three, they go back in any case, and no more are moved to that build.',
    'Reset the failed workflows, and move the others to a build that can run them. If the build is not at fault, set the move’s `acceptFailures` to their number.',
    { health: 'Degraded', harmsWork: true },
  ],
  'move-note-failures': [
    'change',
    'The moved workflows that failed are recorded in their new build’s metadata, so that the move stays stopped even if the ledger is lost.',
  ],
  'move-failing': [
    'keep',
    'The tasks of moved workflows keep failing on the new build. They are not moved back, because the move has `proof: replay`.',
    'Deploy a build that can run them, and move them to it.',
    { ...warning, harmsWork: true },
  ],
});

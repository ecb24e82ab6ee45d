import type { Command } from 'commander';
import { runEmergency } from '../../job/emergency.js';
import { runSteering } from '../../job/steer.js';
import type { Steering } from '../../kinds/worker/types.js';
import { addSessionOptions, examples } from './options.js';

/** The commands that a person runs on one worker's traffic. */
export function registerWorkerCommands(program: Command): void {
  const add = (name: string, description: string, ...lines: readonly string[]) =>
    addSessionOptions(
      program
        .command(name)
        .description(description)
        .argument('<worker>', 'the worker’s key under spec.workers, or a glob over keys'),
    ).addHelpText('after', examples(`${name} orders --intent shop/shop --profile prod`, ...lines));
  const steering = (type: Steering['type'], description: string, ...lines: readonly string[]) =>
    add(type, description, ...lines)
      .option('--build <id>', 'do it only if this is the build in Git')
      .action(async (worker, path, options) => runSteering(type, worker, path, options));
  const emergency = (type: 'rollback' | 'release', description: string, line: string) =>
    add(type, description, line)
      .option('--dry-run', 'say what it would do, and change nothing')
      .action(async (worker, path, options) => runEmergency(type, worker, path, options));

  steering('promote', 'approve a rollout’s present step, and end its pause', 'promote orders deploy/ --cluster --full')
    .option('--full', 'skip the remaining steps too')
    .option('--from <percentage>', 'do it only if the ramp is at this step');
  steering('pause', 'keep a rollout’s ramp where it is', "pause '*' --intent shop/shop");
  steering('resume', 'let a paused rollout go on');
  steering('abort', 'reject the build that is rolling out, and take its traffic away');
  emergency(
    'rollback',
    'in an emergency, route to the previous good Current version, and ignore Git until release',
    'rollback orders deploy/ --cluster --to v6',
  ).option('--to <build>', 'roll back to the build with this ID or tag instead, and wait for its workers');
  emergency('release', 'end an emergency rollback, so that routing follows Git again', 'release orders deploy/').option(
    '--force',
    'release although the cluster still names the build that was rolled back from',
  );
}

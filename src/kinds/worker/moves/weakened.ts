import { became, raised, UNSET, type Weakening, weakenedIf } from '../../../core/guard.js';
import type { MoveRule } from './policy.js';
export function weakenedMove(earlier: readonly MoveRule[], after: MoveRule): Weakening[] {
  const types = ({ workflowTypes }: MoveRule) =>
    workflowTypes.length > 0 ? `[${workflowTypes.join(', ')}]` : 'every type';
  const alike = earlier.filter(({ from, to }) => from === after.from && to === after.to);
  const covers = ({ workflowTypes }: MoveRule) =>
    workflowTypes.length === 0 ||
    (after.workflowTypes.length > 0 && after.workflowTypes.every((type) => workflowTypes.includes(type)));
  const before = alike.find(covers) ?? alike[0];
  const field = `moves[${after.from} to ${after.to}]`;
  const risk = 'Running workflows are moved off the build that they are pinned to.';
  if (!before) return [{ field, before: UNSET, after: types(after), risk }];
  return [
    ...weakenedIf(!covers(before), `${field}.workflowTypes`, [before, after], risk, types),
    ...raised(`${field}.perPass`, [before.perPass, after.perPass], 'More workflows are moved at a time.'),
    ...raised(
      `${field}.acceptFailures`,
      [before.acceptFailures ?? 0, after.acceptFailures ?? 0],
      'More moved workflows may fail before the move stops.',
    ),
    ...became(
      'replay',
      `${field}.proof`,
      [before.proof, after.proof],
      'The old version may be deleted before the moved workflows have completed a task on the new one.',
    ),
  ];
}

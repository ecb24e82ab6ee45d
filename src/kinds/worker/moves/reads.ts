import type { ReadRules } from '../../../core/kind.js';
import type { Read, WorkerTypes } from '../types.js';
import type { MoveReads } from './facts.js';

const ONCE: ReadRules<WorkerTypes> = { isRepeated: () => false };

/** When each of the moves' reads is made again within a pass. */
export const MOVE_READS = {
  movable: ONCE,
  moved: ONCE,
  'move-results': {},
  'pin-leads': ONCE,
  'moved-off': ONCE,
  'move-failures': { isRepeated: (next) => next?.action.type === 'move-runs' || next?.action.type === 'note-failures' },
} satisfies Record<keyof MoveReads, ReadRules<WorkerTypes>>;

export function isMoveRead(read: Read): read is Read<keyof MoveReads> {
  return read.type in MOVE_READS;
}

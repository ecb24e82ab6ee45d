import type { ReadRules } from '../../../core/kind.js';
import { ONCE } from '../deployment/facts.js';
import type { WorkerTypes } from '../types.js';
import type { MoveReads } from './facts.js';

/** When each of the moves' reads is made again within a pass. */
export const MOVE_READS = {
  movable: ONCE,
  moved: ONCE,
  'move-results': {},
  'pin-leads': ONCE,
  'moved-off': ONCE,
  'move-failures': { isRepeated: (next) => next?.action.type === 'move-runs' || next?.action.type === 'note-failures' },
} satisfies Record<keyof MoveReads, ReadRules<WorkerTypes>>;

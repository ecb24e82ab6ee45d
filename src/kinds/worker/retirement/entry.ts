import * as z from 'zod';

const time = z.number();

/** The fields of a worker’s ledger entry about its retirement. */
export const retirementFields = {
  deletionPolicy: z.enum(['delete', 'retain']),
  /** Found by an `orphans` rule, and retired only while one still matches. */
  orphanSince: time.optional(),
  /** It left Git with the policy `retain`, and this entry has kept an `orphans` rule off it. */
  spared: z.literal(true).optional(),
  /** When a pass first found that it had left Git. */
  leftAt: time.optional(),
  /** Since when every pass has found the queues of a removed worker's Current idle. */
  quietSince: time.optional(),
  pollerlessSince: time.optional(),
  /** The Current that we unset with no other workers to take its queues. New work makes it Current again. */
  formerCurrent: z.string().optional(),
  /** We deleted its Temporal namespace, after which its server may no longer answer for it at all. */
  namespaceDeleted: z.literal(true).optional(),
};

/** What a pass clears before it plans. The readings count only from one pass to the very next. */
export function lapsedRetirement(isInGit: boolean) {
  const readings = { quietSince: undefined, pollerlessSince: undefined };
  const removal = { leftAt: undefined, orphanSince: undefined, spared: undefined, namespaceDeleted: undefined };
  return isInGit ? { ...readings, ...removal, builds: undefined } : readings;
}

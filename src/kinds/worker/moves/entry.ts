import * as z from 'zod';

const time = z.number();

/** A move from one build to another. It does not list the runs that moved: each one's own history has our pin. */
const moveRecordSchema = z.object({
  from: z.string(),
  to: z.string(),
  /** Stored before they are pinned, and kept until each one's replay has been seen. */
  trying: z
    .array(z.object({ workflowId: z.string(), runId: z.string() }))
    .readonly()
    .optional(),
  /** Short hashes of the IDs of the runs that `to` could not take. */
  refused: z.array(z.string()).readonly().optional(),
  /** Set while any run may have a pin of ours. */
  pins: z
    .object({
      /** Every run that we pinned had started by this time. */
      startedBy: time,
      /** No run that started between `startedBy` and this time has a pin that it inherited from one of those. */
      checkedUntil: time.optional(),
      /** When a pin was last set or removed, by our clock. */
      changedAt: time,
      /** When runs were last taken back, by our clock. */
      backAt: time.optional(),
      /** A replay proves nothing for them: the ledger did not know of them, or others have failed after theirs. */
      unproven: z.literal(true).optional(),
      /** No moved run is due to wake before this time. It is kept only until one has done well on the new build. */
      firstWake: time.optional(),
      /** Since when none has been found. */
      noneSince: time.optional(),
    })
    .optional(),
});

export type MoveRecord = z.infer<typeof moveRecordSchema>;

/** The fields of a worker's ledger entry that moves keep. */
export const moveFields = {
  moves: z.array(moveRecordSchema).readonly().optional(),
  /** The entry was made while Git had moves, so an earlier one may have been lost. Set until a pass has looked for pins. */
  pinsUnknown: z.literal(true).optional(),
  /** The last look at every pinned run: when Current had last changed, and whether the worker had left Git. */
  pinSearch: z.object({ epoch: time, hadLeft: z.boolean() }).optional(),
};

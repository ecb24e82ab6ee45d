// What is kept in a version's metadata in Temporal, where it outlives the cluster and its ledger.
import * as z from 'zod';
import { withoutFailureText } from '../../../core/failure-text.js';

const ofAttempt = { buildId: z.string(), attempt: z.number() };

export const rejectionSchema = z.object({
  ...ofAttempt,
  why: z.string().overwrite(withoutFailureText),
  /** Those of a managed worker's build, which so outlast its version. */
  images: z.array(z.string()).readonly().optional(),
});

/** The last `pause` of a build or, with no `by`, the command that ended it. */
export const pauseSchema = z.object({
  ...ofAttempt,
  by: z.string().optional(),
  /** Counts the commands, so that one from an old ledger never replaces a later one. Unset if the count was not known. */
  revision: z.number().optional(),
  /** When Current had last changed. A pause holds a rollback back only while that is still so. */
  epoch: z.number().optional(),
});

/** Which installation of one identity holds the whole Worker Deployment. */
const holdingSchema = z.object({
  kind: z.literal('holding'),
  identity: z.string(),
  /** As `encodeTenure` gives it. */
  tenure: z.string(),
  /** When Current had last changed. Of the copies on several versions, the latest stands. */
  epoch: z.number(),
  /** Its deletion policy is `retain`. */
  retain: z.literal(true).optional(),
  /** A move may have pinned runs. Without it, no pass looks for pins that its ledger lacks. */
  moves: z.literal(true).optional(),
});

/** What came of a query. `failed`: the worker gave some other error. `not-ready`: the run's own task is in the way. */
const replayAnswer = z.enum(['replayed', 'nondeterministic', 'failed', 'unanswered', 'not-ready', 'closed']);

/** An open auto-upgrade run, and what it answered without the ramp and with it. `build` is the last that ran a task of it. */
const idleRunSchema = z.object({
  workflowId: z.string(),
  runId: z.string(),
  type: z.string(),
  build: z.string().optional(),
  before: replayAnswer,
  after: replayAnswer.optional(),
});

const replaysSchema = z.object({
  kind: z.literal('replays'),
  /** Current, and when it or the ramp's build had last changed, at the first asking. */
  current: z.string().optional(),
  epoch: z.number(),
  /** The build had a share of the work even then. */
  isLate: z.literal(true).optional(),
  /** When they were last asked again, and the start of that step. */
  asked: z.object({ at: z.number(), since: z.number() }).optional(),
  runs: z.array(idleRunSchema).readonly(),
});

/** A build that may still have to give Current back: it bakes, or the rest of its group is not through yet. */
const probationSchema = z.object({
  kind: z.literal('probation'),
  /** The Current that it replaces, and when that had become Current. The note counts for no other promotion. */
  previous: z.string(),
  previousSince: z.number().optional(),
  /** The attempt at which it was promoted. */
  attempt: z.number().optional(),
  /** When a step of 100% took the last work from `previous`, if one did. */
  idleSince: z.number().optional(),
  /** The builds that were released with it, by their workers' keys. */
  mates: z.record(z.string(), z.string()).optional(),
  stage: z.enum(['baking', 'baked', 'over']),
});

export const noteSchema = z.discriminatedUnion('kind', [
  rejectionSchema.extend({ kind: z.literal('rejection') }),
  pauseSchema.extend({ kind: z.literal('pause') }),
  holdingSchema,
  replaysSchema,
  probationSchema,
  /** The ramp that began at `epoch` was cleared, because the build's workers were dead. */
  z.object({ kind: z.literal('setback'), attempt: z.number(), epoch: z.number(), cause: z.string() }),
  /** It was rolled back from, or rejected, after it last became Current at that time. */
  z.object({ kind: z.literal('abandoned'), lastCurrentAt: z.number().optional() }),
  z.object({
    kind: z.literal('source'),
    commit: z.string().optional(),
    images: z.array(z.string()).readonly().optional(),
  }),
]);

export type Note = z.infer<typeof noteSchema>;
export type NoteOf<K extends Note['kind']> = Extract<Note, { kind: K }>;
export type IdleRun = z.infer<typeof idleRunSchema>;
export type ReplayAnswer = z.infer<typeof replayAnswer>;
export type Rejection = z.infer<typeof rejectionSchema>;
export type Pause = z.infer<typeof pauseSchema>;

const NOTE_PREFIX = 'temporal-gitops.dev/';

export function isNoteKey(key: string): boolean {
  return noteSchema.options.some(({ shape }) => `${key}/`.startsWith(`${NOTE_PREFIX}${shape.kind.value}/`));
}

/** Metadata has no conflict token, so whatever two writers may change at once has a key of its own. */
export function noteKey(note: Note): string {
  switch (note.kind) {
    case 'rejection':
      return `${NOTE_PREFIX}rejection/${note.buildId}/${note.attempt}`;
    case 'pause':
      return `${NOTE_PREFIX}pause/${note.buildId}`;
    case 'setback':
      return `${NOTE_PREFIX}setback/${note.attempt}/${note.epoch}`;
    case 'holding':
      return `${NOTE_PREFIX}holding/${note.identity}`;
    case 'abandoned':
    case 'replays':
    case 'probation':
    case 'source':
      return NOTE_PREFIX + note.kind;
  }
}

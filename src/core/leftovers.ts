// What left Git while no ledger knew of it is never deleted, because a delete needs the ledger and the server to agree.
// But it is found by its marks, and reported until someone deals with it.
import * as z from 'zod';
import type { Context } from './context.js';
import type { Home } from './neighbours.js';
import type { Tenure } from './tenure.js';

/** Something on a server that has this package's identity. */
export interface Marked {
  /** Its ledger key. */
  readonly key: string;
  /** Such as `Schedule nightly in shop`. */
  readonly label: string;
  readonly tenure: Tenure;
  /** Its marks say that it is removed when it leaves Git. */
  readonly isToGo: boolean;
  /** Git leaves it to its holder, which must therefore be alive. */
  readonly isFollowed?: boolean;
}

/** How a kind finds what has this package's identity. A `Home` with no connection is one in the Cloud Ops API. */
export interface MarkFinder<Spec> {
  homeOf(spec: Spec): Home | undefined;
  /** It may leave out whatever is not `isWanted`, by its ledger key, to save reads. */
  markedIn(context: Context, home: Home, isWanted: (key: string) => boolean): Marked[];
  /** Every Temporal namespace on the same server. */
  homesBeside?(context: Context, home: Home): Home[];
}

const heldSchema = z.object({
  kind: z.string(),
  key: z.string(),
  label: z.string(),
  connection: z.string().optional(),
  namespace: z.string(),
  /** The installation. Unset for a Worker Deployment that has only the manager identity. */
  holder: z.string().optional(),
});

/** What a ledger remembers of its search. */
export const searchSchema = z.object({
  /** A hash of the installation, the identity and the connections. When one changes, the search is made again. */
  of: z.string(),
  /** Unset once the search is over. */
  triesLeft: z.number().optional(),
  /** The installations that held something which Git declares. All that they hold is looked for, in any namespace. */
  former: z.array(z.string()),
  /** What other installations hold. Those that Git declares are here too, since they may leave it before they are taken over. */
  held: z.array(heldSchema),
});

export type Held = z.infer<typeof heldSchema>;
export type Search = z.infer<typeof searchSchema>;

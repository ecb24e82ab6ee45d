// What left Git while no ledger knew of it is never deleted, because a delete needs the ledger and the server to agree.
// But it is found by its marks, and reported until someone deals with it.
import * as z from 'zod';

const heldSchema = z.object({
  kind: z.string(),
  key: z.string(),
  label: z.string(),
  connection: z.string().optional(),
  namespace: z.string(),
  /** The installation. Unset where the server shows only the package's identity. */
  holder: z.string().optional(),
});

/** What a ledger remembers of its search. */
export const searchSchema = z.object({
  /** A hash of the installation, the identity and the connections. When one changes, the search is made again. */
  of: z.string(),
  /** When the wait for the next search began. */
  at: z.number().optional(),
  /** How many searches in a row may have missed something. */
  doubts: z.number().optional(),
  /** The installations that held something which Git declares, and have shown no sign of life. */
  former: z.array(z.string()),
  /** What was found. Another installation's things that Git declares are here too, since they may leave it before they are taken over. */
  held: z.array(heldSchema),
});

export type Held = z.infer<typeof heldSchema>;
export type Search = z.infer<typeof searchSchema>;

/** Whether its holder is this installation, or one that this replaces. Any other may be a live environment. */
export function isAbandoned({ holder }: Held, { former }: Search, installation: string | undefined): boolean {
  return holder === undefined || holder === installation || former.includes(holder);
}

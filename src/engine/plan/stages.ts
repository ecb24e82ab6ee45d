import type { Context, Kind } from '../../kinds/index.js';
import { CREATION_ORDER, KINDS } from '../../kinds/registry.js';
import { isLeaving, type KindRow } from './rows.js';

/** Rows that are reconciled side by side. */
export interface Stage {
  readonly rows: readonly KindRow[];
  /** It belongs to the second half of a pass, which `prepare` leaves out. */
  readonly removes?: true;
  /** Only what others need is done now. The same rows come again once those others are done. */
  readonly setupOnly?: boolean;
  /** It runs only if the stage before it wrote something. */
  readonly afterWrites?: true;
}

/**
 * What is in Git goes in the order of creation, and then what is leaving in the order of deletion. So a namespace comes
 * before what lives in it, and a queue's new owner takes over before its old one is retired.
 */
export function stagesOf(context: Context, all: readonly KindRow[]): Stage[] {
  const rowsOf = (kind: Kind) => all.filter((row) => row.kind === kind);
  const leaving = (kind: Kind) => rowsOf(kind).filter((row) => isLeaving(context, row));
  function inGit(kind: Kind): KindRow[] {
    const rows = rowsOf(kind).filter((row) => !isLeaving(context, row));
    return kind.pass?.choose?.(rows, context).map((row) => ({ ...row, kind })) ?? (context.command ? [] : rows);
  }
  if (context.command) return CREATION_ORDER.map((kind) => ({ rows: inGit(kind) }));
  return [
    ...CREATION_ORDER.map((kind) =>
      kind.pass?.isContainer ? { rows: rowsOf(kind), setupOnly: true } : { rows: inGit(kind) },
    ),
    ...CREATION_ORDER.toReversed().map(
      (kind): Stage => ({ rows: kind.pass?.isContainer ? rowsOf(kind) : leaving(kind), removes: true }),
    ),
    // Whatever was inside something that has now gone has nothing left to wait for.
    { rows: KINDS.filter(({ pass }) => !pass?.isContainer).flatMap(leaving), removes: true, afterWrites: true },
  ];
}

import { type Fact, readKey } from '../../core/facts.js';
import type { Obstacle } from '../../core/neighbours.js';
import type { Context, Kind, Read } from '../../kinds/index.js';
import { CREATION_ORDER, KINDS } from '../../kinds/registry.js';
import type { Inputs } from './inputs.js';
import { findRow, isLeaving, type KindRow, pairRows, rowsOf } from './rows.js';
import { stagesOf } from './stages.js';

/** Plans one row. */
export function planRow(inputs: Inputs, { kind, key }: KindRow) {
  const { context, reads } = openContext(inputs);
  const row = findRow(context, kind, key);
  return { subject: row && kind.plan(context, row), reads: reads() };
}

/** The rows that `plan` would decide on, in the stages of a pass, so that each is planned without waiting for the others. */
export function listRows(inputs: Inputs) {
  const { context, reads } = openContext(inputs);
  const { rows, notes } = rowsOf(context, KINDS);
  return { rows, stages: stagesOf(context, rows), notes, reads: reads() };
}

export function openContext({ intent, observed, ledger, now, options, writing = false }: Inputs) {
  const { cluster = false, teardown = false, removals = true, applying = false, hasFailed = () => false } = options;
  const reads = new Map<string, Read>();
  let hasUnread = false;
  const look = (read: Read): Fact<unknown> => {
    const key = readKey(read);
    reads.set(key, read);
    const fact = observed.get(key);
    hasUnread ||= fact === undefined;
    return fact ?? { state: 'unread' };
  };
  const leavers = (kind: Kind) =>
    pairRows(context, kind).flatMap(
      (row) => (isLeaving(context, row) && kind.neighbours?.asLeaver?.(context, row)) || [],
    );
  const context: Context = {
    intent,
    ledger,
    now,
    cluster,
    teardown,
    writing,
    applying,
    hasFailed,
    installation: options.installation,
    commit: options.commit,
    command: options.command,
    watching: options.watching,
    pass: options.pass,
    hasUnread: () => hasUnread,
    removals: removals || teardown,
    look: look as Context['look'],
    leavers: () => KINDS.filter((kind) => kind.neighbours?.asLeaver).flatMap(leavers),
    residents: () =>
      KINDS.flatMap((kind) => (intent[kind.name] ?? []).flatMap((spec) => kind.neighbours?.asResident?.(spec) ?? [])),
    obstacleTo: (destination, isNew) =>
      CREATION_ORDER.reduce<Obstacle | undefined>(
        (found, kind) => found ?? kind.neighbours?.obstacleTo?.(context, destination, isNew),
        undefined,
      ),
    noOthersIn: (namespace, has) =>
      KINDS.flatMap((kind) => kind.neighbours?.noOthersIn?.(context, namespace, has) ?? []),
    blockersOf: (namespace) => KINDS.flatMap((kind) => kind.neighbours?.blockersOf?.(context, namespace) ?? []),
  };
  return { context, reads: () => [...reads.values()] };
}

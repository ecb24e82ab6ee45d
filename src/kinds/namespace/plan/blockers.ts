// What other kinds have on the server that stands in the way of a namespace's delete.

import type { Blocker } from '../../../core/neighbours.js';
import { listed } from '../../../core/words.js';
import type { NamespaceEntry } from '../entry.js';
import type { NamespaceSummary } from '../summary.js';
import type { Context, Item, Live } from '../types.js';
import { connectionOf } from './lookup.js';

/** A namespace can hold thousands of Schedules, and a report must fit in a ConfigMap. */
const MOST_SUMMARISED = 50;
const FATES: readonly Blocker['fate'][] = ['not-ours', 'stays', 'goes', 'moves'];

/** Those that someone must deal with come first. What cannot be listed is left for the server to refuse. */
export function blockersIn(context: Context, entry: NamespaceEntry, live: Live): Blocker[] {
  if (live.state === 'Deleting') return [];
  const { fullName: namespace, backend } = live;
  return context
    .blockersOf({ connection: connectionOf(context, entry), namespace, isCloud: backend === 'cloud' })
    .filter(({ isWaivable }) => !(isWaivable && entry.deleteRunningWorkflows))
    .sort((a, b) => FATES.indexOf(a.fate) - FATES.indexOf(b.fate));
}

export function summariseBlockers(blockers: readonly Blocker[]): NamespaceSummary['blockers'] {
  const shown = blockers
    .slice(0, MOST_SUMMARISED)
    .map(({ type, name, fate }) => ({ type, name, ours: fate !== 'not-ours' }));
  return shown.length > 0 ? shown : undefined;
}

/** Names them, whatever else the delete waits for, so that nobody learns of one only after the workers have gone. */
export function blockedItems({ name }: NamespaceEntry, blockers: readonly Blocker[]): Item[] {
  const named = (fate: Blocker['fate']) =>
    listed(blockers.filter((one) => one.fate === fate).map((one) => `${one.noun} ${one.name}`));
  const [foreign, kept, going, moving] = FATES.map(named);
  const lasting = [foreign && `${foreign} (not this package’s)`, kept && `${kept} (kept by this package)`].filter(
    Boolean,
  );
  const items: Item[] = [];
  if (lasting.length > 0) {
    const message = `Namespace ${name} cannot be deleted until someone deletes ${lasting.join(' and ')}.`;
    items.push({ reason: 'namespace-blocked', message });
  }
  const steps = [going && `deleted ${going}`, moving && `pointed ${moving} elsewhere`].filter(Boolean);
  if (steps.length > 0) {
    const message = `Namespace ${name} is deleted only after this package has ${steps.join(' and ')}.`;
    items.push({ reason: 'namespace-emptying', message });
  }
  return items;
}

import pLimit from 'p-limit';
import { canonicalJson } from '../../core/canonical.js';
import { formatTime } from '../../core/duration.js';
import type { Receiver } from '../../core/intent.js';
import type { Report } from '../../kinds/index.js';
import { isStoredAlike } from '../../stored/ledger.js';
import { EMPTY_OUTBOX, type Outbox } from '../../stored/outbox.js';
import type { SinkContext, Stage } from '../sinks/sink.js';
import { eventsOf, type Told, type Write } from './events.js';
import { toNotification } from './formats.js';
import { enqueue, idOf, retain } from './queue.js';
import { isWhole, keyOf, type View, viewsOf } from './views.js';

const MOST_APPLICATIONS = 8;

/** What the receivers had been told when a pass began. */
interface Start extends Told {
  /** It is not what the outbox had, and takes the place of that. */
  readonly isFromReport?: true;
}

/** A view without its wording, which changes with every figure that it quotes. */
function gistOf({ standing, faults, gone, ...rest }: View): string {
  return canonicalJson({
    ...rest,
    gone: gone?.reason,
    standing: standing.map(({ key }) => key),
    faults: faults.map(({ reason }) => reason),
  });
}

/** Puts the events of one pass in the outbox. */
export class Recorder {
  private readonly inTurn = pLimit(1);
  private readonly start: Promise<Start | undefined>;
  /** Writes stay here until they are stored. */
  private readonly writes: Write[] = [];
  /** By row: the gist of this pass's last view, and what had been told when this pass last knew no less than that. */
  private readonly gists = new Map<string, string>();
  private readonly known = new Map<string, Told['rows'][string] | undefined>();

  constructor(
    private readonly context: SinkContext,
    private readonly receivers: readonly Receiver[],
  ) {
    this.start = this.toldAtStart().catch(() => undefined);
  }

  /** When notifications are turned on, or on again, whatever the last report shows counts as told. */
  private async toldAtStart(): Promise<Start> {
    const { cluster, intent, reportsOn } = this.context;
    const began = formatTime(Date.now() + cluster.clockLead());
    const stored = await cluster.readOutbox();
    if (stored?.applied.includes(reportsOn() ?? '')) return stored;
    const last = (await cluster.readStatus().catch(() => undefined))?.report;
    if (stored && (last?.applied === undefined || stored.applied.includes(last.applied))) return stored;
    // The pass does not wait for this read, so the report may be its own already.
    const isEarlier = last !== undefined && (last.applied !== reportsOn() || last.time < began);
    const { rows, faults } = eventsOf(EMPTY_OUTBOX, { views: isEarlier ? viewsOf(last, 'ended', intent) : [] });
    return { rows, faults, isFromReport: true };
  }

  add(write: Write): void {
    this.writes.push(write);
  }

  /** Stores the events of the writes so far, and of a report. Gives the outbox as it then is. */
  record(seen?: { readonly report: Report; readonly stage: Stage }): Promise<Outbox> {
    const { cluster, intent } = this.context;
    const all = seen ? viewsOf(seen.report, seen.stage, intent) : [];
    const hasAll = seen !== undefined && isWhole(seen.report, seen.stage);
    const shown = new Set(all.map(({ key }) => key));
    const ids = this.receivers.map(idOf);
    return this.inTurn(async () => {
      const start = await this.start;
      const writes = [...this.writes];
      const written = new Set(writes.map(({ subject }) => keyOf(subject)));
      const { outbox, views } = await cluster.reviseOutbox((stored) => {
        const before = this.opened(stored, start);
        const isUntouched = (key: string) =>
          !start || written.has(key) || isStoredAlike(before.rows[key], this.known.get(key) ?? start.rows[key]);
        // Passes overlap, and a report can have a row that was read before another pass changed it. So a view counts only
        // if it differs from this pass's last, or is its first of a row that no other has touched since. A pass that was
        // cut short shows its old rows in a new form, so those must be untouched too.
        const views = all.filter((view) =>
          this.gists.has(view.key) && seen?.stage !== 'partial'
            ? this.gists.get(view.key) !== gistOf(view)
            : isUntouched(view.key),
        );
        const left = hasAll ? Object.keys(before.rows).filter((key) => !shown.has(key) && isUntouched(key)) : [];
        const { news, ...told } = eventsOf(before, { writes, views, left });
        const now = Date.now() + cluster.clockLead();
        const kept = hasAll ? retain(before, (receiver) => ids.includes(receiver)) : before;
        const added = news.map((one) => toNotification(one, intent, now));
        return { outbox: enqueue({ ...kept, ...told }, added, this.receivers), views };
      });
      this.writes.splice(0, writes.length);
      for (const key of written) this.known.set(key, outbox.rows[key]);
      // The watcher reads a row anew for each report, so its next view of one that was left out is no older than the outbox.
      const isWatching = seen?.stage === 'watching';
      for (const view of isWatching ? views : all) this.gists.set(view.key, gistOf(view));
      if (isWatching) for (const { key } of all) this.known.set(key, outbox.rows[key]);
      return outbox;
    });
  }

  private opened(stored: Outbox | undefined, start: Start | undefined): Outbox {
    const applied = this.context.reportsOn() ?? '';
    if (stored?.applied.includes(applied)) return stored;
    const outbox = stored ?? EMPTY_OUTBOX;
    const { rows, faults } = start?.isFromReport && this.gists.size === 0 ? start : outbox;
    return { ...outbox, rows, faults, applied: [...outbox.applied, applied].slice(-MOST_APPLICATIONS) };
  }
}

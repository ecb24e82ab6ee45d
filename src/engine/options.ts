import type { Lock, Watcher } from '../core/ports.js';
import type { Dialled } from '../core/report.js';
import type { ActionRecord, Circumstances, Item, LedgerStore, Report, World } from '../kinds/index.js';
import type { PhaseSettings } from './plan/phases.js';

export interface Clock {
  /** How far it is ahead of this machine's own clock. */
  readonly lead?: number;
  now(): number;
  /** Ends early, without throwing, when the signal aborts. */
  sleep(milliseconds: number, signal: AbortSignal): Promise<void>;
}

export interface PassOptions extends PhaseSettings {
  readonly world: World;
  readonly clock: Clock;
  /** Stops the pass after the writes that are under way. */
  readonly signal: AbortSignal;
  /** After this many milliseconds nothing more is started or waited for. */
  readonly timeout?: number | undefined;
  /** False for a Job that was rendered from another intent than the live one. */
  readonly removals?: boolean | undefined;
  /** The pass is part of a deploy that came after any teardown. By default that is so for `prepare` and `sync`. */
  readonly callsOffTeardown?: boolean | undefined;
  readonly commit?: Circumstances['commit'];
  /** Runs only this, in place of the phase. */
  readonly command?: Circumstances['command'];
  /** Without one, nothing is remembered past the pass. */
  readonly ledger?: LedgerStore | undefined;
  readonly lock?: Lock | undefined;
  readonly watcher?: Watcher | undefined;
  /** While the watcher is up, the pass does not stay for what that looks after, even with `wait`. */
  readonly leavesToWatcher?: boolean | undefined;
  /** This is the watcher. */
  readonly watching?: boolean | undefined;
  /** The UID of the intent's ConfigMap. */
  readonly intentUid?: string | undefined;
  /** What applied the intent's ConfigMap, where that can be told. */
  readonly application?: string | undefined;
  /** Whether `intent` is still the live one. Asked before each write. */
  isLive?(): Promise<boolean>;
  /** True once after `intent` has been applied anew. A pass that is waiting then looks at everything again. */
  isReapplied?(): boolean;
  dialled(): readonly Dialled[];
  /** Called with how things stand each time that the pass is about to wait. */
  readonly onProgress?: ((report: Report) => Promise<void>) | undefined;
  onAction?(record: ActionRecord): void;
  /** Called when the pass starts to wait for something new. */
  onWait?(subject: string, item: Pick<Item, 'message'> & { readonly reason: string }): void;
}

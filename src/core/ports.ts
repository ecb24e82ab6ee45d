import type { Action } from './action.js';
import type { AnyRead, Fact } from './facts.js';
import type { InputRef } from './intent.js';
import type { CommonLedger } from './ledger.js';

/** A process's environment variables. */
export type Env = Readonly<Record<string, string | undefined>>;

/**
 * The most calls that are under way to one server, and so the most rows that a pass works on at once. More would finish
 * a little sooner on an idle server, and run into their deadlines on a busy one.
 */
export const IN_FLIGHT = 64;

/** A read never throws: it gives a `failed` fact. A write throws, in the server's words, once its retries are spent. */
export interface Backend<R = AnyRead, A = Action> {
  read(read: R): Promise<Fact<unknown>>;
  write(action: A): Promise<void>;
}

export interface ClusterBackend extends Backend {
  /** The text of one key of a ConfigMap or Secret. */
  readInput(ref: InputRef): Promise<string>;
}

/** The write was made on a view that has since changed. It is worth reading and planning again. */
export class ConflictError extends Error {}

export interface Store<Ledger extends CommonLedger> {
  /** Its path, if it is a file. */
  readonly file?: string | undefined;
  /** For a file, where the package that it was given for is in its repository. */
  readonly source?: string | undefined;
  /** Empty if there is none yet. Throws if there is one that cannot be read. */
  load(): Promise<Ledger>;
  /** Reads, changes and writes atomically, again if someone else wrote between. Gives what was stored. */
  update(change: (ledger: Ledger) => Ledger): Promise<Ledger>;
}

/** Lets one pass at a time write. */
export interface Lock {
  /** Waits until it is free, and keeps it until `release`. Rejects when `signal` aborts. */
  acquire(signal: AbortSignal, options?: LockOptions): Promise<void>;
  /** False once it could not be renewed in time, or someone else took it. It asks the server, so it is never late. */
  isHeld(): Promise<boolean>;
  /** Never throws. */
  release(): Promise<void>;
}

export interface LockOptions {
  /** Takes it from any holder but another urgent one. */
  readonly urgent?: boolean;
  /** Takes it in the same way once it has waited this long, but can lose it to an urgent one. */
  readonly takesAfter?: number | undefined;
  /** Called once, if it has to wait. */
  onWait?(holder: string): void;
}

/** The switch of the process that looks at some rows every few seconds, and is off while none needs that. */
export interface Watcher {
  readonly name: string;
  /** It is `on` from when it is switched on until it is seen to run. Throws if there is no such thing. */
  state(): Promise<'off' | 'on' | 'up'>;
  switchTo(state: 'off' | 'on'): Promise<void>;
  /** Why it is on and not up, as a clause, if that can be told. Never throws. */
  trouble(): Promise<string | undefined>;
}

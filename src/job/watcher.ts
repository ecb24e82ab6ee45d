import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '../core/duration.js';
import { InputError } from '../core/problem.js';
import { systemClock } from '../engine/clock.js';
import { watchedRows } from '../engine/plan/watched.js';
import { watch } from '../engine/watch.js';
import { Superseded } from '../engine/write-lock.js';
import { warnOf } from '../report/print.js';
import type { ApplyOptions } from './failure.js';
import { untilStopped, withServers } from './pass.js';
import { Publisher } from './publisher.js';
import { openSession } from './session.js';

/** A rollout can wait for days. Starting afresh this often picks up rotated certificates, and frees all that was cached. */
const TURN = 10 * MINUTE;
const AGAIN = 2 * SECOND;
const MOST_ERRORS = 10;

/**
 * It ends only when it is stopped, or for bad input, because Kubernetes waits longer and longer to restart a container.
 * Nor does it end once it has scaled itself to zero, since a sync may scale it up again before its pod is deleted.
 */
export async function runWatcher(path: string | undefined, options: ApplyOptions): Promise<void> {
  if (path !== undefined || !options.intent)
    throw new InputError({ field: '--watch', message: 'goes with --intent, and not with a PATH.' });
  const relieved = new AbortController();
  const leave = () => relieved.abort();
  untilStopped().addEventListener('abort', () => void awaitRelief(options).then(leave, leave));
  const stopped = relieved.signal;
  let rows: ReadonlySet<string> | undefined;
  while (!stopped.aborted) {
    const turn = new AbortController();
    const end = () => turn.abort(new Superseded());
    const timer = setTimeout(end, TURN);
    stopped.addEventListener('abort', end);
    rows = (await watchForATurn(options, turn, rows).catch((error: unknown) => turn.abort(error))) ?? rows;
    clearTimeout(timer);
    stopped.removeEventListener('abort', end);
    const { reason } = turn.signal;
    if (reason instanceof InputError) throw reason;
    if (reason instanceof Superseded) continue;
    warnOf('The watcher starts again')(reason);
    await systemClock().sleep(AGAIN, stopped);
  }
}

/**
 * A pass scales the Deployment to zero when a new pod is slow to start, so that no sync waits for that. The old pod then
 * uses its grace period to watch on, until another is up or no rollout is left. One that is evicted or replaced goes at once.
 */
async function awaitRelief(options: ApplyOptions): Promise<void> {
  async function isNeeded(states: readonly unknown[]): Promise<boolean> {
    const session = await openSession('apply', undefined, options);
    const [state, ledger] = await Promise.all([session.cluster?.watcher.state(), session.ledger?.load()]);
    return states.includes(state) && ledger !== undefined && watchedRows(session, ledger).length > 0;
  }
  if (!(await isNeeded(['off']))) return;
  // An error is no relief, unless it lasts, as it does once the package has gone.
  for (let errors = 0; errors < MOST_ERRORS; await sleep(AGAIN)) {
    const needed = await isNeeded(['off', 'on']).catch(() => undefined);
    if (needed === false) return;
    errors = needed ? 0 : errors + 1;
  }
}

async function watchForATurn(options: ApplyOptions, turn: AbortController, earlier?: ReadonlySet<string>) {
  const { signal } = turn;
  const session = await openSession('apply', undefined, options, signal);
  const publisher = new Publisher(session);
  return withServers(session, { profile: options.profile, signal }, publisher, (servers) =>
    watch(
      {
        ...servers,
        // Also under an intent that has no use for it, where only `kubectl apply` leaves it.
        watcher: session.cluster?.watcher,
        onProgress: (report) => publisher.tell((sink) => sink.onReport?.(report, 'watching')),
      },
      (error) => turn.abort(error),
      earlier,
    ),
  ).finally(() => publisher.flush());
}

import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../core/duration.js';
import { partName } from '../../core/names.js';
import type { Lock, LockOptions } from '../../core/ports.js';
import { type Api, ignoreStatus } from './api.js';
import { type KubeObject, pathOf, type SyncRef } from './kinds.js';
import { store } from './objects.js';

const DURATION = 15 * SECOND;
/** We stop trusting the lease this long after renewing it, well before anyone else may take it. */
const TRUSTED = 10 * SECOND;
const RENEWAL = 2 * SECOND;
const CALL_TIMEOUT = 3 * SECOND;
const POLL = 200;
/** Ends the holder identity of an urgent pass, which no other pass takes the Lease from. */
const URGENT = '_emergency';
/** The API server tells the time in whole seconds. */
const ROUNDING = 2 * SECOND;

interface Lease extends KubeObject {
  readonly spec?: {
    readonly holderIdentity?: string;
    readonly leaseDurationSeconds?: number;
    readonly renewTime?: string;
    readonly leaseTransitions?: number;
  };
}

const microTime = () => new Date().toISOString().replace('Z', '000Z');

/**
 * No two machines' clocks are compared. Either we saw it go unrenewed for its whole duration, or the API server's
 * own stamp of the last write is that old by its own clock.
 */
function hasExpired({ metadata, spec }: Lease, unchangedFor: number, serverTime: number): boolean {
  const duration = spec?.leaseDurationSeconds ? spec.leaseDurationSeconds * SECOND : DURATION;
  const stamps = (metadata.managedFields ?? []).map(({ time }) => Date.parse(time ?? ''));
  return unchangedFor > duration || (stamps.length > 0 && serverTime - Math.max(...stamps) > duration + ROUNDING);
}

export function leaseLock(server: Api, sync: SyncRef): Lock {
  const name = partName(sync.name, 'lease');
  const self = `${hostname()}_${randomUUID()}`;
  let holder = self;
  let trustedUntil = 0;
  let renewals: AbortController | undefined;
  let mayHold = false;

  const isTrusted = () => performance.now() < trustedUntil;

  async function read(api: Api): Promise<{ body?: Lease; serverTime: number }> {
    const path = pathOf('Lease', sync.namespace, name);
    const answer = await api.send<Lease>({ method: 'GET', path, timeout: CALL_TIMEOUT }).catch(ignoreStatus(404));
    return answer ?? { serverTime: Number.NaN };
  }

  function write(api: Api, live: Lease | undefined, changes: object): Promise<unknown> {
    return store(api, sync, { kind: 'Lease', name, live }, { spec: { ...live?.spec, ...changes } }, CALL_TIMEOUT);
  }

  /** False if it is no longer ours. */
  function changeIfOurs(api: Api, changes: object): Promise<boolean> {
    return api.optimistically(async () => {
      const { body: live } = await read(api);
      if (live?.spec?.holderIdentity !== holder) return false;
      await write(api, live, changes);
      return true;
    });
  }

  async function keepRenewing(signal: AbortSignal): Promise<void> {
    while (isTrusted()) {
      await sleep(RENEWAL, undefined, { signal, ref: false });
      const sentAt = performance.now();
      const ours = await changeIfOurs(server.until(signal), { renewTime: microTime() }).catch(() => undefined);
      signal.throwIfAborted();
      // A renewal that comes after a lapse does not undo it.
      if (ours !== undefined && isTrusted()) trustedUntil = ours ? sentAt + TRUSTED : 0;
    }
  }

  async function take(api: Api, live: Lease | undefined): Promise<void> {
    const sentAt = performance.now();
    const now = microTime();
    mayHold = true;
    await write(api, live, {
      holderIdentity: holder,
      leaseDurationSeconds: DURATION / SECOND,
      acquireTime: now,
      renewTime: now,
      leaseTransitions: live ? (live.spec?.leaseTransitions ?? 0) + 1 : 0,
    });
    trustedUntil = sentAt + TRUSTED;
  }

  async function waitAndTake(signal: AbortSignal, { urgent, takesAfter, onWait }: LockOptions): Promise<void> {
    const takesAt = urgent ? 0 : performance.now() + (takesAfter ?? Number.POSITIVE_INFINITY);
    const api = server.until(signal);
    let seen = { version: '', at: 0 };
    let announced = false;
    for (;;) {
      const { body: live, serverTime } = await read(api);
      const version = live?.metadata.resourceVersion ?? '';
      if (version !== seen.version) seen = { version, at: performance.now() };
      const other = live?.spec?.holderIdentity;
      const isFree = !other || other === holder || (performance.now() >= takesAt && !other.endsWith(URGENT));
      if (isFree || hasExpired(live, performance.now() - seen.at, serverTime)) {
        await take(api, live).catch(ignoreStatus(409));
        if (isTrusted()) return;
      } else if (!announced) {
        announced = true;
        onWait?.(other);
      }
      await sleep(POLL * (0.5 + Math.random()), undefined, { signal });
    }
  }

  function letGo(): void {
    renewals?.abort();
    trustedUntil = 0;
  }

  async function release(): Promise<void> {
    letGo();
    if (!mayHold) return;
    mayHold = false;
    // Not under the pass's signal, since a pass that was stopped must still let go. If this fails, the lease expires.
    await changeIfOurs(server.until(AbortSignal.timeout(CALL_TIMEOUT)), { holderIdentity: undefined }).catch(() => {});
  }

  async function acquire(signal: AbortSignal, options: LockOptions = {}): Promise<void> {
    letGo();
    holder = options.urgent ? self + URGENT : self;
    try {
      await waitAndTake(signal, options);
    } catch (error) {
      // A write whose answer we did not wait for may have taken it.
      await release();
      throw signal.aborted ? signal.reason : error;
    }
    renewals = new AbortController();
    keepRenewing(renewals.signal).catch(() => {});
  }

  async function isHeld(): Promise<boolean> {
    return isTrusted() && (await read(server)).body?.spec?.holderIdentity === holder && isTrusted();
  }

  return { acquire, isHeld, release };
}

import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/core/duration.js';
import { signed } from '../../src/engine/ledger-owner.js';
import { plan } from '../../src/engine/plan/index.js';
import { watch } from '../../src/engine/watch.js';
import { applyEdits, EMPTY_LEDGER } from '../../src/stored/ledger.js';
import { answer, current, inactive, intentOf, NOW, pods, routing } from '../kinds/worker/plan/state.js';

// The watcher's loop on a fake clock, against servers that answer at once unless a test says otherwise.

beforeEach(() => void vi.useFakeTimers({ now: NOW, toFake: ['Date', 'setTimeout'] }));
afterEach(() => void vi.useRealTimers());

const sleep = (milliseconds: number) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const rollout = { strategy: 'Progressive', steps: [{ rampPercentage: 10, pauseDuration: HOUR }] };
const SETTLED = { versions: { v2: current(DAY, { replicas: 1 }) } };
const RAMPING = {
  versions: { v1: current(DAY, { replicas: 1 }), v2: inactive(HOUR, { status: 'Ramping', polled: 0, replicas: 1 }) },
  ramp: { buildId: 'v2', percentage: 10 },
};

/** A package whose first `ramps` workers are in a ramp, with the ledger that a sync would have left. */
function fleet(size: number, ramps: number) {
  const one = intentOf({ buildId: 'v2', routing: routing(rollout), pods: pods() }, { hookTimeout: MINUTE });
  const names = Array.from({ length: size }, (_, index) => `shop/w${index}`);
  const workers = names.map((name) => ({ ...one.workers[0], key: name.slice(5), deploymentName: name }));
  const intent = { ...one, workers };
  const ramping = new Set(names.slice(0, ramps));
  const factOf = (read) =>
    answer(ramping.has(read.deployment) ? RAMPING : SETTLED, { ...read, deployment: read.deployment && 'shop/orders' });
  function synced() {
    const { subjects } = plan(intent, { get: (key) => factOf(JSON.parse(key)) }, EMPTY_LEDGER, NOW, { cluster: true });
    return signed(
      applyEdits(
        EMPTY_LEDGER,
        subjects.flatMap(({ edits }) => edits),
      ),
      { intent },
      true,
    );
  }

  const made = { ramping, synced, ledger: synced(), reads: [], reports: [], scale: 'up', hooks: {} };
  const backend = {
    async read(read) {
      made.reads.push({ ...read, at: Date.now() });
      await made.hooks.onRead?.(read);
      return factOf(read);
    },
    write: async (action) => made.hooks.onWrite?.(action),
  };
  function start(earlier?) {
    const turn = new AbortController();
    const options = {
      ...{ intent, signal: turn.signal, dialled: () => [], clock: { now: Date.now, sleep } },
      world: { workers: backend, cluster: backend },
      ledger: {
        load: async () => made.ledger,
        update: async (change) => Object.assign(made, { ledger: change(made.ledger) }).ledger,
      },
      lock: { acquire: async () => made.hooks.onLock?.(), isHeld: async () => true, release: async () => {} },
      watcher: { state: async () => made.scale, switchTo: async (scale) => void Object.assign(made, { scale }) },
      onProgress: async (report) => void made.reports.push(report),
    };
    return { signal: turn.signal, ended: watch(options, (error) => turn.abort(error), earlier) };
  }
  const looksAt = (name: string) =>
    made.reads.filter(({ type, deployment }) => type === 'deployment' && deployment === name).map(({ at }) => at);
  return Object.assign(made, { start, looksAt });
}

test('of 500 workers, twenty rollouts are each looked at every ten seconds, though one hangs, and the others once', async () => {
  const made = fleet(500, 20);
  made.hooks.onRead = ({ deployment }) => (deployment === 'shop/w0' ? sleep(HOUR) : sleep(200));
  const { signal } = made.start();
  await vi.advanceTimersByTimeAsync(MINUTE);
  expect(signal.reason).toBeUndefined();

  for (const name of [...made.ramping].slice(1)) {
    const times = [NOW, ...made.looksAt(name), NOW + MINUTE];
    expect(Math.max(...times.slice(1).map((at, index) => at - times[index]))).toBeLessThanOrEqual(11 * SECOND);
  }
  expect(made.looksAt('shop/w1').length).toBeLessThanOrEqual(10);
  const others = made.reads.filter(({ type, deployment }) => type === 'deployment' && !made.ramping.has(deployment));
  expect(others.length).toBe(new Set(others.map(({ deployment }) => deployment)).size);
  expect(made.reads.filter(({ type, label }) => type === 'copies' && !label)).toEqual([]);
  expect(made.reports.length).toBeLessThanOrEqual(12);
  expect([made.reports.at(-1).workers.length, made.scale]).toEqual([19, 'up']);
});

test('it reports the end of the last rollout and switches itself off, but serves a new one until it is stopped', async () => {
  const made = fleet(2, 1);
  made.start();
  await vi.advanceTimersByTimeAsync(5 * SECOND);
  made.ramping.clear();
  await vi.advanceTimersByTimeAsync(10 * SECOND);
  expect([made.scale, made.reports.at(-1).workers]).toMatchObject(['off', [{ key: 'w0', current: 'v2' }]]);

  made.ramping.add('shop/w1');
  Object.assign(made, { scale: 'up', ledger: { ...made.synced(), installation: made.ledger.installation } });
  await vi.advanceTimersByTimeAsync(2 * SECOND);
  expect([made.scale, made.looksAt('shop/w1').length > 0]).toEqual(['up', true]);
});

test('it stays on for a rollout that a sync records just as it is about to switch itself off', async () => {
  const made = fleet(1, 0);
  made.hooks.onLock = () => {
    made.hooks = {};
    made.ramping.add('shop/w0');
    made.ledger = made.synced();
  };
  made.start(new Set());
  await vi.advanceTimersByTimeAsync(5 * SECOND);
  expect([made.scale, made.looksAt('shop/w0').length > 0]).toEqual(['up', true]);
});

test('it goes on watching while Temporal cannot be read, and when the ledger is lost', async () => {
  const made = fleet(1, 1);
  const first = made.start();
  await vi.advanceTimersByTimeAsync(5 * SECOND);
  RAMPING.facts = { deployment: { state: 'failed', error: 'down' } };
  await vi.advanceTimersByTimeAsync(30 * SECOND).finally(() => delete RAMPING.facts);
  expect([made.scale, made.reports.at(-1).health.status]).toEqual(['up', 'Degraded']);

  made.ledger = EMPTY_LEDGER;
  await vi.advanceTimersByTimeAsync(5 * SECOND);
  expect(first.signal.reason.message).toContain('The ledger was lost');
  made.start(await first.ended);
  await vi.advanceTimersByTimeAsync(MINUTE);
  expect([made.scale, Date.now() - made.looksAt('shop/w0').at(-1) <= 10 * SECOND]).toEqual(['up', true]);
});

test.each([
  ['a failed read of its notes', { notes: { state: 'failed', error: 'down' } }],
  ['a passing NOT_FOUND', { deployment: { state: 'absent' } }],
])('it does not take %s for the end of a rollout', async (_, facts) => {
  const made = fleet(1, 1);
  made.start();
  RAMPING.facts = facts;
  await vi.advanceTimersByTimeAsync(30 * SECOND).finally(() => delete RAMPING.facts);
  expect(made.scale).toBe('up');
});

test('a new process finds a ramp that a lost ledger does not name', async () => {
  const made = fleet(3, 1);
  made.ledger = EMPTY_LEDGER;
  made.start();
  await vi.advanceTimersByTimeAsync(MINUTE);
  const recent = ['shop/w0', 'shop/w1'].map((name) => Date.now() - made.looksAt(name).at(-1) <= 10 * SECOND);
  expect([made.scale, recent]).toEqual(['up', [true, false]]);
});

test.each([
  ['a new process', undefined],
  ['a new turn', new Set()],
])('%s finds a ramp that a restored ledger does not name, beside one that it does', async (_, earlier) => {
  const made = fleet(3, 1);
  made.ramping.add('shop/w2');
  made.start(earlier);
  await vi.advanceTimersByTimeAsync(MINUTE);
  const recent = [0, 1, 2].map((index) => Date.now() - made.looksAt(`shop/w${index}`).at(-1) <= 10 * SECOND);
  expect(recent).toEqual([true, false, true]);
});

test('its search goes back only to the worker that it could not read', async () => {
  const made = fleet(3, 0);
  made.ramping.add('shop/w2');
  RAMPING.facts = { deployment: { state: 'failed', error: 'down' } };
  made.start();
  await vi.advanceTimersByTimeAsync(MINUTE).finally(() => delete RAMPING.facts);
  expect([made.looksAt('shop/w1').length, made.looksAt('shop/w2').length > 3]).toEqual([1, true]);
});

test('it goes on trying to clear a ramp that Git no longer asks for', async () => {
  const made = fleet(1, 1);
  const writes = [];
  made.hooks.onWrite = ({ type }) => {
    writes.push(type);
    throw new Error('down');
  };
  made.start();
  const { ramp } = RAMPING;
  RAMPING.ramp = { ...ramp, buildId: 'v0' };
  await vi.advanceTimersByTimeAsync(25 * SECOND).finally(() => Object.assign(RAMPING, { ramp }));
  expect([made.scale, writes.filter((type) => type === 'clear-ramp').length]).toEqual(['up', 3]);
});

import { expect, test, vi } from 'vitest';
import { Publisher } from '../../src/job/publisher.js';
import { SINKS } from '../../src/job/sinks/index.js';
import { report } from '../report/fixtures.js';

test('after a command, the status names the connections that the command used', async () => {
  const through = (credentials: string) => [{ name: 'default', address: 'temporal:7233', credentials }];
  let stored = { ...report({ phase: 'sweep', connections: through('mounted Secrets') }), digest: 'one' };
  const cluster = {
    readStatus: async () => ({ report: stored }),
    async reviseStatus(revise) {
      stored = revise(() => stored);
    },
  };
  const command = report({ phase: 'abort', connections: through('profile prod') });
  await new Publisher({ intent: {}, digest: 'one', cluster }).tell((sink) =>
    sink.onCommand?.(command, async () => report()),
  );
  expect(stored).toMatchObject({ phase: 'abort', connections: through('profile prod') });
});

test('a sink hears of each new status with the one before, and its failure only warns', async ({ onTestFinished }) => {
  let stored = report({ phase: 'sync' });
  let isDeclined = false;
  const cluster = {
    async reviseStatus(revise) {
      const last = stored;
      const next = revise(() => last);
      if (!isDeclined) stored = next;
      return !isDeclined;
    },
    recordEvent: async () => {},
  };
  const heard: string[] = [];
  SINKS.push(() => ({
    failure: 'Nobody was told',
    onStatus({ report, previous }) {
      heard.push(`${previous().phase} to ${report.phase}`);
      throw new Error('It is down.');
    },
  }));
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => {
    SINKS.pop();
    stderr.mockRestore();
  });
  const publisher = new Publisher({ intent: {}, digest: 'one', cluster, reportsOn: () => undefined });
  await publisher.finish(report({ phase: 'sweep' }), 'ended');
  await publisher.finish(report({ phase: 'prepare' }), 'partial');
  isDeclined = true;
  await publisher.finish(report({ phase: 'sync' }), 'ended');
  expect(heard).toEqual(['sync to sweep']);
  expect(stderr.mock.calls).toEqual([[expect.stringContaining('Nobody was told: It is down.')]]);
});

test('the watcher’s reports amend the status only where they differ, and repeat no Event', async () => {
  const row = (key: string, ...items: object[]) => ({
    key,
    server: 's',
    temporalNamespace: 'shop',
    deploymentName: key,
    items,
  });
  const doubt = (runs: number) => ({
    reason: 'analysis-inconclusive',
    verdict: 'wait',
    level: 'warning',
    message: `${runs} runs`,
  });
  let stored = { ...report({ phase: 'sync', workers: [row('mail'), row('orders')], actions: [] }), digest: 'one' };
  const [statuses, events] = [[], []];
  const cluster = {
    async reviseStatus(revise) {
      const next = revise(() => stored);
      if (next) statuses.push(next);
      stored = next ?? stored;
      return next !== undefined;
    },
    recordEvent: async (event) => void events.push(event),
  };
  const publisher = new Publisher({ intent: {}, digest: 'one', cluster });
  for (const runs of [1, 1, 2, 2]) {
    const look = report({ phase: 'watch', workers: [row('orders', doubt(runs))], notes: [], actions: [] });
    await publisher.tell((sink) => sink.onReport?.(look, 'watching'));
  }
  expect(statuses).toMatchObject(
    [1, 2].map((runs) => ({ phase: 'watch', workers: [row('mail'), row('orders', doubt(runs))] })),
  );
  expect(events).toHaveLength(1);
});

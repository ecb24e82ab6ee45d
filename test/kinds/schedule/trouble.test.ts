import { expect, test } from 'vitest';
import { known } from '../../../src/core/facts.js';
import { troubleOf } from '../../../src/kinds/schedule/plan/trouble.js';

const NOW = Date.UTC(2030, 0, 1, 12);
const [JUST_NOW, LONG_AGO] = [NOW - 1000, NOW - 3_600_000];
const settings = { cron: ['0 2 * * *'], workflow: { type: 'Invoice', taskQueue: 'billing' } };
const POLLED = known({ isPolled: true, hasServed: true });
const unpolled = (fields = {}) => known({ isPolled: false, hasServed: false, ...fields });
const waitsOn = (queue: string, queueType: string, since: number) => ({ waits: [{ queue, queueType, since }] });

function trouble({ queue = POLLED, run, git, live, obstacle }) {
  const look = (read) =>
    read.type === 'schedule-run'
      ? known({ queue: 'billing', failedTasks: 0, waits: [], ...run })
      : read.queue === 'billing'
        ? queue
        : unpolled();
  const running = run ? [{ workflowId: 'it’s a run; $(x)', startedAt: LONG_AGO }] : [];
  return troubleOf(
    { now: NOW, look, obstacleTo: () => obstacle },
    { name: 'nightly', connection: 'default', temporalNamespace: 'shop', ...settings, ...git },
    { settings, kept: [], changedAt: LONG_AGO, running, ...live },
    { queue: 'billing' },
  );
}

test.for([
  ['a queue that never had a worker', { queue: unpolled() }, 'unpolled Degraded'],
  ['the same, just deployed', { queue: unpolled(), live: { changedAt: JUST_NOW } }, 'unpolled Progressing'],
  ['the same, while our worker rolls out', { queue: unpolled(), obstacle: { type: 'coming' } }, ''],
  ['the same, after a run has completed', { queue: unpolled(), live: { hasCompletedRun: true } }, ''],
  ['workers that start from zero', { queue: unpolled({ hasServed: true, backlogAge: 1000 }) }, 'unpolled Progressing'],
  ['workers that have died', { queue: unpolled({ hasServed: true, backlogAge: 600_000 }) }, 'unpolled Degraded'],
  ['a queue that cannot be read', { queue: { state: 'failed', error: 'no' } }, 'unchecked'],
  ['a long run', { run: {} }, ''],
  ['a run whose task keeps failing', { run: { failedTasks: 9 } }, 'stuck'],
  ['the same, if runs may overlap', { run: { failedTasks: 9 }, git: { overlap: 'AllowAll' } }, ''],
  ['the same, paused by a person', { run: { failedTasks: 9 }, live: { settings: { ...settings, paused: true } } }, ''],
  ['a task that was just made', { run: waitsOn('billing', 'workflow', JUST_NOW) }, ''],
  ['a task that no poller takes', { run: waitsOn('billing', 'workflow', LONG_AGO) }, 'stuck'],
  ['an activity in a busy queue', { run: waitsOn('billing', 'activity', LONG_AGO) }, ''],
  ['an activity that nothing polls for', { run: waitsOn('typo', 'activity', LONG_AGO) }, 'stuck'],
])('%s', ([, given, expected]) => {
  const found = trouble(given).map(({ reason, health = '' }) => `${reason.replace('schedule-', '')} ${health}`.trim());
  expect(found.join()).toBe(expected);
});

test('the command quotes a workflow’s ID for the shell', () => {
  const [{ message }] = trouble({ run: { failedTasks: 9 } });
  expect(message).toContain(`--workflow-id 'it’s a run; $(x)'`);
});

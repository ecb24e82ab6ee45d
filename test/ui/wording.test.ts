import { expect, test } from 'vitest';
import { offersFor } from '../../src/ui/offers.js';
import { standingOf } from '../../src/ui/standing.js';

const item = (reason: string, buildId: string, health = 'Progressing') => ({
  reason,
  buildId,
  health,
  message: reason,
});
const move = { kind: 'rollout', steps: [{ rampPercentage: 25 }] };
const orders = (more: object, ...items: object[]) => ({
  ...{ key: 'orders', origin: 'git', versions: 3, current: 'v1', target: 'v2', earlier: ['v0'], items },
  ...{ move, steering: { isRejected: false }, ...more },
});
const ramp = { buildId: 'v2', percentage: 25 };
const promoted = (until?: number) => ({ current: 'v2', move: undefined, probation: { previous: 'v1', until } });
const idle = { move: undefined, steering: undefined, earlier: undefined };

test.each([
  [
    'a ramp',
    orders({ ramp }, item('pausing', 'v2')),
    'v2 takes 25% of new work, and waits out this step.',
    'Promote, Pause, Abort, Roll back',
  ],
  [
    'a first build',
    orders({ current: undefined, earlier: undefined }, item('awaiting-target', 'v2')),
    'v2 waits for its workers to start. No build is Current yet.',
    'Pause, Abort',
  ],
  [
    'a bake',
    orders(promoted(1), item('baking', 'v2')),
    'v2 is Current, and is still being judged.',
    'Promote, Pause, Abort, Roll back',
  ],
  [
    'a Current that waits for its group',
    orders(promoted(), item('awaiting-group', 'v2')),
    'v2 is Current, and waits for the rest of its group.',
    'Abort, Roll back',
  ],
  [
    'a Current that fails under a newer build',
    orders({}, item('rejected', 'v1', 'Degraded')),
    'v2 is in a rollout. v1 takes all new work.',
    'Pause, Abort, Roll back',
  ],
  [
    'a slow rollback',
    orders({ ramp, move: { ...move, kind: 'rollback' } }),
    'v2 takes 25% of new work, and is in a rollback.',
    'Promote, Pause, Roll back',
  ],
  [
    'a rollback that waits for pods',
    orders({ hold: { buildId: 'v0' } }),
    'A rollback to v0 has not finished, so new work still goes to v1.',
    'Release, Roll back',
  ],
  [
    'a worker that another manager holds',
    orders({ earlier: undefined }, item('rollout-held', 'v2', 'Degraded')),
    'v2 is in a rollout. v1 takes all new work.',
    '',
  ],
  ['a ramp that others steer', orders({ ...idle, ramp }), 'v2 takes 25% of new work.', ''],
  ['a removed worker', orders({ origin: 'removed' }), 'It has left Git.', ''],
  ['an unreadable one', orders({ versions: undefined }), 'It could not be read.', ''],
])('%s has its sentence and its buttons', (_, worker, headline, buttons) => {
  const labels = offersFor(worker).map(({ label }) => label);
  expect([standingOf(worker).headline, labels.join(', ')]).toEqual([headline, buttons]);
});

const choicesOf = (label: string, worker: object) => offersFor(worker).find((one) => one.label === label).choices;

test('a rollback undoes a ramp first, and cautions against going past a Current that works', () => {
  expect(choicesOf('Roll back', orders({ ramp }))).toMatchObject([
    { parameters: { to: 'v1' }, will: expect.stringMatching(/^v2 loses its ramp/) },
    { parameters: { to: 'v0' }, will: expect.stringMatching(/^Go back this far only if v1 is bad too/) },
  ]);
  expect(choicesOf('Roll back', orders({}, item('target-down', 'v2')))[0].will).toMatch(/^Go back this far only/);
});

test('a promotion names its build and its step, and an abort promises no Current that is not there', () => {
  expect(choicesOf('Promote', orders({ ramp }))[0].parameters).toEqual({ build: 'v2', from: '25' });
  expect(choicesOf('Abort', orders({ current: undefined }))[0].will).toMatch(/^v2 is rejected, and gets no new work\./);
});

import { expect, test } from 'vitest';
import { goodBuilds, historyOf } from '../../../../src/kinds/worker/deployment/history.js';

/** The deployment after these steps: `v1` makes it Current, `~v1` ramps it and clears the ramp, and `-` unsets Current. */
function after(steps: string, { forgets = false } = {}) {
  const versions = new Map();
  const deployment = {};
  for (const [index, step] of steps.split(' ').entries()) {
    const [time, buildId] = [10 * (index + 1), step.replace('~', '')];
    const version = { buildId, firstActivatedAt: time, ...versions.get(buildId), deactivatedAt: undefined };
    if (step !== '-') versions.set(buildId, version);
    if (step !== buildId) {
      version.deactivatedAt = time + 5;
      continue;
    }
    Object.assign(
      versions.get(deployment.current) ?? {},
      { deactivatedAt: time },
      forgets && { lastCurrentAt: undefined },
    );
    version.lastCurrentAt = time;
    Object.assign(deployment, { current: step === '-' ? undefined : buildId, currentChangedAt: time });
  }
  return { ...deployment, versions: [...versions.values()] };
}

const good = (deployment, entry?) =>
  goodBuilds(historyOf(deployment, entry))
    .map(({ buildId }) => buildId)
    .join(' ');

test.each([
  ['v1 v2 v3', 'v2 v1'],
  ['v1 v2 bad v2', 'v1'],
  ['v1 bad v1 v3', 'v1'],
  ['v1 ~bad v2', 'v1'],
  ['v1 v2 v3 bad v1', 'v3 v2'],
  ['v1 v2 -', 'v2 v1'],
])('after %s, the builds to go back to are %s, also on Temporal 1.29', (steps, builds) => {
  expect([good(after(steps)), good(after(steps, { forgets: true }))]).toEqual([builds, builds]);
});

test('the ledger remembers a rollback that the times no longer show, until the build is Current again', () => {
  const entry = { abandoned: [{ buildId: 'bad', lastCurrentAt: 20 }] };
  expect(good(after('v1 bad v1 v3 v1 v4'))).toBe('v1 bad');
  expect(good(after('v1 bad v1 v3 v1 v4'), entry)).toBe('v1');
  expect(good(after('v1 bad v1 bad v3'), entry)).toBe('bad v1');
});

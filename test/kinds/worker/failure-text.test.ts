import { expect, test } from 'vitest';
import { recordEvent } from '../../../src/clients/kubernetes/events.js';
import { DAY, HOUR } from '../../../src/core/duration.js';
import { known } from '../../../src/core/facts.js';
import { withoutFailureText } from '../../../src/core/failure-text.js';
import { ago, current, decide, inactive, routing } from './plan/state.js';

const DOWN = { state: 'failed', error: 'down' };

test.each([
  ['failed', DOWN, 'failed'],
  ['failed', known({ type: 'NoStock' }), 'failed with NoStock'],
  ['terminated', known({ type: 'NoStock' }), 'was terminated'],
  ['timed out', DOWN, 'timed out'],
])('a gate that has %s rejects the build, whether or not its cause can be read', (ending, failure, words) => {
  const { items } = decide({
    worker: { buildId: 'v2', routing: routing({ gate: { workflowType: 'Smoke' } }) },
    versions: { v1: current(DAY), v2: inactive(HOUR, { polled: 0 }) },
    facts: { workflow: known({ status: 'failed', startedAt: ago(0), ending }), failure },
  });
  expect(items.map(({ message }) => message).join()).toContain(`v2 is rejected: its gate "Smoke" ${words} (workflow `);
});

test.each([
  ['its gate "Smoke" failed with the message "a:hunter2@db" (workflow w).', 'its gate "Smoke" failed (workflow w).'],
  [
    'its check "C" at 0.5% failed with the message "a" (workflow b) "hunter2" (workflow w)',
    'its check "C" at 0.5% failed (workflow w)',
  ],
  ['its gate "Smoke" failed with the message "hunter2 and th...', 'its gate "Smoke" failed'],
  ['its gate "Smoke" failed with NoStock (workflow w)', 'its gate "Smoke" failed with NoStock (workflow w)'],
])('a stored sentence loses the message that it quoted: %s', (stored, shown) => {
  expect(withoutFailureText(stored)).toBe(shown);
});

test('an Event has no raw control character, and is cut between characters', async () => {
  const sent: string[] = [];
  const api = { send: async ({ body }) => void sent.push(body.message) };
  for (const message of ['a\u001b[2J\u009b\r\n\u202eb', '😀'.repeat(600)])
    await recordEvent(api, { name: 'shop', namespace: 'shop' }, 'uid', {
      type: 'Warning',
      reason: 'Rejected',
      message,
    });
  expect(sent).toEqual(['a\\u001b[2J\\u009b\\r\\n\\u202eb', `${'😀'.repeat(510)}...`]);
});

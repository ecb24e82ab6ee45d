import { expect, test } from 'vitest';
import { Publisher } from '../../../src/job/publisher.js';
import { report } from '../../report/fixtures.js';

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

// A rename, cut at each of its writes, of a Schedule that fires every second. The workflows' IDs say which times have fired.
import { afterAll, describe, expect, test } from 'vitest';
import { install, schedule } from '../../safety/installation.js';
import { proxyFor } from '../../support/proxy.js';
import { startTemporal, waitUntil } from '../../support/temporal.js';

const temporal = await startTemporal();
afterAll(() => temporal.stop());

describe.concurrent('each time fires once', () => {
  test.for([
    { after: 'the create', skip: 1, next: 'new' },
    { after: 'the pause', skip: 2, next: 'new' },
    { after: 'the start', skip: 3, next: 'new' },
    { after: 'the backfill', skip: 4, next: 'new' },
    { after: 'the pause, and reverted', skip: 2, next: 'old' },
    { after: 'the pause, with jitter', skip: 2, next: 'new', jitter: '1s' },
    { after: 'the pause, when only updates fail', skip: 1, next: 'new', on: /^UpdateSchedule$/ },
  ])('in a rename that is cut after $after', async ({ skip, next, jitter, on }, context) => {
    const proxy = await proxyFor(context, temporal.address);
    const { name: namespace } = await temporal.namespace();
    const shop = install(namespace, proxy.address);
    const spec = { cron: undefined, startAt: undefined, intervals: [{ every: '1s' }], overlap: 'AllowAll', jitter };
    const git = (name: string) => [schedule(name, namespace, spec)];
    async function fired(): Promise<number[]> {
      const { executions } = await temporal.connection.workflowService.listWorkflowExecutions({ namespace });
      return executions.map(({ execution }) => Date.parse(execution.workflowId.slice(4)) / 1000).sort();
    }
    await shop.sync(git('old'));
    await waitUntil('the first time', async () => (await fired()).length > 0);

    const fault = { code: 7, message: 'cut' };
    const cut = proxy.inject({ on: on ?? /^(Create|Update|Patch|Delete)Schedule$/, skip, fault, times: Infinity });
    await shop.sync(git('new'));
    const cutAt = Date.now();
    await waitUntil('some times to pass', async () => Date.now() > cutAt + 2000);
    cut.remove();
    expect((await shop.sync(git(next))).writes).toContain('delete-schedule');

    const end = Math.ceil(Date.now() / 1000);
    await waitUntil('a later time', async () => (await fired()).at(-1) > end);
    const upToEnd = async () => (await fired()).filter((time) => time <= end);
    const [first] = await upToEnd();
    const all = Array.from({ length: end - first + 1 }, (_, index) => first + index);
    await context.expect.poll(upToEnd, { timeout: 20_000 }).toEqual(all);
  });
});

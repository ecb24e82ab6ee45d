import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { readOutbox, reviseOutbox } from '../../src/clients/kubernetes/outbox.js';
import { EVENTS } from '../../src/core/intent.js';
import { CREDENTIALS_VARIABLE } from '../../src/core/job-contract.js';
import { FORMATTERS, toNotification } from '../../src/job/notifications/formats.js';
import { Publisher } from '../../src/job/publisher.js';
import { notificationSink } from '../../src/job/sinks/notifications.js';
import { REASONS } from '../../src/kinds/reasons.js';
import { renderPackage } from '../../src/manifests/package/render.js';
import { digestOf } from '../../src/stored/intent.js';
import { errorsOf, read, sync } from '../manifests/package/package.js';
import { item, namespace, report, worker } from '../report/fixtures.js';
import { root, tempDir, writeFiles } from '../support/paths.js';
import { waitUntil } from '../support/wait.js';
import { startWebhook } from '../support/webhook.js';

const SHOP = { name: 'shop', namespace: 'apps' };
const stderr: string[] = [];
beforeEach(() => {
  stderr.length = 0;
  vi.spyOn(process.stderr, 'write').mockImplementation((text) => stderr.push(String(text)) > 0);
});
afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

const said = (reason: string, more = {}) =>
  item(reason, `It is ${reason}.`, { health: REASONS[reason].health, ...more });
const fault = (reason: string, more = {}) => said(reason, { health: 'Degraded', ...more });
const orders = (more = {}, ...items: object[]) =>
  worker('orders', items, { current: 'v1', target: 'v2', versions: 2, ...more });
const at = (percentage: number) => ({ ramp: { buildId: 'v2', percentage } });
const V2 = { buildId: 'v2' };
const write = (action: string, reason: string, more = {}) => ({
  type: 'write',
  action,
  reason,
  message: 'It is done.',
  temporalNamespace: 'shop',
  ...more,
});
const promotion = (buildId: string, more = {}) =>
  write('set-current', 'promote', { worker: 'orders', buildId, ...more });

/** A package whose outbox is in a stand-in for the API server, with a webhook for each of `receivers`. */
async function shop({ onTestFinished }, receivers: object[] = [{}]) {
  const hooks = await Promise.all(receivers.map(() => startWebhook(onTestFinished)));
  const mounts = tempDir(Object.fromEntries(hooks.map(({ url }, index) => [`chat/url${index}`, `${url}\n`])));
  vi.stubEnv(CREDENTIALS_VARIABLE, mounts);
  const notifications = receivers.map((one, index) => ({
    urlSecretRef: { name: 'chat', key: `url${index}` },
    format: 'json',
    events: EVENTS,
    ...one,
  }));
  const state = { live: undefined, status: undefined, applied: 'first', attempt: 1, lead: 0, isDown: false };
  let last = Promise.resolve();
  const api = {
    get: async () => state.live,
    send: async ({ body }) => Object.assign(state, { live: body }),
    optimistically(work) {
      const result = last.then(() => (state.isDown ? Promise.reject(new Error('It is down.')) : work()));
      last = result.catch(() => {});
      return result;
    },
  };
  const cluster = {
    readOutbox: () => readOutbox(api, SHOP),
    reviseOutbox: (revise) => reviseOutbox(api, SHOP, revise),
    readStatus: async () => ({ report: state.status }),
    clockLead: () => state.lead,
  };

  function open({ isJob = true } = {}) {
    const workers = [{ key: 'orders', routing: { rollout: { attempt: state.attempt } } }];
    const intent = { ...SHOP, workers, notifications };
    const session = {
      intent,
      cluster,
      applied: '{}',
      digest: digestOf('{}'),
      live: {},
      reportsOn: () => state.applied,
    };
    const publisher = new Publisher(session, [notificationSink]);
    if (isJob) void publisher.tell((sink) => sink.onBegin('sweep'));
    const reportOf = (rows, more) => report({ phase: 'sweep', workers: rows, ...more });
    return {
      wrote: (entry) => publisher.tell((sink) => sink.onEntry(entry)),
      saw: (stage, rows) => publisher.tell((sink) => sink.onReport(reportOf(rows), stage)),
      end: (rows = [], more = {}) => publisher.finish(reportOf(rows, more), isJob ? 'ended' : 'partial'),
    };
  }

  const [hook] = hooks;
  let counted = 0;
  /** What the first webhook has accepted since this was last called. */
  function heard() {
    const bodies = hook.accepted.slice(counted);
    counted = hook.accepted.length;
    return bodies.map(({ event, reason }) => (reason ? `${event}:${reason}` : event));
  }
  const sweep = (rows, more = {}) => open().end(rows, more).then(heard);
  return { hook, hooks, mounts, state, cluster, open, heard, sweep };
}

describe('the events of a worker', () => {
  const rejected = said('rejected', V2);
  const approval = said('awaiting-approval', V2);
  const unread = orders({ current: undefined, versions: undefined }, fault('unreadable'));
  const held = { current: 'v0', hold: { buildId: 'v0', by: 'ann', since: 'noon' } };

  // Each is a list of sweeps that follow a healthy one: the row that it reports, and then what it sends.
  test.for(
    Object.entries({
      'a build that was backed out is rejected, and not degraded': [
        [orders({}, rejected), 'rejected:rejected'],
        [orders({}, rejected)],
        [orders({ target: 'v1' })],
      ],
      'so is one whose workers died, each time': [
        [orders({}, fault('target-down', V2)), 'rejected:target-down'],
        [orders(at(10))],
        [orders({}, fault('target-down', V2)), 'rejected:target-down'],
      ],
      'a rejected Current that cannot go back is degraded too': [
        [orders({ current: 'v2' }), 'promoted:promote'],
        [orders({ current: 'v2' }, said('rollback', { action: 'set-current' }), rejected), 'rejected:rejected'],
        [orders({ current: 'v2' }, said('awaiting-target'), rejected), 'degraded:rejected'],
        [orders({}, rejected), 'rolled-back:rollback', 'recovered'],
      ],
      'a failed read repeats nothing': [
        [orders({}, said('paused', V2)), 'waiting:paused'],
        [unread, 'degraded:unreadable'],
        [orders({}, said('paused', V2)), 'recovered'],
      ],
      'each step waits once, and each pause': [
        [orders(at(10), said('pausing', V2))],
        [orders(at(10), approval), 'waiting:awaiting-approval'],
        [orders(at(10), said('paused', V2)), 'waiting:paused'],
        [orders(at(10), approval)],
        [orders(at(10), said('paused', V2)), 'waiting:paused'],
        [orders(at(50), approval), 'waiting:awaiting-approval'],
      ],
      'an analysis in doubt waits once': [
        [orders(at(10), said('analysis-inconclusive', V2)), 'waiting:analysis-inconclusive'],
        [orders(at(10), said('analysis-unfavourable', V2))],
      ],
      'an emergency rollback is one event, and hides no rejection': [
        [orders({}, rejected), 'rejected:rejected'],
        [orders(held), 'rolled-back:emergency-hold'],
        [orders(held)],
        [orders({ current: 'v0' }, rejected)],
      ],
      'a second fault is sent, and recovery waits for both': [
        [orders({}, said('current-unpolled')), 'degraded:current-unpolled'],
        [orders({}, said('current-unpolled'), said('identity-shared')), 'degraded:identity-shared'],
        [orders({}, said('identity-shared'))],
        [orders(), 'recovered'],
      ],
      'a fault that comes back while another stands is sent again': [
        [orders({}, said('identity-shared')), 'degraded:identity-shared'],
        [orders({}, said('current-unpolled'), said('identity-shared')), 'degraded:current-unpolled'],
        [orders({}, said('identity-shared'))],
        [orders({}, said('current-unpolled'), said('identity-shared')), 'degraded:current-unpolled'],
      ],
      'the Manual strategy waits once': [
        [orders({}, said('manual', V2)), 'waiting:manual'],
        [orders({}, said('manual', V2))],
      ],
      'a timeout lasts while later passes wait for the same': [
        [orders({}, fault('target-timeout', V2)), 'degraded:target-timeout'],
        [orders({}, said('awaiting-target', V2))],
        [orders(at(10)), 'recovered'],
      ],
      'a retirement whose last write was not recorded is found': [
        [orders({ origin: 'removed' }, said('retire-draining'))],
        [orders({ origin: 'removed' }, said('retired')), 'deleted:retired'],
        [orders({ origin: 'removed' }, said('retired'))],
      ],
    }),
  )('%s', async ([, sweeps], context) => {
    const { sweep } = await shop(context);
    expect(await sweep([orders()])).toEqual([]);
    for (const [row, ...events] of sweeps) expect(await sweep([row])).toEqual(events);
  });

  test('a new attempt is rejected anew', async (context) => {
    const { sweep, state } = await shop(context);
    await sweep([orders({}, rejected)]);
    state.attempt = 2;
    expect(await sweep([orders({}, rejected)])).toEqual(['rejected:rejected']);
  });

  test('a server that is down is one event, and a stopped Job is none', async (context) => {
    const { sweep, hook } = await shop(context);
    const rows = ['a', 'b', 'c'].map((key) => worker(key, [fault('unreadable')]));
    expect(await sweep(rows)).toEqual(['degraded:unreadable']);
    expect(hook.accepted[0].message).toBe('It is unreadable. (And 2 more.)');
    expect(await sweep([], { notes: [fault('interrupted')] })).toEqual([]);
    expect(await sweep([])).toEqual(['recovered']);
  });
});

test('writes are sent once, but not failed ones, steps or the deletes of versions', async (context) => {
  const { open, heard, hook, sweep } = await shop(context);
  await sweep([orders()], { namespaces: [namespace('old', [])] });
  const job = open();
  for (const entry of [
    write('set-ramp', 'ramp', { worker: 'orders', ...V2 }),
    promotion('v3', { error: 'It failed.' }),
    promotion('v2'),
    write('delete-version', 'delete-drained', { worker: 'orders', buildId: 'v0' }),
    write('delete-schedule', 'schedule-delete', { name: 'nightly' }),
    write('delete-nexus-endpoint', 'nexus-endpoint-delete', { name: 'pay' }),
    write('delete-deployment', 'retire-deployment', { worker: 'mail' }),
    write('delete-namespace', 'namespace-delete', { temporalNamespace: 'old' }),
  ])
    await job.wrote(entry);
  await job.end([orders({ current: 'v2' })], {
    namespaces: [namespace('old', [said('namespace-gone')], { origin: 'removed' })],
  });
  expect(heard()).toHaveLength(5);
  expect(hook.accepted.map(({ event, subject }) => `${event} ${subject.type} ${subject.name}`)).toEqual([
    'promoted worker orders',
    'deleted schedule nightly',
    'deleted nexus-endpoint pay',
    'deleted worker mail',
    'deleted namespace old',
  ]);
  const isValid = new Ajv().compile(JSON.parse(readFileSync(join(root, 'schemas/notification.json'), 'utf8')));
  expect(hook.accepted.filter((body) => !isValid(body))).toEqual([]);
  expect(new Set(hook.accepted.map(({ id }) => id)).size).toBe(5);
});

test('a row that was read before another pass changed it undoes nothing', async (context) => {
  const { open, sweep, heard } = await shop(context);
  await sweep([orders()]);
  const [slow, superseded, watcher] = [open(), open(), open()];
  await superseded.saw('waiting', [orders()]);
  await watcher.wrote(promotion('v2'));
  await watcher.saw('watching', [orders({}, said('promote', { action: 'set-current' }))]);
  await watcher.end([orders({ current: 'v2' })]);
  await slow.saw('waiting', [orders()]);
  await superseded.saw('partial', [orders()]);
  await slow.end([orders()]);
  expect([heard(), await sweep([orders({ current: 'v2' })])]).toEqual([['promoted:promote'], []]);
});

test('a person’s command sends nothing, and its refusal is no fault', async (context) => {
  const { open, sweep, hook } = await shop(context);
  await sweep([orders()]);
  await open({ isJob: false }).end([orders({}, said('rejected', V2), fault('no-fallback'))]);
  expect(hook.received).toEqual([]);
  expect(await sweep([orders({ target: 'v3' })])).toEqual(['rejected:rejected']);
});

test('what the last report showed is not sent when notifications are turned on, or on again', async (context) => {
  const { sweep, state } = await shop(context);
  const rejected = orders({}, said('rejected', V2));
  state.status = report({ applied: 'off', workers: [rejected] });
  expect(await sweep([rejected])).toEqual([]);

  const later = { current: 'v5', target: 'v6' };
  Object.assign(state, { applied: 'on again', status: report({ applied: 'off again', workers: [orders(later)] }) });
  expect(await sweep([orders(later, said('rejected', { buildId: 'v6' }))])).toEqual(['rejected:rejected']);
});

describe('delivery', () => {
  const paused = [orders({}, said('paused', V2))];

  test.for([
    [500, 'It answered HTTP 500.'],
    [307, 'It answered with a redirect, which is not followed.'],
  ])('a receiver that answers %i only warns, and the others get no repeat', async ([answer, words], context) => {
    const { hooks, open } = await shop(context, [{}, {}, { events: ['deleted'] }]);
    hooks[0].answer = answer;
    const { notes } = await open().end(paused);
    expect(notes).toMatchObject([
      { reason: 'notification-failed', level: 'warning', message: expect.stringContaining(words) },
    ]);
    expect(JSON.stringify([notes, stderr])).not.toMatch(/127\.0|s3cr3t|answer-to/);
    hooks[0].answer = 200;
    expect((await open().end(paused)).notes).toEqual([]);
    const [event] = hooks[1].received;
    expect(hooks.map(({ received }) => received)).toEqual([[event, event], [event], []]);
    expect(hooks[0].paths).toEqual(['/hooks/s3cr3t', '/hooks/s3cr3t']);
  });

  test.for([
    ['hooks/s3cr3t', 'does not hold an HTTP URL'],
    ['http://ann:s3cr3t@127.0.0.1:1/', 'does not hold an HTTP URL'],
    ['http://127.0.0.1:1/s3cr3t', 'could not be reached'],
  ])('the URL %s is not quoted', async ([url, words], context) => {
    const { mounts, open } = await shop(context);
    writeFiles(mounts, { 'chat/url0': url });
    const { notes } = await open().end(paused);
    expect(notes[0].message).toContain(words);
    expect(JSON.stringify([notes, stderr])).not.toMatch(/127\.0|s3cr3t/);
  });

  test('a Job leaves a receiver to the one that is sending to it, until that claim has run out', async (context) => {
    const { hook, open, sweep, state } = await shop(context);
    hook.answer = 'hang';
    await open().saw('waiting', paused);
    await waitUntil('the call', () => hook.received.length === 1);
    hook.answer = 200;
    expect(await sweep(paused)).toEqual([]);
    state.lead = 60_000;
    expect(await sweep(paused)).toEqual(['waiting:paused']);
    expect(hook.received[1]).toEqual(hook.received[0]);
  });

  test('an event that is refused holds up no other, and is tried again', async (context) => {
    const { hook, sweep } = await shop(context);
    hook.answer = 400;
    await sweep(paused);
    await sweep([orders({}, said('rejected', V2))]);
    expect(hook.received.map(({ event }) => event)).toEqual(['waiting', 'waiting', 'rejected']);
    hook.answer = 200;
    expect(await sweep([orders({}, said('rejected', V2))])).toEqual(['waiting:paused', 'rejected:rejected']);
  });

  test('a pass goes on while a receiver has not answered', async (context) => {
    const { hook, open, cluster } = await shop(context);
    hook.answer = 'hang';
    const job = open();
    await job.wrote(promotion('v2'));
    await waitUntil('the call', () => hook.received.length === 1);
    await job.wrote(promotion('v3'));
    await job.saw('watching', []);
    await waitUntil('the second event', async () => (await cluster.readOutbox()).queue.length === 2);
    expect([hook.received.length, stderr.join()]).toEqual([1, expect.not.stringContaining('did not answer')]);
  });

  test('a write is kept while the outbox cannot be stored', async (context) => {
    const { open, state, heard } = await shop(context);
    state.isDown = true;
    const job = open();
    await job.wrote(promotion('v2'));
    await waitUntil('both warnings', () => stderr.filter((line) => line.includes('It is down.')).length === 2, {
      timeout: 20_000,
    });
    state.isDown = false;
    await job.end();
    expect(heard()).toEqual(['promoted:promote']);
  });

  test('the queue keeps the latest 500', async (context) => {
    const { open, cluster } = await shop(context);
    await open({ isJob: false }).end(
      Array.from({ length: 510 }, (_, index) => worker(`w${index}`, [said('rejected', V2)])),
    );
    const { queue } = await cluster.readOutbox();
    expect([queue.length, queue[0].notification.subject.name]).toEqual([500, 'w10']);
  });

  test('a teardown tries again by itself', async (context) => {
    const { hook, open } = await shop(context);
    hook.answer = 503;
    const job = open();
    await job.wrote(write('delete-schedule', 'schedule-delete', { name: 'nightly' }));
    await waitUntil('the warning', () => stderr.join().includes('HTTP 503'));
    hook.answer = 200;
    expect((await job.end([], { phase: 'teardown' })).notes).toEqual([]);
    expect(hook.accepted).toMatchObject([{ event: 'deleted', command: 'temporal-gitops history apps/shop' }]);
  });
});

test('Slack is given names and messages only where it reads no markup, and within its limits', () => {
  const name = '<!channel> *a* <https://example.com|b>\n&';
  const news = { event: 'deleted', subject: { type: 'schedule', name }, message: '<'.repeat(4000), run: 'history' };
  const { blocks, ...rest } = FORMATTERS.slack(toNotification(news, SHOP, 0));
  const headline = 'Deleted: schedule &lt;!channel&gt; *a* &lt;https://example.com|b&gt;\\n&amp; in apps/shop';
  expect(rest).toMatchObject({ text: headline, mrkdwn: false, parse: 'none' });
  expect(blocks.flatMap(({ text, elements }) => elements ?? text)).toEqual(
    [headline, `${'&lt;'.repeat(725)}...`, 'Next: temporal-gitops history apps/shop'].map((text) => ({
      type: 'plain_text',
      text,
      emoji: false,
    })),
  );
});

describe('spec.notifications', () => {
  const urlSecretRef = { name: 'chat', key: 'url' };
  const rendered = (spec) => renderPackage(read([sync(spec)]));

  test('has defaults, and its Secret holds up no Job', () => {
    const spec = { notifications: [{ urlSecretRef }] };
    expect(read([sync(spec)]).intent.notifications).toEqual([{ urlSecretRef, format: 'json', events: EVENTS }]);
    const jobs = rendered(spec).filter(({ kind }) => kind === 'Job');
    expect(jobs.map(({ value }) => value.spec.template.spec.volumes[0].secret)).toEqual(
      Array(2).fill({ secretName: 'chat', optional: true }),
    );
  });

  test('renders nothing when it is empty', () => {
    const texts = (spec) => rendered(spec).flatMap(({ kind, text }) => (kind === 'TemporalSync' ? [] : text));
    expect(texts({ notifications: [] })).toEqual(texts({}));
  });

  test('refuses an unknown event, and a URL in Git without quoting it', () => {
    const notifications = [{ url: 'https://example.com/s3cr3t', events: ['promote'] }];
    const errors = errorsOf(() => read([sync({ notifications })])).join();
    expect(errors).toMatch(/events\[0\]/);
    expect(errors).toMatch(/urlSecretRef/);
    expect(errors).not.toContain('s3cr3t');
  });
});

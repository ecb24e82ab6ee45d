import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { cli, tempDir } from '../../support/cli.js';
import { noCluster } from '../../support/cluster.js';
import { ORDERS, Repo, temporalSync } from '../../support/package.js';
import { waitUntil } from '../../support/wait.js';
import { approval, pause, progressive, useOperators } from './operator.js';

const packed = (value: unknown) => gzipSync(JSON.stringify(value)).toString('base64');

describe.skipIf(noCluster()).concurrent('an operator', () => {
  const operator = useOperators();

  test('steers a rollout that a sweep is waiting in, and watches it', async (context) => {
    const { name, intent, json, spawn, commit, serving, routing, untilHealth, gateway } = await operator(context);
    await serving();
    const path = await commit({
      orders: progressive(pause(10), approval(50), { rampPercentage: 75, pauseDuration: '5s' }),
    });
    const waiter = spawn('status', name, '--wait', '--watch');
    const sweep = spawn('apply', ...intent, '--wait');
    await untilHealth('Progressing', 'v2 takes 10% of new work. This step');
    expect((await json('status', name)).workers[0].ramp).toEqual({ buildId: 'v2', percentage: 10 });

    expect(await json('pause', 'orders', ...intent)).toMatchObject({ code: 0, health: { status: 'Suspended' } });
    await untilHealth('Suspended', 'paused the rollout with v2 at 10%');
    expect((await json('resume', 'orders', path, '--cluster')).code).toBe(0);
    await untilHealth('Progressing', 'v2 takes 10% of new work. This step');

    expect((await json('promote', 'orders', ...intent)).code).toBe(0);
    await untilHealth('Suspended', 'v2 takes 50%, and waits for an approval');
    expect((await routing()).percentage).toBe(50);
    await context.expect
      .poll(gateway.series)
      .toEqual(expect.arrayContaining(['ramp_percentage 50', 'health{status="Suspended"} 1']));
    await waitUntil('the watch to show it', () => waiter.output.stdout.includes('ramping v2 at 50%'));

    // The command leaves the last step's pause to the sweep, which would otherwise sleep for the first step's hour.
    expect((await json('promote', 'orders', ...intent)).code).toBe(0);
    expect([(await sweep.done).code, (await waiter.done).code]).toEqual([0, 0]);
    expect(await routing()).toMatchObject({ current: 'v2', ramping: undefined });
    const { entries } = await json('history', name);
    const commands = entries.filter(({ type }) => type === 'command');
    expect(commands.map(({ action }) => action)).toEqual(['pause', 'resume', 'promote', 'promote']);
    expect(commands[0]).toMatchObject({ worker: 'orders', buildId: 'v2', by: expect.stringMatching(/^ann@/) });
    expect(entries.filter(({ action }) => action === 'set-ramp')).toHaveLength(3);
  });

  test('aborts a rollout, which is Degraded and is recorded once', async (context) => {
    const made = await operator(context);
    const { kube, name, intent, run, json, commit, checkout, serving, routing, untilHealth, gateway } = made;
    await serving();
    await commit({ orders: progressive(pause(50)) });
    await json('apply', ...intent);
    // Git lowers the only step.
    const path = await commit({ orders: progressive(pause(5)) });
    await kube.patch('ConfigMap', 'shop-temporal-intent', {
      metadata: { annotations: { 'temporal-gitops.dev/commit': 'abc123' } },
    });
    const early = await run('status', name, '--wait', '--timeout', '0s');
    expect(early).toMatchObject({ code: 1, stderr: expect.stringContaining('No Job has reported on the latest') });
    await json('apply', ...intent);
    expect((await routing()).percentage).toBe(5);
    const stale = await run('abort', 'orders', checkout({ orders: progressive(pause(50)) }), '--cluster');
    expect(stale).toMatchObject({ code: 1, stderr: expect.stringContaining('differs from the intent in the cluster') });
    const unseen = await run('abort', 'orders', path, '--cluster', '--ledger', `${tempDir()}/ledger.json`);
    expect(unseen).toMatchObject({ code: 1, stderr: expect.stringContaining('Leave out --ledger') });

    expect((await json('abort', 'orders', ...intent)).code).toBe(0);
    expect(await routing()).toMatchObject({ current: 'v1', ramping: undefined });
    await untilHealth('Degraded', 'aborted it');
    expect(gateway.series()).toEqual(
      expect.arrayContaining(['ramp_percentage 0', 'worker_failures{reason="rejected"} 1', 'last_pass_success 1']),
    );
    const [waited, refused, swept, listed] = await Promise.all([
      run('status', name, '--wait'),
      run('promote', 'orders', ...intent, '--full'),
      json('apply', ...intent),
      json('status', '--namespace', kube.name),
    ]);
    expect([waited.code, refused.code, swept.code]).toEqual([1, 1, 1]);
    expect(refused.stderr).toContain('v2 is rejected');
    expect(listed.packages).toMatchObject([{ name: 'shop', health: { status: 'Degraded' } }]);

    const { entries } = await json('history', name, '--worker', 'orders', '--since', '1h');
    expect(entries.filter(({ type }) => type === 'rejection')).toMatchObject([{ buildId: 'v2', commit: 'abc123' }]);
    expect((await json('history', name, '--worker', 'mail')).entries).toEqual([]);
    expect((await json('history', name, '--since', '2999-01-01')).entries).toEqual([]);
  });

  test('approves in Git, sees a rollback and its release at once, and tears down', async (context) => {
    const { name, intent, json, commit, serving, untilHealth, gateway } = await operator(context);
    await serving();
    const worker = { ...progressive(approval(20)), sunset: { keep: 1 } };
    await commit({ orders: { ...worker, rollout: { ...worker.rollout, approved: 'v1' } } });
    expect((await json('apply', ...intent)).health.status).toBe('Suspended');
    await commit({ orders: { ...worker, rollout: { ...worker.rollout, approved: 'v2' } } });
    expect((await json('apply', ...intent, '--wait')).workers[0].current).toBe('v2');

    expect((await json('rollback', 'orders', ...intent)).code).toBe(0);
    const held = { current: 'v1', hold: { buildId: 'v1' } };
    expect(await json('status', name)).toMatchObject({ phase: 'rollback', workers: [held] });
    await untilHealth('Suspended');
    expect(gateway.series()).toContain('health{status="Suspended"} 1');
    expect((await json('release', 'orders', ...intent, '--force')).code).toBe(0);
    expect((await json('status', name)).workers[0].hold).toBeUndefined();

    await commit({ orders: { ...worker, deletionPolicy: 'retain' } });
    expect((await json('apply', ...intent, '--phase', 'teardown')).code).toBe(0);
    expect(gateway.series()).toEqual([]);
    await json('apply', ...intent);
    expect(gateway.series()).toEqual([]);
  });

  test('a checkout that the cluster has not synced leaves its metrics, guard and workers alone', async (context) => {
    const { kube, ns, intent, json, run, commit, checkout, serving, routing, gateway } = await operator(context);
    await serving();
    await commit({ orders: { buildId: 'v1' } });
    await json('apply', ...intent);
    const series = gateway.series();
    const other = [checkout({}), '--cluster'];
    expect((await json('apply', ...other)).stderr).toContain('nothing that it lacks is removed');
    expect(gateway.series()).toEqual(series);

    const refusal = { code: 1, stderr: expect.stringContaining('cannot be used to tear the package down') };
    expect(await run('apply', ...other, '--phase', 'teardown')).toMatchObject(refusal);
    const guard = { name: 'shop-temporal-guard', labels: { 'temporal-gitops.dev/sync': 'shop' } };
    await kube.apply([{ apiVersion: 'v1', kind: 'ConfigMap', metadata: guard }]);
    const dry = { ...temporalSync(ns, {}, { dryRun: true }), metadata: { name: 'shop', namespace: kube.name } };
    const preview = tempDir({ 'sync.json': JSON.stringify(dry) });
    expect((await json('apply', preview, '--cluster', '--phase', 'teardown')).code).toBe(0);
    expect(await kube.names('ConfigMap')).toContain(guard.name);
    expect((await routing()).current).toBe('v1');

    await commit({ orders: { buildId: 'v1', deletionPolicy: 'retain' } });
    await json('apply', ...intent, '--phase', 'teardown');
    expect(await run('apply', ...other)).toMatchObject(refusal);
  });

  test('a teardown that was run after its package had gone does not tear down the next one', async (context) => {
    const { intent, json, commit, checkout, serving, routing } = await operator(context);
    await serving();
    expect((await json('apply', checkout({}), '--cluster', '--phase', 'teardown')).code).toBe(0);
    await commit({ orders: { buildId: 'v2' } });
    await json('apply', ...intent);
    expect((await routing()).current).toBe('v2');
  });

  test('steers with a ledger file, past queues that a glob retires', async (context) => {
    const { ns } = await operator(context);
    for (const [buildId, taskQueue] of [
      ['v1', 'host-a'],
      ['v1', 'orders'],
      ['v2', 'orders'],
    ]) {
      context.onTestFinished((await ns.poll(ORDERS, buildId, { taskQueue })).stop);
    }
    await ns.setCurrent(ORDERS, 'v1');
    const { rollout } = progressive(pause(10), approval(50));
    const repo = new Repo(ns).commit({ orders: { buildId: 'v2', rollout } });
    const refusal = async (...args: string[]) => {
      const { code, stderr } = await cli([...args, repo.path, '--ledger', repo.ledger]);
      return code === 1 && stderr;
    };
    expect((await repo.sweep()).item('awaiting-target').message).toContain('host-a');
    expect(await refusal('promote', 'orders')).toContain('has not reached its first step');
    expect(await refusal('pause', 'mail')).toContain('has no worker "mail"');
    expect((await cli(['pause', 'orders', repo.path])).stderr).toContain('Give --cluster or --ledger FILE');

    repo.commit({ orders: { buildId: 'v2', rollout: { ...rollout, retiredQueues: ['host-*'] } } });
    await repo.run(['pause', 'ord*']);
    expect((await repo.sweep()).reasons.v2).toBe('paused');
    expect((await repo.run(['resume', 'orders'])).actions).toEqual(['set-ramp v2']);
    expect((await repo.run(['promote', 'orders'], ['--full'])).actions).toEqual(['set-current v2']);
    expect(await refusal('abort', 'orders')).toContain('No rollout of it is under way');
  });

  test('learns that Current has no pollers while work waits, though the records were damaged', async (context) => {
    const { kube, ns, name, deployment, intent, run, json, spawn, commit, untilHealth } = await operator(context);
    await ns.history(deployment, ['v1']);
    await commit({ orders: { buildId: 'v1' } });
    await ns.waitUnpolled(deployment);
    const record = (part: string, fields: object) => ({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: `shop-temporal-${part}`, labels: { 'temporal-gitops.dev/sync': 'shop' } },
      ...fields,
    });
    await kube.apply([
      record('status', { binaryData: { 'report.json.gz': 'AAAA' } }),
      record('history', { binaryData: { 'history.json.gz': packed({ format: 1 }) } }),
    ]);
    const damaged = { code: 1, stderr: expect.stringContaining('It is damaged') };
    expect(await Promise.all([run('status', name), run('history', name)])).toMatchObject([damaged, damaged]);
    const waiter = spawn('status', name, '--wait');
    await waitUntil('the wait to name the damage', () => waiter.output.stderr.includes('It is damaged'));
    expect(await json('apply', ...intent, '--phase', 'sync')).toMatchObject({ ...damaged, code: 0 });
    expect((await waiter.done).code).toBe(0);

    await kube.patch('ConfigMap', 'shop-temporal-status', { binaryData: null, data: { 'report.json.gz': 'text' } });
    await ns.client.workflow.start('pinnedWait', { workflowId: 'waits', taskQueue: deployment });
    await waitUntil('a sweep to fail', async () => (await json('apply', ...intent)).code === 1, { interval: 2000 });
    await untilHealth('Degraded', 'v1 is Current, but none of its workers polls');
  });

  test('learns that the sweeps cannot run at all', async (context) => {
    const { kube, intent, run, commit, serving, untilHealth } = await operator(context);
    await serving();
    await commit({ orders: { buildId: 'v1' } });
    expect((await run('apply', ...intent)).code).toBe(0);
    await untilHealth('Healthy', '');
    await kube.patch('ConfigMap', 'shop-temporal-ledger', { data: { 'ledger.json': '{' } });
    expect((await run('apply', ...intent, '--digest', 'any')).code).toBe(1);
    await untilHealth('Degraded', 'The ledger is not JSON');
  });

  test('finds the history bounded, with the rollouts kept through a large prune', async (context) => {
    const { kube, name, intent, json, commit, serving } = await operator(context);
    await serving();
    await commit({ orders: progressive(pause(10)) });
    const entry = (reason: string, index: number) => ({
      time: '2020-01-01T00:00:00Z',
      type: 'write',
      reason,
      message: `${index}`,
    });
    const many = (reason: string) => Array.from({ length: 1200 }, (_, index) => entry(reason, index));
    await kube.apply({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'shop-temporal-history', labels: { 'temporal-gitops.dev/sync': 'shop' } },
      binaryData: { 'history.json.gz': packed({ format: 1, entries: [entry('promote', 0), ...many('delete-copy')] }) },
    });
    await json('apply', ...intent);
    const { entries } = await json('history', name);
    expect(entries.filter(({ reason }) => reason === 'delete-copy').length).toBeLessThanOrEqual(1000);
    expect(entries.map(({ reason }) => reason)).toEqual(expect.arrayContaining(['promote', 'ramp']));
    expect(entries.some(({ message }) => message === '1199')).toBe(true);
  });

  const managed = { external: undefined };
  const deploymentOf = (container: object) => ({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'orders', annotations: { 'temporal-gitops.dev/worker': 'orders' } },
    spec: {
      selector: { matchLabels: { app: 'orders' } },
      template: { metadata: { labels: { app: 'orders' } }, spec: { containers: [{ name: 'main', ...container }] } },
    },
  });

  test('is told why new pods are not Ready, as far as the Jobs’ rights go', async (context) => {
    const { kube, intent, commit } = await operator(context);
    await commit({ orders: managed }, deploymentOf({ image: 'example.com/typo:v1' }));
    const env = { KUBECONFIG: await kube.kubeconfigOf('shop-temporal-jobs') };
    const sweep = () => cli(['apply', ...intent], { env });
    const untilSaid = (words: string) =>
      context.expect.poll(async () => (await sweep()).stdout, { interval: 1000 }).toContain(words);
    await untilSaid(
      '0 of 1 pods Ready, because the image of container main cannot be pulled (ErrImagePull: no program',
    );

    // The stand-in kubelet has nothing more to say of this pod, so the test says what a real one would.
    const [pod] = await kube.names('Pod');
    const lastState = { terminated: { exitCode: 137, reason: 'OOMKilled', message: 'hunter2' } };
    const [status] = (await kube.get('Pod', pod)).status.containerStatuses;
    const crashed = { ...status, state: { waiting: { reason: 'CrashLoopBackOff' } }, lastState };
    await kube.patch('Pod', `${pod}/status`, { status: { containerStatuses: [crashed] } });
    await untilSaid('because container main exited with code 137 (OOMKilled);');
    const unplaced = { type: 'PodScheduled', status: 'False', message: '0/3 nodes are available' };
    await kube.patch('Pod', `${pod}/status`, { status: { conditions: [unplaced] } });
    await untilSaid('because a pod cannot be scheduled (0/3 nodes are available)');

    const { rules } = await kube.get('Role', 'shop-temporal-jobs');
    await kube.patch('Role', 'shop-temporal-jobs', { rules: rules.filter(({ resources }) => resources[0] !== 'pods') });
    await context.expect
      .poll(sweep)
      .toMatchObject({ code: 0, stderr: '', stdout: expect.stringContaining('has 0 of 1 pods Ready; it has no') });
  });

  test('is told that the cluster refuses the new pods', async (context) => {
    const { intent, run, commit } = await operator(context, { restricted: true });
    await commit({ orders: managed }, deploymentOf({ image: 'pause' }));
    await context.expect
      .poll(async () => (await run('apply', ...intent)).stdout, { interval: 1000 })
      .toMatch(/because a pod cannot be created \(.*violates PodSecurity/);
  });

  test('is told that a gate failed, but not its message', async (context) => {
    const { kube, ns, intent, json, commit } = await operator(context);
    const plain = { message: 'Activity task failed', cause: { message: 'hunter2' } };
    const leaking = { message: 'hunter2' };
    const fromSecret = { inputFrom: { secretKeyRef: { name: 'card', key: 'input' } } };
    const gates = {
      inline: [{ input: { card: 1 } }, plain],
      encoded: [{}, { ...leaking, encodedAttributes: { data: Buffer.from('opaque') } }],
      secret: [fromSecret, leaking],
    };
    const keys = Object.keys(gates);
    const gated = (input: object) => ({ buildId: 'v1', rollout: { gate: { workflowType: 'smoke', ...input } } });
    const workers = Object.fromEntries(keys.map((key) => [key, gated(gates[key][0])]));
    const card = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'card' }, stringData: { input: '"hunter2"' } };
    await Promise.all([kube.apply(card), commit(workers)]);

    // A bare worker for each, which fails the first workflow that it is handed.
    const failed = keys.map((key) => {
      const name = `${kube.name}/${key}`;
      const deploymentOptions = { deploymentName: name, buildId: 'v1', workerVersioningMode: 2 };
      const worker = { namespace: ns.name, identity: key, deploymentOptions };
      const commands = [{ commandType: 5, failWorkflowExecutionCommandAttributes: { failure: gates[key][1] } }];
      const work = async () => {
        const { taskToken } = await ns.service.pollWorkflowTaskQueue({ ...worker, taskQueue: { name } });
        const answer = { ...worker, taskToken, commands, versioningBehavior: 1 };
        return taskToken.length > 0 && ns.service.respondWorkflowTaskCompleted(answer);
      };
      return waitUntil(`${key} to fail`, () => ns.client.withDeadline(Date.now() + 70_000, work), { timeout: 240_000 });
    });
    let isOver = false;
    const sweeps = waitUntil('the gates to start', async () => isOver || !(await json('apply', ...intent)), {
      timeout: 240_000,
      interval: 2000,
    });
    await Promise.all([Promise.all(failed).finally(() => (isOver = true)), sweeps]);

    const report = await json('apply', ...intent);
    const causes = report.workers.map(({ key, items }) => [
      key,
      items.find(({ reason }) => reason === 'rejected').message.split(' (workflow ')[0],
    ]);
    const bare = 'v1 is rejected: its gate "smoke" failed';
    expect(Object.fromEntries(causes)).toEqual({ inline: bare, encoded: bare, secret: bare });
    expect(report.stdout + report.stderr + (await json('history', intent[1])).stdout).not.toContain('hunter2');
    const stored = JSON.stringify([await kube.list('Event'), await kube.list('ConfigMap')]);
    expect((await kube.list('Event')).map(({ message }) => message).join()).toContain('gate "smoke" failed');
    expect(stored).not.toContain('hunter2');
  });
});

import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { writeFiles } from '../support/cli.js';
import { noCluster } from '../support/cluster.js';
import { missing } from '../support/programs.js';
import { waitUntil } from '../support/wait.js';
import { blocksOf } from './markdown.js';
import { startPlatform } from './platform.js';

const [WALKTHROUGH, ON_CALL] = ['docs/walkthrough.md', 'docs/on-call.md'];
const ORDERS = 'shop/orders';

type Platform = Awaited<ReturnType<typeof startPlatform>>;

function section(page: string, title: string) {
  const blocks = blocksOf(page).filter(({ heading }) => heading.replace(/^\d+\. /, '') === title);
  expect(blocks, `${page} has blocks under "${title}"`).not.toEqual([]);
  return blocks;
}

/** The image tag that a build ID starts with. */
const tagOf = (buildId?: string) => buildId?.split('-')[0];

/** Such as `v1`, or `v1, and v2 at 10%`. */
async function routing({ ns }: Platform) {
  const { current, ramping, percentage } = await ns.routing(ORDERS);
  return `${tagOf(current) ?? 'unversioned'}${ramping ? `, and ${tagOf(ramping)} at ${percentage}%` : ''}`;
}

function start({ ns }: Platform, workflowType: string) {
  return ns.client.workflow.start(workflowType, { workflowId: crypto.randomUUID(), taskQueue: 'orders' });
}

/** Runs a workflow, and gives the build that served it. */
async function served(platform: Platform) {
  return tagOf((await (await start(platform, 'pinnedShort')).result()).buildId);
}

async function walkThrough(platform: Platform) {
  const { reader, ns, kube, health } = platform;
  const step = (title: string) => reader.follow(section(WALKTHROUGH, title));

  await step('Before you start');
  await reader.run('kubectl apply -k shop');
  await ns.history('shop/mail', ['v9']);
  await ns.poll('shop/mail', 'v9');
  expect(await step('Scan your server')).toContain('shop/mail');
  await step('Install the plugin');

  const [secret, annotate, init, completed, ...plan] = section(WALKTHROUGH, 'Declare the worker');
  await reader.follow([secret, annotate, init]);
  const written = parse(reader.read('shop/temporal-sync.yaml'));
  await reader.follow([completed, ...plan]);
  expect(parse(reader.read('shop/temporal-sync.yaml'))).toMatchObject(written);

  await step('Sync in dry run');
  expect([await routing(platform), await served(platform)]).toEqual(['unversioned', 'unversioned']);

  const firstVersion = section(WALKTHROUGH, 'Turn dry run off');
  await reader.follow(firstVersion.slice(0, -2));
  expect([await routing(platform), await served(platform), await health()]).toEqual(['v1', 'v1', 'Healthy']);

  await reader.follow(firstVersion.slice(-2));
  expect(await kube.names('Deployment')).toEqual([expect.stringMatching(/^orders-v1-/), 'shop-temporal-watcher']);

  const [deploy, sample, promote] = section(WALKTHROUGH, 'Roll out a new build');
  await reader.follow([deploy, sample]);
  expect([await routing(platform), await health()]).toEqual(['v1, and v2 at 25%', 'Progressing']);
  await reader.follow(promote);
  expect([await routing(platform), await served(platform)]).toEqual(['v2', 'v2']);

  await step('Revert');
  expect([await routing(platform), await served(platform), await health()]).toEqual(['v1', 'v1', 'Healthy']);
  // workers.server.test.ts runs that code.
  expect(reader.skipped(WALKTHROUGH)).toEqual(section(WALKTHROUGH, "Prepare the worker's code"));
}

/** Brings about each symptom in turn, starting from where the walk-through ends. */
async function beOnCall(platform: Platform) {
  const { reader, ns, kube, health } = platform;
  const symptom = (title: string) => section(ON_CALL, title);
  const [look, revert] = symptom('Start here');
  const sync = () => reader.run('argocd app sync shop --prune');
  const commit = async () => {
    await reader.run('git -C shop commit -am Change && git -C shop push');
    return (await reader.run('git -C shop rev-parse HEAD')).trim();
  };
  const commitImage = async (image: string) => {
    await reader.run(`(cd shop && kustomize edit set image registry.example.com/orders-worker=${image})`);
    reader.values.BAD_COMMIT = await commit();
  };
  /** `plan` and `status` exit with 1 when they report a failure. */
  const showsCode = (blocks, code: string) =>
    waitUntil(`the code ${code}`, async () => {
      const output = await reader.follow(blocks, [0, 1]);
      expect(output).toContain(`  ${code}  `);
      return output;
    });

  await commitImage('registry.example.com/orders-worker:v2');
  await sync();
  const [pause, resume, abort] = symptom('A build that is rolling out looks bad');
  await reader.follow(pause);
  expect([await routing(platform), await health()]).toEqual(['v1, and v2 at 25%', 'Suspended']);
  await reader.follow(resume);
  expect(await health()).toBe('Progressing');
  await reader.follow(abort);
  expect([await routing(platform), await health()]).toEqual(['v1', 'Degraded']);

  const [why, tryAgain] = symptom('A build was backed out');
  await showsCode(why, 'rejected');
  await reader.follow(tryAgain);
  await commit();
  await sync();

  const [waitingFor, promote] = symptom('A rollout does not advance');
  await showsCode(waitingFor, 'pausing');
  await reader.follow(promote);
  expect(await routing(platform)).toBe('v1, and v2 at 50%');
  await reader.follow(promote);
  expect([await routing(platform), await served(platform)]).toEqual(['v2', 'v2']);

  reader.values.OLD_BUILD_ID = (await ns.routing(ORDERS)).current;
  const stuck = await start(platform, 'pinnedWait');
  await waitUntil('its first task', async () => (await stuck.describe()).historyLength > 3);
  const [dryRun, rollback, release] = symptom('The Current build is bad');
  expect([await reader.follow(dryRun), await routing(platform)]).toEqual([expect.stringContaining('Rolls back'), 'v2']);
  await reader.follow(rollback);
  expect([await routing(platform), await health()]).toEqual(['v1', 'Suspended']);
  expect(await reader.follow(release, [1])).toContain('release-refused');
  await reader.follow([revert, release]);
  expect([await routing(platform), await health()]).toEqual(['v1', 'Healthy']);

  const [whatKeepsThem, move] = symptom('Old versions pile up');
  await expect.poll(() => reader.follow(whatKeepsThem), { interval: 1000 }).toContain(stuck.workflowId);
  await reader.follow(move);
  await commit();
  await sync();
  await stuck.signal('finish');
  expect(tagOf((await stuck.result()).buildId)).toBe('v1');

  const { current } = await ns.routing(ORDERS);
  await reader.run(`kubectl -n shop scale deployment -l temporal.io/build-id=${current} --replicas 0`);
  await waitUntil(
    'its pod to go',
    async () => (await kube.names('Pod', { 'temporal.io/build-id': current })).length === 0,
  );
  const waiting = served(platform);
  await ns.waitUnpolled(ORDERS, current);
  const unpolled = await showsCode(symptom('Work waits, and nothing polls'), 'current-unpolled');
  expect(unpolled).toMatch(/restore-replica.*deployment.apps\/orders-v1\S+ +0\/0/s);

  const [listJobs, sweepNow] = symptom('The status is stale');
  expect(await reader.follow(listJobs)).toContain('cronjob.batch/shop-temporal-sweep');
  await reader.follow(sweepNow, [0, 1]);
  expect([await waiting, (await kube.waitForJob('sweep-now')).succeeded]).toEqual(['v1', true]);

  const [withoutWorkers] = reader.read('shop/temporal-sync.yaml').split('  workers:');
  writeFiles(reader.home, { 'shop/temporal-sync.yaml': withoutWorkers });
  await reader.run('(cd shop && kustomize edit remove resource orders.yaml)');
  reader.values.BAD_COMMIT = await commit();
  await sync();
  expect(await reader.follow(symptom('A worker was removed from Git by mistake'))).toMatch(/retire-(quiet|busy)/);
  expect(await served(platform)).toBe('v1');
  await reader.follow(revert);
  expect([await routing(platform), await health()]).toEqual(['v1', 'Healthy']);

  await commitImage('registry.example.com/no-such-image:v3');
  const hanging = sync().catch((error) => error.message);
  await waitUntil('the new pod', async () => (await kube.names('Pod')).some((name) => name.startsWith('orders-v3')));
  const [cause, terminate] = symptom('A sync hangs, or a revert does not start');
  await expect.poll(() => reader.follow(cause), { interval: 1000 }).toMatch(/awaiting-target.*no-such-image/s);
  await reader.follow(terminate);
  expect(await hanging).toContain('terminated');
  await reader.follow(revert);
  // The page warns that the bad build's Deployment still counts towards the Application's health.
  expect([await routing(platform), await health()]).toEqual(['v1', 'Progressing']);
  expect(await reader.follow(look)).toMatch(/shop\/shop +Healthy/);

  expect(reader.skipped(ON_CALL)).toEqual([]);
}

// One test, because each step needs the one before, and a second attempt must start from nothing.
test.skipIf(noCluster() || missing('kustomize', 'lua'))(
  'a reader can follow the walk-through, and then the on-call page',
  { timeout: 900_000 },
  async ({ onTestFinished }) => {
    const platform = await startPlatform(onTestFinished);
    await walkThrough(platform);
    await beOnCall(platform);
  },
);

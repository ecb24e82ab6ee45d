import { expect, test } from 'vitest';
import { keptObjects } from '../../../src/clients/kubernetes/kept.js';
import { clearKept } from '../../../src/job/cleanup/clear.js';
import { renderPackage } from '../../../src/manifests/package/render.js';
import { configMap, object, read, sync } from '../../manifests/package/package.js';
import { randomOf } from '../../simulation/random.js';
import { account, CLEANUP, claim, ledger, OPTIONS, pulling, secret, web, worker } from './manifests.js';
import { keyOf, memoryCluster } from './memory-cluster.js';

const [FIRST = 1, COUNT = 199] = process.env.CLEANUP_SEEDS?.split(',').map(Number) ?? [];
/** These meet what chance seldom finds. */
const RARE_SEEDS = [1303117, 1306571, 1309521];
const REF = { name: 'shop', namespace: 'shop' };
const external = (kind, name, spec) => object('external-secrets.io/v1', kind, name, { spec });

/** What a pod says, and the objects that it then needs. */
const NEEDS = [
  ...['a', 'b'].map((name) => [{ serviceAccountName: name }, account(name)]),
  ...['a', 'b'].map((name) => [pulling(name), secret(name)]),
  [{ annotations: { 'vault.hashicorp.com/agent-configmap': 'a' } }, configMap('a', {})],
  [{ volumes: [{ name: 'a', persistentVolumeClaim: { claimName: 'a' } }] }, claim('a')],
  [
    pulling('made'),
    external('ExternalSecret', 'made', { secretStoreRef: { name: 'a' } }),
    external('SecretStore', 'a', { auth: { tokenSecretRef: { name: 'token' } } }),
    secret('token'),
  ],
];
/** It is left to a person. */
const CLAIM = keyOf(claim('a'));
const ALL = NEEDS.flatMap(([, ...objects]) => objects.map(keyOf));

function commitOf(seed: number) {
  const random = randomOf(seed, 1);
  const chosen = NEEDS.filter(() => random.chance(0.5));
  const podOf = () => Object.assign({}, ...chosen.flatMap(([pod]) => (random.chance(0.6) ? pod : [])));
  const pod = random.chance(0.8) ? podOf() : undefined;
  const annotations = () => ({
    ...(random.chance(0.15) && { 'argocd.argoproj.io/sync-wave': random.pick('-1', '1') }),
    ...(random.chance(0.05) && { [OPTIONS]: 'Prune=false' }),
  });
  const objects = chosen
    .flatMap(([, ...some]) => some)
    .map((one) => ({ ...one, metadata: { ...one.metadata, annotations: annotations() } }));
  const manifests = [sync(), ...objects, web(podOf()), ...(pod ? [worker(`v${seed}`, pod)] : [])];
  const isUsed = ([said]) => Object.keys(said).every((field) => said[field] === pod?.[field]);
  return {
    objects,
    needs: chosen.filter(isUsed).map(([, ...some]) => some.map(keyOf)),
    rendered: renderPackage(read(manifests)).flatMap(({ kind, value }) => (kind === 'Job' ? [] : value)),
  };
}

/** A render is the costly part, so neighbouring seeds choose among the same commits. */
const made = new Map();
function someCommit(random, seed: number) {
  const index = Math.floor(seed / 100) * 100 + random.below(60);
  if (!made.has(index)) made.set(index, commitOf(index));
  return made.get(index);
}

/** Commits, reverts, syncs that fail or do not prune, versions that end or lose their Deployment, and cleanups that are killed. Says how many objects were deleted. */
async function play(seed: number): Promise<number> {
  const random = randomOf(seed);
  const byHand = randomOf(seed, 2);
  const cluster = memoryCluster();
  /** The user's objects that the engine would have left, with no marks of ours. */
  const unaided = new Map();
  const versions = new Map<string, string[]>();
  const commits = [];
  let [head, deleted] = [undefined, 0];

  function deploy(commit, { prune = true, lastWave = Number.POSITIVE_INFINITY } = {}) {
    head = commit;
    const applied = cluster.sync(commit.rendered, { prune, lastWave });
    for (const [key, { metadata }] of prune ? unaided : [])
      if (!metadata.annotations[OPTIONS] && !commit.objects.some((one) => keyOf(one) === key)) unaided.delete(key);
    for (const one of commit.objects) if (applied.includes(keyOf(one))) unaided.set(keyOf(one), one);
    for (const key of applied.filter((one) => one.startsWith('deployments/orders-')))
      versions.set(key, commit.needs.filter((some) => some.every(cluster.has)).flat());
  }
  function endVersions(chance: number) {
    for (const key of versions.keys())
      if (!head.rendered.some((one) => keyOf(one) === key) && random.chance(chance)) {
        versions.delete(key);
        cluster.delete(key);
      }
  }
  function sweep() {
    const deployments = commits.flatMap(({ rendered }) => rendered.filter((one) => versions.has(keyOf(one))));
    const stored = ledger('shop', deployments);
    cluster.put({ ...stored, metadata: { ...stored.metadata, uid: 'ledger' } });
  }
  async function cleanUp(calls = Number.POSITIVE_INFINITY) {
    if (!cluster.has(`cronjobs/${CLEANUP}`)) return;
    const before = ALL.filter(cluster.has);
    await clearKept(keptObjects(cluster.apiOf(CLEANUP, calls), REF), REF, async () => {}).catch((error) => {
      if (error.message !== 'killed') throw error;
    });
    for (const key of before.filter((one) => !cluster.has(one))) {
      deleted += 1;
      expect(unaided.has(key), `the engine would have left ${key}`).toBe(false);
      expect(head.objects.map(keyOf), 'it is in Git').not.toContain(key);
    }
  }

  const [prunes, fails] = [random.pick(1, 1, 0.5, 0), random.pick(0, 0.3)];
  for (let step = 0; step < 8; step++) {
    commits.push(step > 1 && random.chance(0.3) ? random.pick(...commits) : someCommit(random, seed));
    const lastWave = random.chance(fails) ? random.pick(-2, -1, 0, 1) : undefined;
    // Left out: a sync prunes a stand-in but fails before its own records, and a later one does not prune.
    deploy(commits.at(-1), { prune: random.chance(prunes) && (prunes === 1 || (lastWave ?? 0) >= 0), lastWave });
    sweep();
    endVersions(0.3);
    if (byHand.chance(0.7)) sweep();
    for (const key of versions.keys()) if (byHand.chance(0.05)) cluster.delete(key);
    if (random.chance(0.7)) await cleanUp(random.chance(0.3) ? random.below(30) : undefined);
    for (const [version, needs] of versions) expect(needs.filter(cluster.has), version).toEqual(needs);
  }

  deploy(someCommit(random, seed));
  endVersions(1);
  sweep();
  if (!unaided.has(CLAIM)) cluster.delete(CLAIM);
  await cleanUp();
  expect(ALL.filter(cluster.has), 'in the end').toEqual(ALL.filter((key) => unaided.has(key)));
  const isRecord = (key: string) => /^(roles|configmaps)\/shop-temporal-cleanup|^cronjobs/.test(key);
  expect(cluster.keys().filter(isRecord).sort()).toEqual(head.rendered.map(keyOf).filter(isRecord).sort());
  return deleted;
}

test('a version has all that it needs, and in the end just what the engine would have pruned is gone', {
  timeout: COUNT * 1000,
}, async () => {
  const failures: string[] = [];
  let deleted = 0;
  for (const seed of [...Array.from({ length: COUNT }, (_, index) => FIRST + index), ...RARE_SEEDS])
    deleted += await play(seed).catch((error) => failures.push(`seed ${seed}: ${error.message}`));
  expect(failures).toEqual([]);
  expect(deleted).toBeGreaterThan(COUNT);
});

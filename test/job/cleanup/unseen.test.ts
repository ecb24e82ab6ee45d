import { expect, test } from 'vitest';
import { whyNeedsAreUnseen } from '../../../src/job/cleanup/unseen.js';
import { entryOf } from '../../../src/kinds/worker/deployment/subjects.js';
import { EMPTY_LEDGER } from '../../../src/stored/ledger.js';
import { deployment, read, sync } from '../../manifests/package/package.js';

const { intent } = read([sync(), deployment()]);
const [worker] = intent.workers;
const entry = entryOf(worker, '127.0.0.1:7233');
const restored = { pods: { ...worker.pods, restored: [{ buildId: 'v0' }] } };

test.for([
  ['is an old one', {}, {}, 'Run "temporal-gitops restore orders PATH --build v0"'],
  ['has a file in Git', restored, {}, 'Sync,'],
  ['had another deployment name', { buildId: 'v0' }, { deploymentName: 'shop/old' }, 'back in Git as it was'],
  ['is on another server', {}, { server: 'old.test:7233' }, 'back in Git as it was'],
  ['is of a worker with a new key', {}, { key: 'old' }, 'restore orders PATH'],
])('the advice for a version that lacks its Deployment and %s', ([, inGit, inLedger, advice]) => {
  const workers = { entry, lacking: { ...entry, ...inLedger, deployed: [{ buildId: 'v0' }] } };
  const why = whyNeedsAreUnseen({ ...intent, workers: [{ ...worker, ...inGit }] }, { ...EMPTY_LEDGER, workers }, []);
  expect(why).toContain(advice);
});

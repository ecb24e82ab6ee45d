// The worker as a program: `node main.cjs`, beside its workflows.js.
import { dirname, join } from 'node:path';
import { createWorker } from './create.js';

createWorker(process.env, join(dirname(process.argv[1] ?? ''), 'workflows.js')).then(async (worker) => {
  process.once('SIGTERM', worker.stop);
  console.log('worker started');
  await worker.done;
  process.exit(0);
});

// The worker as a program: `node main.cjs`, beside its workflows.js.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createWorker } from './create.js';

const { CRASH_FILE, STALL_FILE } = process.env;
if (CRASH_FILE) {
  const crashIfTold = () => existsSync(CRASH_FILE) && process.exit(1);
  crashIfTold();
  setInterval(crashIfTold, 200);
}

if (STALL_FILE && existsSync(STALL_FILE)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);

createWorker(process.env, join(dirname(process.argv[1] ?? ''), 'workflows.js')).then(async (worker) => {
  process.once('SIGTERM', worker.stop);
  console.log('worker started');
  await worker.done;
  process.exit(0);
});

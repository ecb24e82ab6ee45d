// npm run bench [-- NAME...]: prints the table of docs/performance.md, and exits 1 if a target is missed.
import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { findProgram, installAll, installable, program } from '../test/support/programs.js';
import { endpointBytes, namespaceBytes, scheduleBytes, workerBytes } from './bytes.js';
import { diff } from './diff.js';
import { emergency } from './emergency.js';
import { type Figure, HEADER, row } from './figures.js';
import { fleetJob, fleetPlan } from './fleet.js';
import { growthExternal, growthIdle, growthManaged } from './growth.js';
import { timed } from './measure.js';
import { move } from './move.js';
import { moveCalls } from './move-calls.js';
import { namespaces } from './namespaces.js';
import { kpt, scale } from './offline.js';
import { pruneAgainstCli, pruneAgainstGrpc } from './prune.js';
import { restore } from './restore.js';
import { rollback } from './rollback.js';
import {
  backOutCrashing,
  backOutFailing,
  backOutFrozen,
  backOutHanging,
  backOutKilled,
  visibility,
} from './rollouts.js';
import { scan } from './scan.js';
import { schedules } from './schedules.js';

const benchmarks: Record<string, () => Promise<Figure[]>> = {
  kpt,
  scale,
  diff,
  restore,
  prune: pruneAgainstGrpc,
  'cli-prune-50': () => pruneAgainstCli(10, 5, 3),
  'cli-prune-200': () => pruneAgainstCli(20, 10, 4),
  'fleet-plan': fleetPlan,
  'fleet-job': fleetJob,
  scan,
  schedules,
  rollback,
  emergency,
  'back-out-failing': backOutFailing,
  'back-out-hanging': backOutHanging,
  'back-out-crashing': backOutCrashing,
  'back-out-killed': backOutKilled,
  'back-out-frozen': backOutFrozen,
  visibility,
  move,
  'move-calls': moveCalls,
  namespaces,
  'bytes-schedules': scheduleBytes,
  'bytes-namespaces': namespaceBytes,
  'bytes-endpoints': endpointBytes,
  'bytes-workers': workerBytes,
  'growth-idle': growthIdle,
  'growth-external': growthExternal,
  'growth-managed': growthManaged,
};

/** A name stands for itself, and for the benchmarks that extend it: `growth` is all of `growth-*`. */
const named = (name: string) => Object.keys(benchmarks).filter((each) => `${each}-`.startsWith(`${name}-`));

const asked = process.argv.slice(2);
const unknown = asked.filter((name) => named(name).length === 0);
if (unknown.length > 0) {
  console.error(`There is no benchmark ${unknown.join(', ')}. Choose from ${Object.keys(benchmarks).join(', ')}.`);
  process.exit(1);
}

await installAll(installable);
const versionOf = async (path: string, flag: string) => (await timed(path, [flag])).stdout.trim();
const kptPath = findProgram('kpt');
const setting = [
  `${availableParallelism()} cores of ${cpus()[0]?.model}`,
  `${Math.round(totalmem() / 1e9)} GB`,
  `load ${loadavg()[0].toFixed(1)} at the start`,
  `Node ${process.version}`,
  await versionOf(await program('temporal'), '--version'),
  kptPath ? `kpt ${await versionOf(kptPath, 'version')}` : 'no kpt',
];

console.log(`${setting.join('; ')}.\n\n${HEADER}`);
let missed = false;
for (const name of asked.length > 0 ? asked.flatMap(named) : Object.keys(benchmarks)) {
  const figures = await benchmarks[name]().catch((error) => {
    console.error(error);
    return [{ what: 'failed to run', ours: '', baseline: '', result: '', holds: false }];
  });
  for (const figure of figures) console.log(row(name, figure));
  missed ||= figures.some(({ holds }) => holds === false);
}
process.exit(missed ? 1 : 0);

import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { bundleSimulation, loadBundle } from './bundle.js';
import { playInThreads } from './threads.js';

const USAGE = 'Usage: npm run simulate -- [HISTORIES] [FIRST_SEED] [--jobs THREADS] [--brief]';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { jobs: { type: 'string', default: `${availableParallelism()}` }, brief: { type: 'boolean' } },
});
const [count = 100_000, first = 1] = positionals.map(Number);
const jobs = Number(values.jobs);
if (![count, first, jobs].every(Number.isInteger) || count < 1 || jobs < 1) {
  console.error(USAGE);
  process.exit(1);
}

const bundle = await bundleSimulation();
const { explain, ruleOf } = loadBundle(bundle);
const { played, failures, seen } = await playInThreads(bundle, { first, count, jobs }, console.error);
const { user, system } = process.cpuUsage();
const times = `${Math.round(process.uptime())} s, and ${Math.round((user + system) / 1e6)} s of CPU`;
if (!values.brief)
  console.log(
    [...seen]
      .sort()
      .map((pair) => pair.join(' '))
      .join(', '),
  );
for (const rule of new Set(failures.map(({ wrong }) => ruleOf(wrong)))) {
  const alike = failures.filter(({ wrong }) => ruleOf(wrong) === rule);
  const seeds = alike.slice(0, 10).map(({ seed }) => seed);
  console.log(`\n${alike.length} broke this rule, first ${seeds.join(', ')}.`);
  console.log(values.brief ? alike[0].wrong : await explain(alike[0]));
}
console.log(`\n${played} histories from seed ${first}, in ${times}: ${failures.length} failed.`);
process.exitCode = failures.length > 0 ? 1 : 0;

import { loadSimulation } from './bundle.js';

const MOST_FAILURES = 200;

const [count = 100_000, first = 1] = process.argv.slice(2).map(Number);
if (!Number.isInteger(count) || !Number.isInteger(first) || count < 1) {
  console.error('Usage: npm run simulate -- [HISTORIES] [FIRST_SEED]');
  process.exit(1);
}

const { simulate, explain, ruleOf } = await loadSimulation();
const { played, failures, seen } = await simulate(first, count, MOST_FAILURES);
const { user, system } = process.cpuUsage();
console.log(
  [...seen]
    .sort()
    .map(([what, times]) => `${what} ${times}`)
    .join(', '),
);
for (const rule of new Set(failures.map(({ wrong }) => ruleOf(wrong)))) {
  const alike = failures.filter(({ wrong }) => ruleOf(wrong) === rule);
  const seeds = alike.slice(0, 10).map(({ seed }) => seed);
  console.log(`\n${alike.length} broke this rule, first ${seeds.join(', ')}.\n${await explain(alike[0])}`);
}
const seconds = Math.round((user + system) / 1e6);
console.log(`\n${played} histories from seed ${first}, in ${seconds} s of CPU: ${failures.length} failed.`);
process.exitCode = failures.length > 0 ? 1 : 0;

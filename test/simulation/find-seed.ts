import { loadSimulation } from './bundle.js';
import { GUARDS } from './guards/index.js';
import { historyOf } from './history.js';

const LAST_SEED = 100_000;
const MOST_PLAYED = 2000;

const [name, ...patterns] = process.argv.slice(2);
const guard = GUARDS.find(([guard]) => guard === name);
if (!guard) {
  console.error('Usage: npm run find-seed -- GUARD [PATTERN...]');
  console.error(
    'GUARD is a name in test/simulation/guards. A history is played only if its JSON matches every PATTERN.',
  );
  process.exit(1);
}

const [, deceit, broken] = guard;
const { check } = await loadSimulation();
let played = 0;
for (let seed = 1; seed <= LAST_SEED && played < MOST_PLAYED; seed++) {
  const history = historyOf(seed);
  if (!patterns.every((pattern) => new RegExp(pattern).test(JSON.stringify(history)))) continue;
  played++;
  const wrong = await check(history, undefined, undefined, deceit);
  if (wrong && broken.test(wrong) && !(await check(history))) {
    console.log(`Without ${name}, seed ${seed} fails: ${wrong}.`);
    process.exit(0);
  }
  // The passes' timers and signals are freed only between turns of the event loop.
  await new Promise(setImmediate);
}
console.error(
  `None of ${played} histories misses ${name}. Give patterns for the events that it needs, such as 'rollback.*release'.`,
);
process.exit(1);

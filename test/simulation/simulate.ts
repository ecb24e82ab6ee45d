import type { Deceit } from './guards/deceits.js';
import { type History, historyOf } from './history.js';
import { Player } from './play.js';
import { settle } from './quiet.js';
import { Server } from './server.js';
import { World } from './world.js';

export interface Failure {
  readonly seed: number;
  readonly wrong: string;
}

/** Plays one history to its quiet end, and gives the first rule that it broke. */
export async function check(
  { setup, events }: History,
  seen = new Map<string, number>(),
  trace?: string[],
  deceit?: Deceit,
) {
  const world = new World(new Server(setup, seen, trace, deceit), setup);
  const player = new Player(world);
  const { violations } = world.server;
  try {
    await player.sync();
    for (const event of events) if (violations.length === 0) await player.play(event);
    if (violations.length === 0) world.violate(await settle(player));
  } catch (error) {
    world.violate(`something throws: ${error}`);
  }
  return violations.at(0);
}

/** Plays the histories of `count` seeds, or stops at `mostFailures`. `seen` counts what they made happen. */
export async function simulate(first: number, count: number, mostFailures = 1) {
  const seen = new Map<string, number>();
  const failures: Failure[] = [];
  let played = 0;
  while (played < count && failures.length < mostFailures) {
    const seed = first + played++;
    const wrong = await check(historyOf(seed), seen);
    if (wrong) failures.push({ seed, wrong });
    // Histories run on promises alone, and the passes' timers and signals are freed only between turns of the loop.
    if (played % 20 === 0) await new Promise(setImmediate);
  }
  return { played, failures, seen };
}

export function ruleOf(wrong: string): string {
  return wrong.split(':')[0];
}

/** Every way to leave one event or optional field out of a value. */
function* smaller(value: unknown): Iterable<unknown> {
  if (typeof value !== 'object' || value === null) return;
  for (const key of Object.keys(value)) {
    const { [key]: _, ...rest } = value as Record<string, unknown>;
    if (Array.isArray(value)) yield Object.values(rest);
    else if (!['setup', 'events', 'a', 'kind', 'do', 'type', 'at'].includes(key)) yield rest;
  }
  for (const [key, inner] of Object.entries(value)) {
    for (const less of smaller(inner)) yield Array.isArray(value) ? value.with(+key, less) : { ...value, [key]: less };
  }
}

async function shrink({ events, setup }: History, rule: string, deceit?: Deceit): Promise<History> {
  // The events come first, because each one that goes makes every later try cheaper.
  let history: History = { events, setup };
  for (let hasShrunk = true; hasShrunk; ) {
    hasShrunk = false;
    for (let at = 0, tries = [...smaller(history)] as History[]; at < tries.length; ) {
      if (ruleOf((await check(tries[at], undefined, undefined, deceit)) ?? '') !== rule) at++;
      else [history, hasShrunk, tries] = [tries[at], true, [...smaller(tries[at])] as History[]];
    }
  }
  return { setup: history.setup, events: history.events };
}

/** The seed, the smallest history that breaks the same rule, and all that happens in it. */
export async function explain({ seed, wrong }: Failure, deceit?: Deceit): Promise<string> {
  const history = await shrink(historyOf(seed), ruleOf(wrong), deceit);
  const trace: string[] = [];
  const shrunk = await check(history, undefined, trace, deceit);
  // Quiet passes that get nowhere repeat themselves.
  const quiet = trace.findIndex((line) => line.endsWith('quiet'));
  const news =
    quiet < 0 ? trace : trace.filter((line, at) => !trace.slice(quiet, at).some((one) => one.endsWith(line.slice(10))));
  return [`Seed ${seed}: ${shrunk}`, `Again: npm run simulate -- 1 ${seed}`, JSON.stringify(history), ...news].join(
    '\n',
  );
}

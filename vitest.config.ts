import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { SlowestFirst } from './test/support/setup/sequencer.js';
import { IS_FULL_SIZE } from './test/support/size.js';

const BINARY = 'test/**/*.binary.test.ts';
const SERVER = 'test/**/*.server.test.ts';
/** Files that only `npm run test:full` runs: the longest, and the tests of helpers that every other file uses. */
const LEFT_OUT = IS_FULL_SIZE
  ? []
  : ['**/managed/cap.server.test.ts', '**/harness/*.server.test.ts', '**/heap.binary.test.ts'];
const common = { testTimeout: 600_000, hookTimeout: 300_000, expect: { poll: { timeout: 90_000, interval: 500 } } };
// The unit tests only compute, so they run first, one file on each core.
const unit = { ...common, maxWorkers: Math.min(availableParallelism(), 8), sequence: { groupOrder: 1 } };
// The others often wait on servers, so there can be more files at once than cores.
const built = {
  ...common,
  exclude: LEFT_OUT,
  maxWorkers: Math.min(availableParallelism() + 1, 8),
  sequence: { groupOrder: 2 },
  globalSetup: 'test/support/setup/build.ts',
};

export default defineConfig({
  test: {
    globalSetup: 'test/support/setup/scratch.ts',
    sequence: { sequencer: SlowestFirst },
    projects: [
      { test: { ...unit, name: 'unit', isolate: false, include: ['test/**/*.test.ts'], exclude: [BINARY, SERVER] } },
      { test: { ...built, name: 'binary', include: [BINARY] } },
      // On a busy machine a real server can miss a deadline. Nothing else may be tried again.
      {
        test: {
          ...built,
          name: 'server',
          include: [SERVER],
          globalSetup: [built.globalSetup, 'test/support/setup/cluster.ts'],
          retry: process.env.CI ? 2 : 1,
          setupFiles: 'test/support/setup/retries.ts',
        },
      },
    ],
  },
});

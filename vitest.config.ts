import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{src,functions,test}/**/*.test.ts'],
    globalSetup: 'test/support/global-setup.ts',
    // Most tests wait on servers, so there can be more files at once than cores.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    // A loaded Temporal server now and then never drains a version, or never ends a routing change.
    retry: process.env.CI ? 2 : 1,
    testTimeout: 300_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 90_000, interval: 250 } },
  },
});

import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { compileFunction } from 'node:vm';
import { build } from 'esbuild';

type Simulation = typeof import('./simulate.js');

/** The simulation and the product as one module, which runs much faster than under a loader. */
export async function bundleSimulation(): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL('simulate.ts', import.meta.url))],
    bundle: true,
    platform: 'node',
    // Only the real backends load the first two. The others are large.
    external: ['@temporalio/*', '@grpc/*', 'zod', 'yaml'],
    logLevel: 'silent',
    write: false,
  });
  return outputFiles[0].text;
}

export function loadBundle(bundle: string): Simulation {
  const module = { exports: {} };
  const load = compileFunction(bundle, ['module', 'require'], { filename: 'simulate.cjs' });
  load(module, createRequire(import.meta.url));
  return module.exports as Simulation;
}

export async function loadSimulation(): Promise<Simulation> {
  return loadBundle(await bundleSimulation());
}

import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { compileFunction } from 'node:vm';
import { build, type Plugin } from 'esbuild';

type Simulation = typeof import('./simulate.js');

/** A change to the text of one file under src/, made only in the bundle. */
export interface Mutation {
  readonly file: string;
  readonly from: string;
  readonly to: string;
}

function mutate({ file, from, to }: Mutation): Plugin {
  const target = fileURLToPath(new URL(`../../src/${file}`, import.meta.url));
  return {
    name: 'mutate',
    setup: ({ onLoad }) =>
      onLoad({ filter: new RegExp(`${basename(file)}$`) }, async ({ path }) => {
        if (path !== target) return undefined;
        const parts = (await readFile(path, 'utf8')).split(from);
        if (parts.length !== 2) throw new Error(`src/${file} must hold "${from}" exactly once.`);
        return { contents: parts.join(to), loader: 'ts' };
      }),
  };
}

/** The simulation and the product as one module, which runs much faster than under a loader. */
export async function bundleSimulation(mutation?: Mutation): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL('simulate.ts', import.meta.url))],
    bundle: true,
    platform: 'node',
    // Only the real backends load the first two. The others are large, and each guard's bundle would compile them again.
    external: ['@temporalio/*', '@grpc/*', 'zod', 'yaml'],
    logLevel: 'silent',
    write: false,
    plugins: mutation ? [mutate(mutation)] : [],
  });
  return outputFiles[0].text;
}

export function loadBundle(bundle: string): Simulation {
  const module = { exports: {} };
  const load = compileFunction(bundle, ['module', 'require'], { filename: 'simulate.cjs' });
  load(module, createRequire(import.meta.url));
  return module.exports as Simulation;
}

export async function loadSimulation(mutation?: Mutation): Promise<Simulation> {
  return loadBundle(await bundleSimulation(mutation));
}

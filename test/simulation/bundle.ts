import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, type Plugin } from 'esbuild';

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
      onLoad({ filter: /\.ts$/ }, async ({ path }) => {
        if (path !== target) return undefined;
        const parts = (await readFile(path, 'utf8')).split(from);
        if (parts.length !== 2) throw new Error(`src/${file} must hold "${from}" exactly once.`);
        return { contents: parts.join(to), loader: 'ts' };
      }),
  };
}

/** The simulation and the product as one module, which runs much faster than under a loader. */
export async function loadSimulation(mutation?: Mutation): Promise<typeof import('./simulate.js')> {
  const directory = await mkdtemp(join(tmpdir(), 'simulation-'));
  const outfile = join(directory, 'simulate.cjs');
  try {
    await build({
      entryPoints: [fileURLToPath(new URL('simulate.ts', import.meta.url))],
      bundle: true,
      platform: 'node',
      // Only the real backends load these, and the simulation has its own.
      external: ['@temporalio/*', '@grpc/*'],
      logLevel: 'silent',
      outfile,
      plugins: mutation ? [mutate(mutation)] : [],
    });
    return createRequire(import.meta.url)(outfile);
  } finally {
    await rm(directory, { recursive: true });
  }
}

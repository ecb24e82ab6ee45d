import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../support/paths.js';

const read = (file: string) => readFileSync(join(root, file), 'utf8');

test('the SBOM lists what is bundled, at the locked versions, and no tool of the build', () => {
  const { bomFormat, metadata, components } = JSON.parse(read('dist/temporal-gitops.cdx.json'));
  const { version, devDependencies } = JSON.parse(read('package.json'));
  const locked = Object.entries(JSON.parse(read('package-lock.json')).packages).map(
    ([folder, entry]) => `${entry.name ?? folder.split('node_modules/').at(-1)} ${entry.version}`,
  );
  const listed = components.map((one) => `${one.name} ${one.version}`);
  const names = components.map(({ name }) => name);

  expect([bomFormat, metadata.component.purl]).toEqual(['CycloneDX', `pkg:npm/temporal-gitops@${version}`]);
  expect(listed.filter((one) => !locked.includes(one))).toEqual([]);
  expect(new Set(listed).size).toBe(listed.length);
  // From the main file and from each chunk, with packages that only others depend on.
  expect(names).toEqual(expect.arrayContaining(['yaml', 'zod', 'protobufjs', 'js-yaml', 'tdigest']));
  expect(names.filter((name) => ['vitest', 'esbuild', 'typescript', '@temporalio/worker'].includes(name))).toEqual([]);
  expect(components.find(({ name }) => name === '@grpc/grpc-js')).toMatchObject({
    purl: `pkg:npm/%40grpc/grpc-js@${devDependencies['@grpc/grpc-js']}`,
    licenses: [{ expression: 'Apache-2.0' }],
  });
});

// What an update of the dependencies must keep. The README's table of libraries has the reasons.

import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { filesMatching, read } from '../docs/markdown.js';

test('every @temporalio package has the same version', () => {
  const locked = Object.entries(JSON.parse(read('package-lock.json')).packages);
  const versions = locked.filter(([path]) => /@temporalio\/[^/]+$/.test(path)).map(([, { version }]) => version);
  expect(new Set(versions).size).toBe(1);
});

test('our protobufjs is the copy that @temporalio/proto loads', () => {
  const ours = createRequire(import.meta.url);
  const theirs = createRequire(ours.resolve('@temporalio/proto'));
  expect(theirs.resolve('protobufjs')).toBe(ours.resolve('protobufjs'));
});

test('Dependabot watches every list of dependencies', () => {
  const { updates } = parse(read('.github/dependabot.yml'));
  const watched = new Set(updates.flatMap(({ directory, directories }) => directories ?? directory));
  const lists = filesMatching('package.json', '*/go.mod', '*/requirements.txt', '*/pom.xml');
  expect(watched).toEqual(new Set(lists.map((path) => join('/', dirname(path)))));
});

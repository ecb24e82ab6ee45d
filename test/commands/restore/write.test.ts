import { mkdtempSync, readdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { writeVersions } from '../../../src/commands/restore/write.js';
import type { Package } from '../../../src/kinds/index.js';

const version = { worker: 'orders', buildId: 'v1', objects: [] };
const reread = async () => ({ restored: [{ ...version, of: { worker: { key: 'orders' } } }] }) as unknown as Package;

function emptyFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'restore-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

test('a chart that has only subcharts gets a templates folder', async () => {
  const chart = emptyFolder();
  await writeVersions(chart, 'helm', [version], reread);
  expect(readdirSync(join(chart, 'templates'))).toEqual(['orders-v1.yaml']);
});

test('a broken link that has the file’s name is left alone', async () => {
  const folder = emptyFolder();
  symlinkSync('elsewhere.yaml', join(folder, 'orders-v1.yaml'));
  await expect(writeVersions(folder, 'directory', [version], reread)).rejects.toThrow('exists.');
  expect(readdirSync(folder)).toEqual(['orders-v1.yaml']);
  expect(readlinkSync(join(folder, 'orders-v1.yaml'))).toBe('elsewhere.yaml');
});

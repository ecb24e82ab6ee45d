import { expect, test } from 'vitest';
import { partName } from '../../src/core/names.js';
import { packagesOf } from '../../src/ui/packages.js';

const PARTS = { intent: 'ConfigMap', status: 'ConfigMap', history: 'ConfigMap', sweep: 'CronJob' };

function found(...syncs: string[]) {
  const resources = syncs.flatMap((sync) =>
    Object.entries(PARTS).map(([part, kind]) => ({
      kind,
      version: 'v1',
      namespace: 'shop',
      name: partName(sync, part),
    })),
  );
  const packages = packagesOf({ metadata: {}, status: { resources } });
  return packages.map(({ status, history, sweep }) => [status.name, history.name, sweep?.name]);
}

const partsOf = (sync: string) => ['status', 'history', 'sweep'].map((part) => partName(sync, part));

test('each object of a package is found, wherever its name is cut short', () => {
  for (let length = 1; length <= 63; length++) {
    const sync = 'a-long-name-'
      .repeat(6)
      .slice(0, length - 1)
      .concat('x');
    expect(found(sync), sync).toEqual([partsOf(sync)]);
  }
});

test('two long names that start alike are told apart', () => {
  const syncs = ['eu', 'us'].map((region) => `${'checkout-'.repeat(6)}${region}`);
  expect(found(...syncs)).toEqual(syncs.map(partsOf));
});

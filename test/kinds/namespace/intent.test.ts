import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { describeProblem } from '../../../src/core/problem.js';
import { readNamespaces } from '../../../src/kinds/namespace/manifest/index.js';
import { storedNamespaceSchema } from '../../../src/kinds/namespace/spec.js';
import { isOurNamespace, readStream } from '../../../src/manifests/krm/index.js';
import { cloudNamespace, selfHosted, yaml } from './manifests.js';

const UUID = '3f0c1b1e-8d0e-4a53-9d55-0c6f4f6f2a10';
const servers = {
  connections: [{ name: 'default', hostPort: 'temporal.test:7233' }],
  cloud: { hostPort: 'cloud.test:443', apiKeySecretRef: { name: 'cloud', key: 'apikey' } },
};
const parse = (...objects) => readStream(yaml(...objects), { file: 'ns.yaml' });
const read = (...objects) => readNamespaces(parse(...objects), servers);
const unmanaged = (annotations = {}) => ({ ...cloudNamespace('shop'), metadata: { name: 'shop', annotations } });
const operators = (spec = {}, annotations = {}) => ({
  apiVersion: 'temporal.io/v1beta1',
  kind: 'TemporalNamespace',
  metadata: { name: 'shop', annotations },
  spec: { clusterRef: { name: 'main' }, ...spec },
});

describe('what is read', () => {
  test.each([
    [
      'no spec',
      { ...selfHosted('shop'), spec: undefined },
      { name: 'shop', connection: 'default', policy: undefined, spec: {} },
    ],
    [
      'spec.name',
      selfHosted('shop', {}, { name: 'Shop / EU', retention: '7d' }),
      { name: 'Shop / EU', spec: { retention: 604_800_000 } },
    ],
    [
      'a policy in capitals',
      selfHosted('shop', { 'Temporal-GitOps.dev/Deletion-Policy': 'RETAIN' }),
      { policy: 'retain' },
    ],
    ['absent', selfHosted('shop', { absent: 'true', id: UUID.toUpperCase() }), { absentId: UUID }],
    [
      'Cloud',
      cloudNamespace('shop', { 'cloud.temporal.io/deletion-policy': 'Delete' }, { apiKeyAuth: { enabled: true } }),
      { backend: 'cloud', policy: 'delete', spec: { regions: ['aws-eu-west-1'], retentionDays: 7, apiKeyAuth: true } },
    ],
    [
      'Cloud, absent, with no spec',
      { ...cloudNamespace('shop', { absent: 'true', id: '2026-01-31T10:30:00.123456+01:00' }), spec: undefined },
      { absentId: '2026-01-31T09:30:00Z' },
    ],
    ['the cloud-operator’s', unmanaged(), { manager: 'cloud-operator', policy: 'delete' }],
    [
      'the cloud-operator’s, adopted',
      unmanaged({ 'cloud.temporal.io/adoption-policy': 'adopt' }),
      { policy: 'retain' },
    ],
    [
      'the cloud-operator’s, retained in its spec',
      { ...unmanaged(), spec: { deletionPolicy: 'Retain' } },
      { policy: 'retain' },
    ],
    ['the temporal-operator’s', operators(), { manager: 'temporal-operator', connection: 'default', policy: 'retain' }],
    ['the temporal-operator’s, deletable', operators({ allowDeletion: true }), { policy: 'delete' }],
  ])('%s', (_, manifest, expected) => {
    const { namespaces, problems } = read(manifest);
    expect(problems).toEqual([]);
    expect(namespaces).toMatchObject([expected]);
    expect(storedNamespaceSchema.parse(JSON.parse(JSON.stringify(namespaces[0])))).toEqual(namespaces[0]);
  });

  test('the manual’s examples', () => {
    const page = readFileSync(new URL('../../../docs/namespaces.md', import.meta.url), 'utf8');
    const examples = [...page.matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) => text).join('---\n');
    const { namespaces, problems } = readNamespaces(readStream(examples, { file: 'namespaces.md' }), servers);
    expect([namespaces.length, problems]).toEqual([3, []]);
  });

  test('only ours are kept from the cluster, and a core Namespace is none of these', () => {
    const core = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } };
    const all = parse(selfHosted('shop'), cloudNamespace('shop'), unmanaged(), operators(), core);
    expect(all.map(isOurNamespace)).toEqual([true, true, false, false, false]);
    expect(read(core)).toEqual({ namespaces: [], problems: [] });
  });
});

describe('what is refused', () => {
  test.each([
    ['an invalid policy', selfHosted('shop', { 'deletion-policy': 'keep' }), /deletion-policy.*not a deletion policy/],
    ['an empty policy', selfHosted('shop', { 'deletion-policy': '' }), /not a deletion policy/],
    ['an operator’s invalid policy', unmanaged({ 'cloud.temporal.io/deletion-policy': 'x' }), /not a deletion policy/],
    [
      'two policies',
      cloudNamespace('shop', { 'deletion-policy': 'retain', 'cloud.temporal.io/deletion-policy': 'delete' }),
      /contradicts another/,
    ],
    ['a mistyped key', selfHosted('shop', { 'deletion-polcy': 'retain' }), /Did you mean ".*deletion-policy"/],
    ['a mistyped group', selfHosted('shop', { 'temporal-gitops.io/deletion-policy': 'retain' }), /Did you mean/],
    [
      'a policy in the spec',
      selfHosted('shop', {}, { deletionPolicy: 'retain' }),
      /spec.deletionPolicy: is not a known/,
    ],
    ['annotations outside metadata', { ...selfHosted('shop'), annotations: {} }, /annotations: is not a known field/],
    ['a flag that is neither', selfHosted('shop', { 'delete-running-workflows': 'yes' }), /neither true nor false/],
    ['absent with no id', selfHosted('shop', { absent: 'true' }), /is missing.*UUID/],
    ['an id with no absent', selfHosted('shop', { id: UUID }), /no effect without/],
    ['absent and retain', selfHosted('shop', { absent: 'true', id: UUID, 'deletion-policy': 'retain' }), /contradicts/],
    ['a short retention', selfHosted('shop', {}, { retention: '59m' }), /spec.retention.*at least 1h/],
    ['an unknown connection', selfHosted('shop', {}, { connection: 'defualt' }), /Did you mean "default"/],
    ['the system namespace', selfHosted('temporal-system'), /Temporal’s own/],
    ['a forged mark', selfHosted('shop', {}, { data: { 'temporal-gitops.dev/owner': 'x' } }), /reserved/],
    ['another version', { ...cloudNamespace('shop'), apiVersion: 'cloud.temporal.io/v2' }, /apiVersion/],
    [
      'a Cloud field we cannot apply',
      cloudNamespace('shop', {}, { codecServer: {} }),
      /spec.codecServer: cannot be applied/,
    ],
    ['a Cloud name with its account', cloudNamespace('shop.a1b2c'), /without the account/],
    ['a Cloud name with two dashes in a row', cloudNamespace('shop--eu'), /no two dashes in a row/],
    [
      'a forged mark in a tag',
      cloudNamespace('shop', {}, { tags: { 'temporal-gitops.borrowed-from': 'x' } }),
      /reserved/,
    ],
    ['a bad tag', cloudNamespace('shop', {}, { tags: { team: 'A/B' } }), /spec.tags.team.*Cloud tag/],
    ['nowhere to count', cloudNamespace('shop', { 'delete-running-workflows': 'false' }), /could not be counted/],
    [
      'our annotation on an operator’s',
      operators({}, { 'temporal-gitops.dev/deletion-policy': 'retain' }),
      /no effect/,
    ],
  ])('%s', (_, manifest, expected) => {
    const problems = read(manifest).problems.map(describeProblem);
    expect(problems).toEqual([expect.stringMatching(expected)]);
    expect(problems[0]).toMatch(/^ns\.yaml:\d+: \w+\/[\w.-]+: /);
  });

  test('one namespace, declared twice', () => {
    expect(read(selfHosted('a', {}, { name: 'shop' }), operators()).problems).toMatchObject([
      { message: expect.stringContaining('a second time') },
    ]);
  });

  test('a managed Cloud namespace with no API key', () => {
    const { problems } = readNamespaces(parse(cloudNamespace('shop')), { connections: [] });
    expect(problems).toMatchObject([{ mend: expect.stringContaining('spec.cloud') }]);
  });
});

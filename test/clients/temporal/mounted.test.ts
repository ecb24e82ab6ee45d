import { rootCertificates } from 'node:tls';
import { expect, test } from 'vitest';
import { mountedEndpoint } from '../../../src/clients/temporal/mounted.js';
import { tempDir } from '../../support/cli.js';

test('a CA from a controller’s connection is trusted beside the public ones, and a TemporalSync’s alone', () => {
  const mounts = tempDir({ 'ca/ca.crt': 'private' });
  const connection = { hostPort: '127.0.0.1:1', tls: { caSecretRef: { name: 'ca', key: 'ca.crt' } } };
  const resource = { apiVersion: 'temporal.io/v1alpha1', kind: 'Connection', name: 'main' };
  const trusted = (target) => mountedEndpoint(target, mounts).load().tls.serverRootCACertificate.toString();
  expect(trusted(connection)).toBe('private');
  expect(trusted({ ...connection, resource })).toBe([...rootCertificates, 'private'].join('\n'));
});

import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadProfiles } from '../../../src/clients/temporal/profiles.js';
import { tempDir } from '../../support/cli.js';

const profilesIn = (text: string) => [
  ...loadProfiles({ TEMPORAL_CONFIG_FILE: join(tempDir({ 'temporal.toml': text }), 'temporal.toml') }).keys(),
];

test.each(['', '\r\n', '# [profile.prod]\n', '[profile]\n', '[other]\nkey = 1\n'])(
  'a client configuration of %j has no profiles',
  (text) => expect(profilesIn(text)).toEqual([]),
);

test('one that is not TOML is refused without being quoted', () => {
  expect(() => profilesIn('api_key = hunter2')).toThrow(/^(?!.*hunter2).*is not valid/);
});

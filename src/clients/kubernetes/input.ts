import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { InputRef } from '../../core/intent.js';
import { CREDENTIALS_VARIABLE } from '../../core/job-contract.js';
import type { Env } from '../../core/ports.js';
import type { Api } from './api.js';
import { type ConfigMap, pathOf } from './kinds.js';

async function lookUp(
  api: Api,
  namespace: string,
  env: Env,
  { kind, name, key }: InputRef,
): Promise<string | undefined> {
  const mounts = env[CREDENTIALS_VARIABLE];
  // A Job may not read Secrets from the API. It has those that it needs as files.
  if (kind === 'Secret' && mounts) {
    return readFile(join(mounts, name, key), 'utf8').catch((error: NodeJS.ErrnoException) => {
      if (error.code === 'ENOENT') return undefined;
      throw error;
    });
  }
  const object = await api.get<ConfigMap>(pathOf(kind, namespace, name));
  const at = (values: ConfigMap['data']) => (values && Object.hasOwn(values, key) ? values[key] : undefined);
  const encoded = at(kind === 'Secret' ? object?.data : object?.binaryData);
  return encoded === undefined ? at(object?.data) : Buffer.from(encoded, 'base64').toString();
}

export async function readInput(api: Api, namespace: string, env: Env, ref: InputRef): Promise<string> {
  const text = await lookUp(api, namespace, env, ref);
  if (text === undefined) throw new Error(`Key ${ref.key} of ${ref.kind} ${namespace}/${ref.name} is missing.`);
  return text;
}

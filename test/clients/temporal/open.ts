import type { TestContext } from 'vitest';
import { openTemporal } from '../../../src/engine/backends.js';

/** The back end for one namespace behind one connection, closed when the test ends. */
export function open({ onTestFinished }: TestContext, hostPort: string, namespace: string, options = {}) {
  const temporal = openTemporal({ connections: [{ name: 'default', hostPort }] }, { env: {}, ...options });
  onTestFinished(() => temporal.close());
  const scope = { connection: 'default', namespace };
  const read = (type, ask = {}) => temporal.workers.read({ type, ...scope, ...ask });

  async function value(type, ask = {}) {
    const fact = await read(type, ask);
    if (fact.state !== 'known') throw new Error(`${type}: ${JSON.stringify(fact)}`);
    return fact.value;
  }

  const write = (type, fields = {}) =>
    temporal.workers.write({ type, ...scope, deployment: 'd', identity: 'us', ...fields });

  /** A routing write, with a fresh token. */
  async function route(type, fields = {}) {
    const { conflictToken } = await value('deployment', { deployment: 'd', ...fields });
    await write(type, { conflictToken, ...fields });
  }

  return { read, value, write, route };
}

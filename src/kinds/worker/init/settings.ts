import { posix } from 'node:path';
import type * as z from 'zod';
import type { KeyRef } from '../../../core/intent.js';
import { valueAt } from '../../../manifests/krm/index.js';
import { deploymentName, hostPort, temporalNamespace } from '../../../manifests/sync/fields.js';
import type { Environment, Variable } from './variables.js';
import { type Container, listAt } from './workloads.js';

export interface FoundConnection {
  readonly hostPort?: string | undefined;
  /** Why `hostPort` is a guess, or where the missing one is kept. */
  readonly doubt?: string | undefined;
  readonly tls?: boolean | undefined;
  readonly serverName?: string | undefined;
  /** Each of these three is null if the pods use one, but the package does not show in which Secret it is. */
  readonly ca?: KeyRef | null | undefined;
  readonly clientCertificate?: KeyRef | null | undefined;
  readonly apiKey?: KeyRef | null | undefined;
}

export interface Settings {
  readonly connection: FoundConnection;
  readonly temporalNamespace?: string | undefined;
  readonly deploymentName?: string | undefined;
  /** For each of the two names, why it is a guess, or where the missing one is kept. */
  readonly doubts?: Readonly<Partial<Record<'temporalNamespace' | 'deploymentName', string | undefined>>>;
}

interface Reading {
  readonly value?: string | undefined;
  readonly doubt?: string | undefined;
}

type Setting = Variable & { readonly variable: string; readonly isUsual: boolean };

const ADDRESS =
  /^(ADDR(ESS)?|HOST_?PORT|(GRPC_)?ENDPOINT|(SERVER_|FRONTEND_)?(HOST|URL|ADDRESS)|(CONNECTION_)?TARGET)$/;
const DEPLOYMENT_NAME = /^(WORKER_)?DEPLOYMENT_NAME$/;

/** How a container reaches Temporal. Undefined if none of its variables mentions Temporal. */
export function settingsOf(container: Container, { variables, unseen }: Environment): Settings | undefined {
  const named = [...variables]
    .flatMap(([variable, content]): [string, Setting][] => {
      const words = variable.toUpperCase().replace(/[^A-Z\d]+/g, '_');
      const [, prefix, name] = /^_?(.*?_)??TEMPORAL_(.+)/.exec(words) ?? [];
      return name
        ? [[name, { ...content, variable: content.label ?? variable, isUsual: prefix === undefined && !content.label }]]
        : [];
    })
    .sort(([, a], [, b]) => Number(b.isUsual) - Number(a.isUsual));
  if (named.length === 0) return undefined;
  const find = (pattern: RegExp) => named.find(([name, { text }]) => pattern.test(name) && text !== '')?.[1];

  function read(pattern: RegExp, parse: (text: string) => Reading): Reading {
    const setting = find(pattern);
    if (!setting) return { doubt: unseen.length > 0 ? `It may be in ${unseen.join(' or ')}` : undefined };
    if (setting.text === undefined) return { doubt: `The worker takes it from ${setting.keptIn}` };
    // A placeholder that a later step fills in is not the value.
    const { value, doubt } = /\$\{|\{\{/.test(setting.text) ? ({} as Reading) : parse(setting.text);
    if (value === undefined) return { doubt: `The value of ${setting.variable} cannot be used here` };
    return { value, doubt: doubt ?? (setting.isUsual ? undefined : `it was read from ${setting.variable}`) };
  }
  const as = (schema: z.ZodType<string>) => (text: string) => ({ value: schema.safeParse(text).data });
  const secretOf = (pattern: RegExp) => {
    const setting = find(pattern);
    return setting && (mountedKey(container, setting.text) ?? setting.secret ?? null);
  };

  const address = read(ADDRESS, (text) => parseAddress(text, find(/^(GRPC_|SERVER_|FRONTEND_)?PORT$/)?.text));
  const namespace = read(/^NAMESPACE$/, as(temporalNamespace));
  const deployment = read(DEPLOYMENT_NAME, as(deploymentName));
  return {
    connection: {
      hostPort: address.value,
      doubt: address.doubt,
      tls:
        /^(true|1)$/i.test(find(/^TLS(_ENABLED)?$/)?.text ?? '') || /^(https|grpcs):/.test(find(ADDRESS)?.text ?? ''),
      serverName: find(/^TLS_SERVER_NAME$/)?.text,
      ca: secretOf(/(^|_)CA(_|$)/),
      clientCertificate: secretOf(/CLIENT_CERT|TLS_CERT/),
      apiKey: secretOf(/(^|_)API_KEY$/),
    },
    temporalNamespace: namespace.value,
    deploymentName: deployment.value,
    doubts: {
      temporalNamespace: namespace.doubt,
      deploymentName: find(DEPLOYMENT_NAME) ? deployment.doubt : undefined,
    },
  };
}

/** Takes a host, with or without a scheme and a port. A user name and password are dropped. */
export function parseAddress(text: string, separatePort?: string): Reading {
  const [, scheme, host, ownPort] = /^(?:(\w+):\/{2,3})?(?:[^@/]*@)?([^@/]+?)(?::(\d+))?\/?$/.exec(text.trim()) ?? [];
  const port = ownPort ?? separatePort;
  const value = host && hostPort.safeParse(`${host}:${port ?? (scheme === 'https' ? 443 : 7233)}`).data;
  if (port === undefined) return { value, doubt: 'the package shows only the host, so the port is the usual one' };
  const isLoopback = /^(localhost|127\.[\d.]+|\[::1\])$/.test(host ?? '');
  return { value, doubt: isLoopback ? 'in the pod of a Job, this address is that pod itself' : undefined };
}

/** The Secret key that a volume puts at a path in the container. */
function mountedKey({ template, fields }: Container, path: string | undefined): KeyRef | undefined {
  for (const { name: volume, mountPath, subPath } of path?.startsWith('/') ? listAt(fields, 'volumeMounts') : []) {
    const secret = listAt(template, 'spec', 'volumes').find(({ name }) => name === volume)?.secret;
    const file = posix.join(String(subPath ?? ''), posix.relative(String(mountPath), path ?? ''));
    const key = listAt(secret, 'items').find((item) => item.path === file)?.key ?? file;
    const name = valueAt(secret, ['secretName']);
    if (typeof name === 'string' && /^\w[-\w.]*$/.test(String(key))) return { name, key: String(key) };
  }
  return undefined;
}

import { join } from 'node:path';
import type {
  V1ConfigMap,
  V1Container,
  V1DownwardAPIVolumeFile,
  V1EnvVarSource,
  V1KeyToPath,
  V1Pod,
  V1Volume,
  V1VolumeProjection,
} from '@kubernetes/client-node';
import type { Files } from '../paths.js';
import type { KubeApi } from './api.js';

type Data = Record<string, Buffer>;
type Reference = { name?: string; optional?: boolean };

function field(pod: V1Pod, path = ''): string {
  const [, parent = path, key] = /^(.*)\['(.*)'\]$/.exec(path) ?? [];
  const steps = [...parent.split('.'), ...(key ? [key] : [])];
  return String(steps.reduce<unknown>((value, step) => Reflect.get(Object(value), step), pod) ?? '');
}

/** Kubernetes' `$(NAME)` expansion. */
export function expand(text: string, env: Record<string, string>): string {
  return text.replace(/\$\$|\$\(([^)]+)\)/g, (whole, name) => (name ? (env[name] ?? whole) : '$'));
}

/** A container's environment and mounted files. Throws, as a kubelet would wait, while one of their sources is missing. */
export async function podInputs(api: KubeApi, pod: V1Pod, container: V1Container) {
  const namespace = pod.metadata?.namespace;

  async function read(kind: 'Secret' | 'ConfigMap', { name = '', optional }: Reference): Promise<Data> {
    const object = await api.get<V1ConfigMap>(kind, namespace, name);
    if (!object && !optional) throw new Error(`${kind.toLowerCase()} "${name}" not found`);
    const decode = (data = {}, encoding: BufferEncoding) =>
      Object.entries<string>(data).map(([key, value]) => [key, Buffer.from(value, encoding)]);
    return Object.fromEntries([
      ...decode(object?.data, kind === 'Secret' ? 'base64' : 'utf8'),
      ...decode(object?.binaryData, 'base64'),
    ]);
  }

  async function pick(kind: 'Secret' | 'ConfigMap', source: Reference & { items?: V1KeyToPath[] }): Promise<Data> {
    const data = await read(kind, source);
    if (!source.items) return data;
    const picked: Data = {};
    for (const { key, path } of source.items) {
      if (data[key]) picked[path] = data[key];
      else if (!source.optional) throw new Error(`couldn't find key ${key} in ${kind} ${namespace}/${source.name}`);
    }
    return picked;
  }

  async function valueFrom({ secretKeyRef, configMapKeyRef, fieldRef }: V1EnvVarSource) {
    const source = secretKeyRef ?? configMapKeyRef;
    if (!source) return fieldRef ? field(pod, fieldRef.fieldPath) : '0';
    const items = [{ key: source.key, path: 'value' }];
    return (await pick(secretKeyRef ? 'Secret' : 'ConfigMap', { ...source, items })).value?.toString();
  }

  async function token(audience: string | undefined): Promise<string> {
    const boundObjectRef = { apiVersion: 'v1', kind: 'Pod', name: pod.metadata?.name, uid: pod.metadata?.uid };
    const path = await api.path('ServiceAccount', namespace, `${pod.spec?.serviceAccountName}/token`);
    const spec = { boundObjectRef, audiences: audience && [audience] };
    return (await api.request<{ status: { token: string } }>('POST', path, { spec })).status.token;
  }

  const downward = (items: V1DownwardAPIVolumeFile[] = []) =>
    Object.fromEntries(items.map(({ path, fieldRef }) => [path, field(pod, fieldRef?.fieldPath)]));

  async function project({ secret, configMap, serviceAccountToken, downwardAPI }: V1VolumeProjection): Promise<Files> {
    if (secret) return pick('Secret', secret);
    if (configMap) return pick('ConfigMap', configMap);
    if (serviceAccountToken) return { [serviceAccountToken.path]: await token(serviceAccountToken.audience) };
    return downward(downwardAPI?.items);
  }

  async function volumeFiles({ secret, projected, ...rest }: V1Volume): Promise<Files> {
    const sources = projected?.sources ?? [{ ...rest, secret: secret && { ...secret, name: secret.secretName } }];
    return Object.assign({}, ...(await Promise.all(sources.map(project))));
  }

  const env: Record<string, string> = {};
  for (const { prefix = '', secretRef, configMapRef = {} } of container.envFrom ?? []) {
    const data = await (secretRef ? read('Secret', secretRef) : read('ConfigMap', configMapRef));
    for (const [key, value] of Object.entries(data)) env[prefix + key] = value.toString();
  }
  for (const variable of container.env ?? []) {
    const value = variable.valueFrom ? await valueFrom(variable.valueFrom) : expand(variable.value ?? '', env);
    if (value !== undefined) env[variable.name] = value;
  }

  const files: Files = {};
  const mounts = container.volumeMounts ?? [];
  for (const volume of pod.spec?.volumes ?? []) {
    const content = Object.entries(await volumeFiles(volume));
    for (const { mountPath, subPath } of mounts.filter(({ name }) => name === volume.name)) {
      for (const [path, value] of content) {
        if (!subPath) files[join(mountPath, path)] = value;
        else if (`${path}/`.startsWith(`${subPath}/`)) files[join(mountPath, path.slice(subPath.length))] = value;
      }
    }
  }
  return { env, files, mountPaths: mounts.map(({ mountPath }) => mountPath) };
}

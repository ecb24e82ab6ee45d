// The calls to Argo CD's own API. They carry the user's session, so its RBAC decides what they may see and do.
import { SECOND } from '../core/duration.js';
import type { ActionName } from '../core/job-contract.js';

export interface ResourceRef {
  readonly group?: string | undefined;
  readonly version: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

export interface Application {
  readonly metadata: { readonly name: string; readonly namespace: string };
  readonly status?: { readonly resources?: readonly ResourceRef[] };
}

export interface AppProps {
  readonly application: Application;
}

export interface TreeNode extends ResourceRef {
  readonly uid: string;
  readonly parentRefs?: readonly { readonly kind: string; readonly name: string; readonly namespace: string }[];
}

const PATIENCE = 30 * SECOND;

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }

  /** Argo CD answers 400 for an object that it does not count as a part of the Application. */
  get isMissing(): boolean {
    return this.status === 404 || (this.status === 400 && this.message.includes('not found'));
  }
}

let clockLead = 0;

/** By Argo CD's clock, since a laptop's may be far off. */
export function serverNow(): number {
  return Date.now() + clockLead;
}

async function call<T>({ metadata }: Application, path: string, fields: object, method = 'GET'): Promise<T> {
  const all = { appNamespace: metadata.namespace, ...fields };
  const query = method === 'GET' ? `?${new URLSearchParams(all)}` : '';
  // Relative, so that it follows the page's base where Argo CD is served under a path.
  const response = await fetch(`api/v1/applications/${encodeURIComponent(metadata.name)}/${path}${query}`, {
    method,
    cache: 'no-store',
    signal: AbortSignal.timeout(PATIENCE),
    ...(method !== 'GET' && { headers: { 'content-type': 'application/json' }, body: JSON.stringify(all) }),
  });
  const lead = Date.parse(response.headers.get('date') ?? '') - Date.now();
  // The header counts whole seconds.
  clockLead = Math.abs(lead) > 5 * SECOND ? lead : 0;
  if (response.ok) return response.json() as Promise<T>;
  const { message } = (await response.json().catch(() => ({}))) as { message?: string };
  throw new ApiError(response.status, message ?? `Argo CD answered ${response.status}.`);
}

function fieldsOf({ group = '', version, kind, namespace, name }: ResourceRef) {
  return { group, version, kind, namespace, resourceName: name };
}

/** Undefined if the Application has no such object. */
export async function getResource<T>(application: Application, ref: ResourceRef): Promise<T | undefined> {
  try {
    return JSON.parse((await call<{ manifest: string }>(application, 'resource', fieldsOf(ref))).manifest) as T;
  } catch (error) {
    if (error instanceof ApiError && error.isMissing) return undefined;
    throw error;
  }
}

export async function getTree(application: Application): Promise<readonly TreeNode[]> {
  return (await call<{ nodes?: TreeNode[] }>(application, 'resource-tree', {})).nodes ?? [];
}

export async function postAction(
  application: Application,
  ref: ResourceRef,
  action: ActionName,
  parameters: Readonly<Record<string, string>>,
): Promise<void> {
  const resourceActionParameters = Object.entries(parameters).map(([name, value]) => ({ name, value }));
  await call(application, 'resource/actions/v2', { ...fieldsOf(ref), action, resourceActionParameters }, 'POST');
}

// The state behind the Cloud stand-in. Methods that start with a capital are its RPCs.
import { randomUUID } from 'node:crypto';
import { status } from '@grpc/grpc-js';

const ACCOUNT = 'a1b2c';

/** What Temporal does not document. Tests try each both ways. */
const DEFAULTS = {
  /** How GetNamespace answers for one that does not exist. `tombstone`: a deleted one stays, as DELETED. */
  missing: status.NOT_FOUND as status | 'tombstone',
  /** For how many reads a namespace that was just created counts as missing. */
  newFor: 0,
  /** For how many reads a finished change does not show. */
  lagFor: 0,
  /** Whether the list leaves out what the key may not read. */
  listHides: false,
  /** Whether the list's name filter matches any part of a name. */
  looseFilter: false,
  /** Whether the key may write tags. */
  admin: true,
  /** Whether a namespace still names its last operation once that has ended. */
  keepsOperationId: false,
  /** Whether an operation is forgotten as soon as it ends. */
  forgetsOperations: false,
  /** Whether an operation ID that comes again is answered as before, or refused. */
  replays: true,
  unknownOperation: status.NOT_FOUND,
  staleVersion: status.FAILED_PRECONDITION,
  notActive: status.FAILED_PRECONDITION,
  badKey: status.UNAUTHENTICATED,
  /** The poll gap that operations ask for, in milliseconds. */
  checkDuration: 100,
};
export type Behaviour = typeof DEFAULTS;

export function refusal(code: status, message: string) {
  return Object.assign(new Error(message), { code });
}

const targetOf = ({ spec }) => spec.targetSpec?.workerTargetSpec?.namespaceId;

export class CloudAccount {
  readonly behaviour: Behaviour;
  /** Names that the key may not read, and names that a Nexus endpoint targets. */
  readonly unreadable = new Set<string>();
  readonly nexusTargets = new Set<string>();
  /** While set, operations stay in progress. Else each ends on the third read after it began. */
  paused = false;
  /** How the next operation ends, if not fulfilled. */
  nextEnding?: { state: 'FAILED' | 'CANCELLED' | 'REJECTED'; reason: string };
  /** The true state of the Nexus endpoints, by ID. */
  readonly endpoints = new Map();
  private readonly namespaces = new Map();
  private readonly operations = new Map();
  private readonly stale = new Map();
  private readonly deleted = new Map();
  private clock = Date.parse('2026-01-01T00:00:00Z') / 1000;

  constructor(behaviour: Partial<Behaviour>) {
    this.behaviour = { ...DEFAULTS, ...behaviour };
  }

  /** The true state, whatever reads say. */
  get(name: string) {
    return this.namespaces.get(`${name}.${ACCOUNT}`);
  }

  /** Makes or replaces a namespace, as someone else would. */
  add(name: string, { spec = {}, tags = {}, state = 'ACTIVE' } = {}) {
    const namespace = {
      namespace: `${name}.${ACCOUNT}`,
      spec: { name, replicas: [{ region: 'aws-eu-west-1' }], retentionDays: 7, ...spec },
      tags,
      createdTime: this.tick(),
    };
    this.namespaces.set(namespace.namespace, namespace);
    return this.change(namespace, state);
  }

  change(namespace, state: string, fields = {}) {
    return Object.assign(namespace, fields, { state: `RESOURCE_STATE_${state}`, resourceVersion: randomUUID() });
  }

  GetAccount() {
    return { account: { id: ACCOUNT } };
  }

  /** One to a page. */
  GetNamespaces({ name = '', pageToken = '0' }) {
    const { looseFilter, listHides } = this.behaviour;
    const all = [...this.namespaces.values()]
      .filter(({ spec }) => (looseFilter || !name ? spec.name.includes(name) : spec.name === name))
      .filter(({ spec }) => !(listHides && this.unreadable.has(spec.name)))
      .sort((a, b) => a.namespace.localeCompare(b.namespace));
    const at = Number(pageToken);
    return { namespaces: all.slice(at, at + 1), nextPageToken: at < all.length ? `${at + 1}` : '' };
  }

  GetNamespace({ namespace: id }) {
    this.advance();
    const namespace = this.shown(id, this.namespaces.get(id));
    if (!namespace && this.behaviour.missing === 'tombstone' && this.deleted.has(id)) {
      return { namespace: this.deleted.get(id) };
    }
    return { namespace: this.readable(namespace) };
  }

  GetAsyncOperation({ asyncOperationId }) {
    this.advance();
    const operation = this.operations.get(asyncOperationId);
    if (!operation) throw refusal(this.behaviour.unknownOperation, 'no such operation');
    return { asyncOperation: operation };
  }

  CreateNamespace({ spec, tags = {}, asyncOperationId }) {
    return this.once(asyncOperationId, () => {
      if (Object.keys(tags).length > 0) this.needAdmin();
      if (this.get(spec.name)) throw refusal(status.ALREADY_EXISTS, 'namespace already exists');
      const namespace = this.add(spec.name, { spec, tags });
      return this.begin(asyncOperationId, namespace, 'ACTIVATING', 'ACTIVATION_FAILED', () => {
        this.change(namespace, 'ACTIVE');
        this.stale.set(namespace.namespace, { reads: this.behaviour.newFor });
      });
    });
  }

  UpdateNamespace({ namespace: id, spec, resourceVersion, asyncOperationId }) {
    return this.once(asyncOperationId, () => {
      const namespace = this.writable(id, resourceVersion ?? '');
      return this.begin(asyncOperationId, namespace, 'UPDATING', 'UPDATE_FAILED', () =>
        this.change(namespace, 'ACTIVE', { spec }),
      );
    });
  }

  UpdateNamespaceTags({ namespace: id, tagsToUpsert = {}, tagsToRemove = [] as string[], asyncOperationId }) {
    return this.once(asyncOperationId, () => {
      this.needAdmin();
      const namespace = this.writable(id);
      const tags = Object.entries({ ...namespace.tags, ...tagsToUpsert }).filter(
        ([key]) => !tagsToRemove.includes(key),
      );
      if (tags.length > 10 || !tags.flat().every((text) => /^[a-z0-9._@-]{1,63}$/.test(`${text}`))) {
        throw refusal(status.INVALID_ARGUMENT, 'invalid tags');
      }
      return this.begin(asyncOperationId, namespace, 'UPDATING', 'UPDATE_FAILED', () =>
        this.change(namespace, 'ACTIVE', { tags: Object.fromEntries(tags) }),
      );
    });
  }

  DeleteNamespace({ namespace: id, resourceVersion, asyncOperationId }) {
    return this.once(asyncOperationId, () => {
      const namespace = this.writable(id, resourceVersion ?? '');
      if (namespace.spec.lifecycle?.enableDeleteProtection) {
        throw refusal(status.FAILED_PRECONDITION, 'delete protection is enabled');
      }
      const isTarget = [...this.endpoints.values()].some((endpoint) => targetOf(endpoint) === id);
      if (isTarget || this.nexusTargets.has(namespace.spec.name)) {
        throw refusal(status.FAILED_PRECONDITION, 'a Nexus endpoint targets this namespace');
      }
      return this.begin(asyncOperationId, namespace, 'DELETING', 'DELETE_FAILED', () => {
        this.namespaces.delete(id);
        this.deleted.set(id, this.change(namespace, 'DELETED'));
      });
    });
  }

  /** One to a page. */
  GetNexusEndpoints({ name = '', targetNamespaceId = '', pageToken = '' }) {
    if (!pageToken) this.advance();
    const all = [...this.endpoints.values()]
      .filter(({ spec }) => !name || (this.behaviour.looseFilter ? spec.name.includes(name) : spec.name === name))
      .filter((endpoint) => !targetNamespaceId || targetOf(endpoint) === targetNamespaceId);
    const at = Number(pageToken);
    const endpoints = all.slice(at, at + 1).flatMap((endpoint) => this.shown(endpoint.id, endpoint) ?? []);
    return { endpoints, nextPageToken: at < all.length ? `${at + 1}` : '' };
  }

  GetNexusEndpoint({ endpointId }) {
    this.advance();
    return { endpoint: this.endpoint(endpointId) };
  }

  CreateNexusEndpoint({ spec, asyncOperationId }) {
    return this.once(asyncOperationId, () => {
      if ([...this.endpoints.values()].some((other) => other.spec.name === spec.name)) {
        throw refusal(status.ALREADY_EXISTS, 'endpoint already exists');
      }
      this.readable(this.namespaces.get(targetOf({ spec })));
      const endpoint = { id: randomUUID(), spec, createdTime: this.tick() };
      this.endpoints.set(endpoint.id, endpoint);
      return this.begin(asyncOperationId, endpoint, 'ACTIVATING', 'ACTIVATION_FAILED', () => {
        this.change(endpoint, 'ACTIVE');
        this.stale.set(endpoint.id, { reads: this.behaviour.newFor });
      });
    });
  }

  UpdateNexusEndpoint({ endpointId, spec, resourceVersion, asyncOperationId }) {
    return this.once(asyncOperationId, () => {
      const endpoint = this.unchanged('endpoint', this.endpoint(endpointId), resourceVersion ?? '');
      this.readable(this.namespaces.get(targetOf({ spec })));
      return this.begin(asyncOperationId, endpoint, 'UPDATING', 'UPDATE_FAILED', () =>
        this.change(endpoint, 'ACTIVE', { spec }),
      );
    });
  }

  DeleteNexusEndpoint({ endpointId, resourceVersion, asyncOperationId }) {
    return this.once(asyncOperationId, () => {
      const endpoint = this.unchanged('endpoint', this.endpoint(endpointId), resourceVersion ?? '');
      return this.begin(asyncOperationId, endpoint, 'DELETING', 'DELETE_FAILED', () =>
        this.endpoints.delete(endpointId),
      );
    });
  }

  private endpoint(id: string) {
    if (!this.endpoints.has(id)) throw refusal(status.NOT_FOUND, 'endpoint not found');
    return this.endpoints.get(id);
  }

  /** What a read gives, which may lag behind the true state. */
  private shown(id: string, resource) {
    const stale = this.stale.get(id);
    return stale && stale.reads-- > 0 ? stale.before : resource;
  }

  private tick() {
    this.clock += 2;
    return { seconds: this.clock, nanos: 123_456_789 };
  }

  private needAdmin() {
    if (!this.behaviour.admin) throw refusal(status.PERMISSION_DENIED, 'tags need a Global Admin');
  }

  private readable(namespace) {
    const { missing } = this.behaviour;
    if (!namespace && missing !== status.PERMISSION_DENIED) throw refusal(status.NOT_FOUND, 'namespace not found');
    if (!namespace || this.unreadable.has(namespace.spec.name)) throw refusal(status.PERMISSION_DENIED, 'unauthorized');
    return namespace;
  }

  private writable(id: string, version?: string) {
    return this.unchanged('namespace', this.readable(this.namespaces.get(id)), version);
  }

  private unchanged(noun: string, resource, version?: string) {
    if (version !== undefined && version !== resource.resourceVersion) {
      throw refusal(this.behaviour.staleVersion, 'resource version mismatch');
    }
    if (resource.state !== 'RESOURCE_STATE_ACTIVE') {
      throw refusal(this.behaviour.notActive, `${noun} is in state ${resource.state}`);
    }
    return resource;
  }

  private once(id: string, start: () => object) {
    if (!this.operations.has(id)) return { asyncOperation: start() };
    if (!this.behaviour.replays) throw refusal(status.ALREADY_EXISTS, 'operation ID already used');
    return { asyncOperation: this.operations.get(id) };
  }

  private begin(given: string | undefined, resource, during: string, failed: string, finish: () => void) {
    const id = given ?? randomUUID();
    const { checkDuration, lagFor, keepsOperationId, forgetsOperations } = this.behaviour;
    const before = structuredClone(resource);
    const ending = this.nextEnding;
    this.nextEnding = undefined;
    this.change(resource, during, { asyncOperationId: id });
    const operation = {
      id,
      state: 'STATE_PENDING',
      reads: 0,
      checkDuration: { seconds: Math.floor(checkDuration / 1000), nanos: (checkDuration % 1000) * 1e6 },
      startedTime: this.tick(),
      end: () => {
        const state = `STATE_${ending?.state ?? 'FULFILLED'}`;
        Object.assign(operation, { state, failureReason: ending?.reason, finishedTime: this.tick() });
        if (!keepsOperationId) resource.asyncOperationId = '';
        if (forgetsOperations) this.operations.delete(id);
        this.stale.set(resource.namespace ?? resource.id, { reads: lagFor, before });
        if (ending) this.change(resource, ending.state === 'FAILED' ? failed : 'ACTIVE');
        else finish();
      },
    };
    this.operations.set(id, operation);
    return operation;
  }

  private advance() {
    for (const operation of this.operations.values()) {
      if (operation.finishedTime) continue;
      if (++operation.reads > 1) operation.state = 'STATE_IN_PROGRESS';
      if (operation.reads > 2 && !this.paused) operation.end();
    }
  }
}

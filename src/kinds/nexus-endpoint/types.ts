import * as z from 'zod';
import type { Destructive } from '../../core/action.js';
import type { ContextOf } from '../../core/context.js';
import type { EffectOf } from '../../core/effect.js';
import type { ReadOf, ReadType } from '../../core/facts.js';
import type { IntentOf } from '../../core/intent.js';
import type { ItemOf } from '../../core/item.js';
import type { KindTypes } from '../../core/kind-types.js';
import type { Strings } from '../../core/labels.js';
import type { Home, Namespaces } from '../../core/neighbours.js';
import type { OperationResult } from '../../core/operation.js';
import type { Parsed } from '../../core/schema-fields.js';
import { senderEntrySchema, senderSpecSchema } from '../owned/sender.js';
import type { OwnedLive } from '../owned/types.js';
import type { NEXUS_ENDPOINT_REASONS } from './reasons.js';
import type { EndpointSummary } from './summary.js';

export interface EndpointTypes extends KindTypes {
  readonly name: 'nexusEndpoints';
  readonly type: 'nexus-endpoint';
  readonly spec: NexusEndpoint;
  readonly entry: EndpointEntry;
  readonly summary: EndpointSummary;
  readonly intent: EndpointFields & Namespaces;
  readonly reads: EndpointReads;
  readonly action: EndpointAction;
  readonly reason: keyof typeof NEXUS_ENDPOINT_REASONS;
  readonly owned: NexusEndpoint;
  readonly live: LiveEndpoint;
}

export interface EndpointFields {
  readonly nexusEndpoints?: readonly NexusEndpoint[] | undefined;
  readonly nexusEndpointDeletion?: { readonly maxDeletes: number } | undefined;
}

export type Intent = IntentOf<EndpointTypes>;
export type Context = ContextOf<EndpointTypes>;
export type Item = ItemOf<EndpointTypes>;
export type Effect = EffectOf<EndpointTypes>;
export type Read<K extends ReadType<EndpointTypes> = ReadType<EndpointTypes>> = ReadOf<EndpointTypes, K>;

export const MAX_DELETES = 1;

/** `temporalNamespace` is its target. `description` and `allowedCallers` are left as the server has them when unset. */
export const storedEndpointSchema = senderSpecSchema.extend({
  taskQueue: z.string(),
  description: z.string().optional(),
  allowedCallers: z.array(z.string()).optional(),
  /** In Cloud. Only a create uses it. */
  project: z.string().optional(),
  /** It is managed through the Cloud Ops API, and not through `connection`. */
  cloud: z.literal(true).optional(),
});

export type NexusEndpoint = Parsed<typeof storedEndpointSchema>;

export const endpointEntrySchema = senderEntrySchema.extend({
  cloud: z.literal(true).optional(),
  /** Whether its last manifest stated each of these, so that a revert would put it back. */
  statesDescription: z.literal(true).optional(),
  statesCallers: z.literal(true).optional(),
});

export type EndpointEntry = z.infer<typeof endpointEntrySchema>;

export interface LiveEndpoint extends OwnedLive {
  readonly name: string;
  readonly version: string;
  /** Unset if it forwards to a URL. */
  readonly target?: { readonly namespace: string; readonly taskQueue: string } | undefined;
  /** Without our marks. Unset if it is not plain text, and so cannot hold them. */
  readonly description?: string | undefined;
  readonly allowedCallers: readonly string[];
  /** Set while Cloud is changing it, or if Cloud cannot make it work. */
  readonly trouble?: 'changing' | 'broken' | undefined;
}

/** With no `connection`, it is in Temporal Cloud. `namespace` chooses the credentials. */
type Site = Home;

export interface EndpointReads {
  'nexus-endpoint': { ask: Site & { readonly name: string }; gives: LiveEndpoint };
  /** Those that target the namespace. */
  'nexus-endpoints-to': { ask: Site; gives: readonly LiveEndpoint[] };
  'nexus-endpoint-operation': {
    ask: { readonly namespace: string; readonly operationId: string };
    gives: OperationResult;
  };
}

/** What a write sets. A field that is unset is sent back as it came. */
export interface EndpointChange {
  readonly target?: LiveEndpoint['target'];
  /** It is written together with the action's `marks`. */
  readonly description?: string | undefined;
  readonly allowedCallers?: readonly string[] | undefined;
}

export type EndpointAction = Site & { readonly name: string; readonly operationId?: string } & (
    | {
        readonly type: 'create-nexus-endpoint';
        readonly project?: string | undefined;
        readonly change: EndpointChange;
        readonly marks: Strings;
      }
    | {
        readonly type: 'update-nexus-endpoint';
        readonly id: string;
        readonly resourceVersion: string;
        readonly change: EndpointChange;
        readonly marks: Strings;
      }
    | ({ readonly type: 'delete-nexus-endpoint'; readonly id: string; readonly resourceVersion: string } & Destructive)
  );

import * as z from 'zod';
import { MINUTE } from './duration.js';
import type { KindTypes } from './kind-types.js';
import type { Parsed } from './schema-fields.js';

/** What Git asks for, with every default filled in. Durations are milliseconds. It holds no secret. */
export type IntentOf<T extends KindTypes> = CommonIntent & T['intent'];

/** An older intent, or a mark that names no installation, does not say how often its Jobs sweep, so this stands in. */
export const USUAL_SWEEP = 5 * MINUTE;

const text = z.string();
const keyRef = z.object({ name: text, key: text });

const oauth2Schema = z.object({
  tokenUrl: text,
  clientId: text,
  clientSecretRef: keyRef,
  scopes: z.array(text).optional(),
  audience: text.optional(),
});

const connectionSchema = z.object({
  /** Unique in the intent. */
  name: text,
  /** Lower case. It is the "server" of ledger keys. */
  hostPort: text,
  /** Present, even if empty, to ask for TLS. Any credential implies TLS too. */
  tls: z.object({ serverName: text.optional(), caSecretRef: keyRef.optional() }).optional(),
  /** A Secret with `tls.crt`, `tls.key` and, if needed, `ca.crt`. */
  mutualTLSSecretRef: z.object({ name: text }).optional(),
  apiKeySecretRef: keyRef.optional(),
  oauth2: oauth2Schema.optional(),
  serviceAccountToken: z.object({ audience: text }).optional(),
  /** The Kubernetes resource that declares it, if one does. While that is in Git it is never deleted. */
  resource: z.object({ apiVersion: text, kind: text, name: text }).optional(),
});

export const EVENTS = ['rejected', 'degraded', 'waiting', 'promoted', 'rolled-back', 'recovered', 'deleted'] as const;
export const NOTIFICATION_FORMATS = ['json', 'slack'] as const;

const receiverSchema = z.object({
  urlSecretRef: keyRef,
  format: z.enum(NOTIFICATION_FORMATS),
  events: z.array(z.enum(EVENTS)),
});

/** The fields that belong to no kind, as they are stored. */
export const commonIntentSchema = z.object({
  name: text,
  /** The Kubernetes namespace of the Jobs, and of every object that they touch. */
  namespace: text,
  identity: text,
  dryRun: z.boolean(),
  hookTimeout: z.number().min(0),
  /** The longest time between two sweeps. */
  sweepInterval: z.number().min(0).default(USUAL_SWEEP),
  teardown: z.boolean(),
  /** Every connection in the package, used or not: a removal needs the one that its row had. */
  connections: z.array(connectionSchema),
  cloud: z.object({ hostPort: text, apiKeySecretRef: keyRef }).optional(),
  pushgateway: text.optional(),
  notifications: z.array(receiverSchema).optional(),
});

export type CommonIntent = Parsed<typeof commonIntentSchema>;
export type Connection = Parsed<typeof connectionSchema>;
export type CloudConnection = NonNullable<CommonIntent['cloud']>;
export type OAuth2 = Parsed<typeof oauth2Schema>;
export type Receiver = Parsed<typeof receiverSchema>;
export type KeyRef = Parsed<typeof keyRef>;

/** The fields of a connection that each give a bearer token. It has at most one. */
export const TOKEN_FIELDS = ['apiKeySecretRef', 'oauth2', 'serviceAccountToken'] as const;

export function usesTls(connection: Omit<Connection, 'name'>): boolean {
  return (['tls', 'mutualTLSSecretRef', ...TOKEN_FIELDS] as const).some((field) => connection[field] !== undefined);
}

export interface InputRef extends KeyRef {
  readonly kind: 'ConfigMap' | 'Secret';
}

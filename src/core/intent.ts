import type { KindRef } from './kind-ref.js';
import type { KindTypes } from './kind-types.js';

/** What Git asks for, with every default filled in. Durations are milliseconds. It holds no secret. */
export type IntentOf<T extends KindTypes> = CommonIntent & T['intent'];

/** The fields that belong to no kind. */
export interface CommonIntent {
  readonly name: string;
  /** The Kubernetes namespace of the Jobs, and of every object that they touch. */
  readonly namespace: string;
  readonly identity: string;
  readonly dryRun: boolean;
  readonly hookTimeout: number;
  /** The longest time between two sweeps. */
  readonly sweepInterval: number;
  readonly teardown: boolean;
  /** Every connection in the package, used or not: a removal needs the one that its row had. */
  readonly connections: readonly Connection[];
  readonly cloud?: CloudConnection | undefined;
  readonly pushgateway?: string | undefined;
}

export interface KeyRef {
  readonly name: string;
  readonly key: string;
}

export interface Connection {
  /** Unique in the intent. */
  readonly name: string;
  /** Lower case. It is the "server" of ledger keys. */
  readonly hostPort: string;
  /** Present, even if empty, to ask for TLS. Either credential implies TLS too. */
  readonly tls?: { readonly serverName?: string | undefined; readonly caSecretRef?: KeyRef | undefined } | undefined;
  /** A Secret with `tls.crt`, `tls.key` and, if needed, `ca.crt`. */
  readonly mutualTLSSecretRef?: { readonly name: string } | undefined;
  readonly apiKeySecretRef?: KeyRef | undefined;
  /** The Kubernetes resource that declares it, if one does. While that is in Git it is never deleted. */
  readonly resource?: KindRef | undefined;
}

export function usesTls({ tls, mutualTLSSecretRef, apiKeySecretRef }: Omit<Connection, 'name'>): boolean {
  return (tls ?? mutualTLSSecretRef ?? apiKeySecretRef) !== undefined;
}

export interface CloudConnection {
  readonly hostPort: string;
  readonly apiKeySecretRef: KeyRef;
}

export interface InputRef extends KeyRef {
  readonly kind: 'ConfigMap' | 'Secret';
}

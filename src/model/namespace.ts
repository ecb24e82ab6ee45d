import type { Scope } from './facts.js';

export interface NamespaceIntent {
  readonly name: string;
  /** For a self-hosted namespace, where it lives. For a Cloud one, where its workflows are counted. */
  readonly connection?: string | undefined;
}

export interface NamespaceSummary {
  readonly name: string;
}

export interface NamespaceReads {
  namespace: { ask: Scope; gives: unknown };
}

export type NamespaceAction = { readonly type: 'create-namespace' } & Scope;

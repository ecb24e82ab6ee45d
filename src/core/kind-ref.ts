/** A Kubernetes object in the Jobs' namespace. */
export interface KindRef {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
}

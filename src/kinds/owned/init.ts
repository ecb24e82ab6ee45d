/** Something on a server, as `init --from-server` would declare it. `Fields` are its kind's in the intent. */
export interface Declarable<Fields = unknown> {
  /** Of its manifest. */
  readonly kind: string;
  readonly noun: string;
  /** The field of the spec that holds its name in Temporal. */
  readonly nameField: string;
  readonly name: string;
  readonly namespace: string;
  readonly owner?: string | undefined;
  readonly spec?: object;
  /** Why it cannot be declared, as a clause that follows "because". */
  readonly refusal?: string | undefined;
  /** The same, judged by what a render makes of its manifest. */
  whyNotAsRendered?(intent: Fields): string | undefined;
}

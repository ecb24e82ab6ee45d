type Shape = { readonly ask: object; readonly gives: unknown };

/** One feature's part of the worker's backend. A read throws what the server answered, and so does a write. */
export interface BackendPart<
  Reads extends Record<keyof Reads, Shape>,
  Action extends { readonly type: string } = never,
> {
  readonly reads: {
    readonly [T in keyof Reads]: (read: { readonly type: T } & Reads[T]['ask']) => Promise<Reads[T]['gives']>;
  };
  readonly writes: { readonly [A in Action as A['type']]: (action: A) => Promise<unknown> };
}

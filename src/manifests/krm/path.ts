/** Keys and list indexes, from the top of a resource. */
export type Path = readonly (string | number)[];

export type Mapping = Readonly<Record<string, unknown>>;

export function isMapping(value: unknown): value is Mapping {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function valueAt(value: unknown, path: Path): unknown {
  let found = value;
  for (const step of path) {
    if (typeof found !== 'object' || found === null || !Object.hasOwn(found, step)) return undefined;
    found = (found as Mapping)[step];
  }
  return found;
}

/** Calls `visit` on every string in a value, with the keys that lead to it and the mapping or list that holds it. */
export function eachString(
  value: unknown,
  visit: (text: string, path: Path, parent: Mapping) => void,
  path: Path = [],
): void {
  if (typeof value !== 'object' || value === null) return;
  for (const [key, field] of Object.entries(value)) {
    const inner = [...path, Array.isArray(value) ? Number(key) : key];
    if (typeof field === 'string') visit(field, inner, value as Mapping);
    else eachString(field, visit, inner);
  }
}

/** Sets a field whose parent exists, in a value that the caller owns. */
export function setAt(value: unknown, path: Path, field: unknown): void {
  type Node = Record<string | number, unknown>;
  const parent = path.slice(0, -1).reduce((node, step) => node[step] as Node, value as Node);
  parent[path.at(-1) ?? ''] = field;
}

/** Such as `spec.containers[0].image` or `metadata.annotations["example.com/a"]`. */
export function formatPath(path: Path): string {
  return path
    .map((step, index) => {
      if (typeof step === 'number' || !/^[\w-]+$/.test(step)) return `[${JSON.stringify(step)}]`;
      return index === 0 ? step : `.${step}`;
    })
    .join('');
}

/** Without undefined fields. Unlike `structuredClone`, it parts what YAML aliases share, so one place can change alone. */
export function deepCopy(value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => deepCopy(item ?? null));
  if (!isMapping(value)) return value;
  const entries = Object.entries(value).filter(([, field]) => field !== undefined);
  return Object.fromEntries(entries.map(([key, field]) => [key, deepCopy(field)]));
}

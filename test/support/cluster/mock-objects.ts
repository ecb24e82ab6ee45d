export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; labels?: Record<string, string>; [field: string]: unknown };
  [field: string]: unknown;
}

/** One term of a label selector. With no `values` it asks only whether the label is there. */
export interface Requirement {
  key: string;
  values?: string[];
  negated: boolean;
}

export function parseSelector(selector: string): Requirement[] {
  const terms = selector.match(/(?:[^,(]|\([^)]*\))+/g) ?? [];
  return terms.map((term) => {
    const parts = /^(!?)([\w./-]+)(?:\s*(==?|!=|\sin\b|\snotin\b)\s*\(?([^)]*)\)?)?$/.exec(term.trim());
    if (!parts) throw new Error(`The selector term "${term}" cannot be read.`);
    const [, not, key, operator, values] = parts;
    const negated = not === '!' || ['!=', 'notin'].includes(operator?.trim());
    return { key, values: values?.split(',').map((value) => value.trim()), negated };
  });
}

function meets({ metadata: { labels = {} } }: KubeObject, { key, values, negated }: Requirement): boolean {
  return (values ? values.includes(labels[key]) : key in labels) !== negated;
}

const labelsOf = (object?: KubeObject) => Object.entries(object?.metadata.labels ?? {}).map((pair) => pair.join('='));

/** The objects of one kind, indexed by label so that a narrow list costs no more than what it finds. */
export class Collection {
  readonly byName = new Map<string, KubeObject>();
  private readonly byLabel = new Map<string, Set<KubeObject>>();

  set(object: KubeObject): void {
    this.delete(object.metadata.name);
    this.byName.set(object.metadata.name, object);
    for (const label of labelsOf(object)) this.byLabel.set(label, (this.byLabel.get(label) ?? new Set()).add(object));
  }

  delete(name: string): void {
    const object = this.byName.get(name);
    for (const label of labelsOf(object)) this.byLabel.get(label)?.delete(object);
    this.byName.delete(name);
  }

  select(requirements: readonly Requirement[], name?: string): KubeObject[] {
    const candidates = name === undefined ? this.fewestCandidates(requirements) : [this.byName.get(name) ?? []].flat();
    return candidates.filter((object) => requirements.every((requirement) => meets(object, requirement)));
  }

  private fewestCandidates(requirements: readonly Requirement[]): KubeObject[] {
    const size = (sets: Set<KubeObject>[]) => sets.reduce((sum, set) => sum + set.size, 0);
    const [smallest] = requirements
      .filter(({ values, negated }) => values && !negated)
      .map(({ key, values }) => [...new Set(values)].flatMap((value) => this.byLabel.get(`${key}=${value}`) ?? []))
      .sort((a, b) => size(a) - size(b));
    return smallest ? smallest.flatMap((set) => [...set]) : [...this.byName.values()];
  }
}

import type { DeclaredNamespace } from '../../../core/neighbours.js';
import type { Problem } from '../../../core/problem.js';
import { problemAt, type Resource } from '../../../manifests/krm/index.js';
import type { Settings } from '../types.js';

const isText = (value: unknown) => typeof value === 'string';
const TEXT = [isText, 'Put it in quotes.'] as const;

/** What the server takes for each type of search attribute, alone or in a list. */
const TYPES: Readonly<Record<string, readonly [fits: (value: unknown) => boolean, mend: string]>> = {
  Text: TEXT,
  Keyword: TEXT,
  KeywordList: [isText, 'Write a list of texts, each in quotes.'],
  Int: [Number.isInteger, 'Write a whole number, without quotes.'],
  Double: [(value) => typeof value === 'number', 'Write a number, without quotes.'],
  Bool: [(value) => typeof value === 'boolean', 'Write true or false, without quotes.'],
  Datetime: [
    (value) => isText(value) && /^\d{4}-\d\d-\d\dT\d\d?:\d\d:\d\d([.,]\d+)?(Z|[+-]\d\d:\d\d)$/.test(value),
    'Write it like "2030-01-31T09:30:00Z".',
  ],
};

/** Finds a value that the server would refuse for the type that the package gives its search attribute. */
export function checkAttributes(
  resource: Resource,
  { workflow }: Pick<Settings, 'workflow'>,
  namespace: DeclaredNamespace | undefined,
): Problem[] {
  return Object.entries(workflow.searchAttributes ?? {}).flatMap(([name, value]) => {
    const type = namespace?.spec?.searchAttributes?.[name];
    const [fits, mend] = TYPES[type ?? ''] ?? [];
    if (!fits || value === null || [value].flat().every(fits)) return [];
    const message = `does not fit the type ${type}, which its namespace gives it.`;
    return problemAt(resource, ['spec', 'workflow', 'searchAttributes', name], message, mend);
  });
}

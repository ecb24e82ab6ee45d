import { toJson } from '../../core/printable.js';
import { isMapping, type Mapping, type Resource } from '../../manifests/krm/index.js';

/** Tools keep a copy of the whole object, values and all, in these. */
const COPIES = ['kubectl.kubernetes.io/last-applied-configuration', 'kapp.k14s.io/original'];
const URL_LOGIN = /(?<=:\/\/)[^\s/"@]+(?=@)/g;
/** A shorter value, such as `true` or `5432`, would be found everywhere. */
const SHORTEST_SOUGHT = 8;

/**
 * Gives a function that copies a value with every Secret's values replaced, there and wherever else they were pasted.
 * Each distinct value has a number, so that a change shows and nothing more: a hash could be guessed back.
 */
export function concealer(resources: readonly Resource[]): (value: unknown) => unknown {
  const numbers = new Map<string, number>();
  const hide = (value: unknown) => {
    const text = textOf(value);
    if (!numbers.has(text)) numbers.set(text, numbers.size + 1);
    return `(secret ${numbers.get(text)})`;
  };

  const found = resources.filter(({ text }) => text.includes('Secret')).flatMap(({ value }) => valuesIn(value, false));
  const sought = [...new Set(found)]
    .filter(({ length }) => length >= SHORTEST_SOUGHT)
    .sort((a, b) => b.length - a.length);
  const scrub = (text: string) =>
    sought
      .reduce((rest, value) => (rest.includes(value) ? rest.replaceAll(value, hide) : rest), text)
      .replace(URL_LOGIN, hide);

  function conceal(value: unknown, listed: boolean): unknown {
    if (typeof value === 'string') return scrub(value);
    if (Array.isArray(value)) return value.map((item) => conceal(item, listed));
    if (!isMapping(value)) return value;
    return mapValues(value, (field, key) => {
      if (COPIES.includes(key)) return hide(field);
      if (!holdsValues(value, key, listed)) return conceal(field, listsSecrets(value, key));
      return isMapping(field) ? mapValues(field, hide) : field === null ? null : hide(field);
    });
  }
  return (value) => conceal(value, false);
}

/** In any case of letters: a misspelt field is refused by the cluster, but only after the diff was posted. */
function holdsValues(object: Mapping, key: string, listed: boolean): boolean {
  return (listed || /^secret$/i.test(String(object.kind))) && /^(string|binary)?data$/i.test(key);
}

/** The items of a SecretList need no kind. */
function listsSecrets(object: Mapping, key: string): boolean {
  return object.kind === 'SecretList' && key === 'items';
}

/** Every value of every Secret at any depth, as written and decoded. */
function valuesIn(value: unknown, listed: boolean): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => valuesIn(item, listed));
  if (!isMapping(value)) return [];
  return Object.entries(value).flatMap(([key, field]) => {
    if (!holdsValues(value, key, listed)) return valuesIn(field, listsSecrets(value, key));
    const written = (isMapping(field) ? Object.values(field) : [field]).map(textOf);
    const recoded = written.map((text) =>
      key === 'data' ? Buffer.from(text, 'base64').toString() : Buffer.from(text).toString('base64'),
    );
    return [...written, ...recoded].map((text) => text.trim());
  });
}

function textOf(value: unknown): string {
  return typeof value === 'string' ? value : toJson(value);
}

function mapValues(object: Mapping, change: (value: unknown, key: string) => unknown): Mapping {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}

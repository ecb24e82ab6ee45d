import { CST, Lexer } from 'yaml';
import { InputError, type Problem } from '../../core/problem.js';

/** Input within these limits fits a heap of 512 MB. Anything larger is refused before it can exhaust a repo server. */
export const LIMITS = {
  bytes: 32 * 1024 * 1024,
  resources: 50_000,
  /** Per file or stream. Changing line ends or indentation takes about a hundred bytes for each. */
  lines: 1_000_000,
  /** Keys, scalars, lists and mappings in the whole input. */
  values: 2_000_000,
  /** Per resource. The API server itself refuses 3 MiB. */
  resourceBytes: 8 * 1024 * 1024,
  /** Per resource, since the parser needs hundreds of bytes for each. A line such as `  key: value` has six. */
  resourceTokens: 500_000,
  depth: 200,
  /** Values that aliases may add to one document. */
  aliasedValues: 100_000,
} as const;

function mebibytes(bytes: number): string {
  return `${bytes / 1024 / 1024} MiB`;
}

/** The input as a whole is over a limit, so there is no point in reading further. */
export class InputTooLarge extends InputError {}

export function tooLarge(file: string | undefined, limit = mebibytes(LIMITS.bytes)): InputTooLarge {
  return new InputTooLarge({ file, message: `takes the input over ${limit}.`, mend: 'Split the package.' });
}

export function checkCount(count: number, file: string | undefined): void {
  if (count > LIMITS.resources) throw tooLarge(file, `${LIMITS.resources} resources`);
}

/** Adds up what has been read of one input, and throws once that is over a limit. */
export class Totals {
  #resources = 0;
  #values = 0;
  #length = 0;

  /** Text is counted as it will be written, which for JSON or aliases can be more than was read. */
  add({ text }: { readonly text: string }, values: number, file: string | undefined): void {
    this.#resources += 1;
    this.#values += values;
    this.#length += text.length;
    checkCount(this.#resources, file);
    if (this.#values > LIMITS.values) throw tooLarge(file, `${LIMITS.values} keys and values`);
    if (this.#length > LIMITS.bytes) throw tooLarge(file);
  }
}

/** The limit that one document is over, if any. It is found without parsing, in constant memory. */
export function limitPassedBy(text: string): string | undefined {
  if (text.length > LIMITS.resourceBytes) return mebibytes(LIMITS.resourceBytes);
  if (text.length <= LIMITS.resourceTokens) return undefined;
  let tokens = 0;
  for (const token of new Lexer().lex(text)) {
    if (token !== CST.SCALAR && ++tokens > LIMITS.resourceTokens) return `${LIMITS.resourceTokens} YAML tokens`;
  }
  return undefined;
}

export function checkSize(text: string, place: Pick<Problem, 'file' | 'line'>): void {
  const limit = limitPassedBy(text);
  if (limit === undefined) return;
  throw new InputError({
    ...place,
    message: `holds a document of over ${limit}.`,
    mend: 'Split it into several documents.',
  });
}

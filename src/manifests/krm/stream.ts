import { InputError, type Problem } from '../../core/problem.js';
import { decode } from './decode.js';
import { checkNotEmpty, isList, isManifestLike, resourcesIn } from './document.js';
import { checkCount, checkSize, InputTooLarge, limitPassedBy, Totals } from './limits.js';
import { cutList } from './list-cut.js';
import { countLines, type Place, parseTree } from './parse.js';
import type { Resource } from './resource.js';

interface StreamOptions {
  /** Named in errors and origins. */
  readonly file?: string | undefined;
  /** For a stream that was put together from files: the one that a document's text says it came from. */
  readonly fileOf?: (document: string) => string | undefined;
  /** False for another program's output, whose line numbers mean nothing to the user. */
  readonly lines?: boolean;
  /** True where the file may be something else, such as a CI workflow. It then gives no resources. */
  readonly mayBeOther?: boolean;
  /** Shared by the files of one input. */
  readonly totals?: Totals;
}

const MANIFEST_SIGN =
  /(^|[\s{,])["']?apiVersion["']?\s*:|^["']?kind["']?\s*:|temporal-gitops\.dev\/v|kind["']?\s*:\s*["']?Temporal/m;

/** The resources of a YAML or JSON stream, with Lists unwrapped. Throws every problem at once. */
export function readStream(
  input: Uint8Array | string,
  { file, fileOf, lines = true, mayBeOther = false, totals = new Totals() }: StreamOptions = {},
): Resource[] {
  const text = decode(input, file);
  if (mayBeOther && !/apiversion|kind|metadata/i.test(text)) return [];
  const documents: Document[] = [];
  for (const document of splitDocuments(text, file)) {
    for (const piece of cutIfLarge(document)) documents.push(piece);
    checkCount(documents.length, file);
  }
  const resources: Resource[] = [];
  const problems: Problem[] = [];
  let isBroken = false;
  let hasManifestLike = false;
  for (const document of documents) {
    const place: Place = { file: fileOf?.(document.text) ?? file, line: lines ? document.line : undefined };
    let parsed = false;
    try {
      checkSize(document.text, place);
      const tree = parseTree(document.text, place);
      parsed = true;
      if (tree.value === null) continue;
      // With no space after its colons, a whole manifest parses as one string.
      isBroken ||= typeof tree.value === 'string';
      hasManifestLike ||= isManifestLike(tree.value);
      for (const resource of resourcesIn(document.text, tree, place, totals))
        resources.push({ ...resource, origin: { index: resources.length, ...resource.origin } });
    } catch (error) {
      if (!(error instanceof InputError) || error instanceof InputTooLarge) throw error;
      isBroken ||= !parsed;
      if (problems.length < 100) problems.push(...error.problems);
    }
  }
  // A file that parses is judged by what it holds, and one that does not by how it looks.
  const isManifest = !mayBeOther || hasManifestLike || (isBroken && MANIFEST_SIGN.test(text));
  if (isManifest && problems.length > 0) throw new InputError(...problems.slice(0, 100));
  return resources;
}

/** The value of each document, for YAML that is not resources, such as a kustomization. */
export function readValues(input: Uint8Array | string, file: string): unknown[] {
  const totals = new Totals();
  return splitDocuments(decode(input, file), file).map(({ text, line }) => {
    checkSize(text, { file, line });
    const tree = parseTree(text, { file, line });
    totals.add({ text }, tree.values, file);
    return tree.value;
  });
}

interface Document {
  readonly text: string;
  readonly line: number;
}

/** A List may be as large as the whole input, so the size limit is on its items. */
function cutIfLarge(document: Document): Document[] {
  const cut = limitPassedBy(document.text) ? cutList(document.text) : undefined;
  if (!cut || limitPassedBy(cut.envelope)) return [document];
  try {
    if (!isList(parseTree(cut.envelope, {}).value)) return [document];
  } catch {
    return [document];
  }
  const { line } = document;
  return [{ text: cut.envelope, line }, ...cut.items.map(({ text, skip }) => ({ text, line: line + skip }))];
}

/** Comments that stand alone, such as a licence, go with the document after them. */
function splitDocuments(text: string, file: string | undefined): Document[] {
  const documents: Document[] = [];
  let [start, line, comments, commentsLine] = [0, 1, '', 1];
  function take(end: number) {
    const piece = text.slice(start, end);
    if (/^[ \t]*[^\s#%]/m.test(piece)) {
      const whole = comments + piece;
      const blank = /^\s*\n/.exec(whole)?.[0] ?? '';
      documents.push({ text: whole.slice(blank.length), line: commentsLine + countLines(blank, 0, blank.length) });
      checkCount(documents.length, file);
      comments = '';
    } else comments += piece.replace(/^%.*/gm, '');
    line += countLines(piece, 0, piece.length);
    if (comments === '') commentsLine = line;
  }
  for (const marker of text.matchAll(/(?<=^|\n)(---|\.\.\.)(?=[ \t\n])[ \t]*/g)) {
    take(marker.index);
    start = marker.index + marker[0].length;
  }
  take(text.length);
  return documents;
}

/** A multi-document stream. */
export function writeStream(resources: readonly Resource[]): string {
  checkNotEmpty(resources);
  return resources.map(({ text }) => text).join('---\n');
}

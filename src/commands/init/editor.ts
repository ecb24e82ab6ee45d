// What lets an editor check and complete the manifests that `init` writes.

import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../core/problem.js';
import { jsonSchemaOf, MANIFEST_SCHEMAS, schemaName } from '../../manifests/package/json-schema.js';
import type { Source } from '../../manifests/source/index.js';

/** A copy in the package works in every checkout, and needs no host. */
const FOLDER = '.schemas';

/** Not `.json`, which kubectl and Argo CD would read as a manifest. */
const pathOf = (kind: string) => `${FOLDER}/${schemaName(kind)}.jsonc`;

const modeline = (kind: string) => `# yaml-language-server: $schema=${pathOf(kind)}`;

/** The comment that names a document's schema. A chart's template gets none, because it is not YAML. */
export const schemaLines = (kind: string, source: Source['kind']) => (source === 'helm' ? [] : [modeline(kind)]);

/** Writes the schemas that these files name, unless they are there. Says what it did, since the package works without them. */
export function writeSchemas(directory: string, contents: readonly string[]): string[] {
  const folder = join(directory, FOLDER);
  const missing = MANIFEST_SCHEMAS.filter(
    ([kind]) => contents.some((text) => text.includes(modeline(kind))) && !existsSync(join(directory, pathOf(kind))),
  );
  if (missing.length === 0) return [];
  try {
    mkdirSync(folder, { recursive: true });
    for (const [kind, schema] of missing) {
      const text = `${JSON.stringify(jsonSchemaOf(schema, kind), null, 2)}\n`;
      writeFileSync(join(directory, pathOf(kind)), text, { flag: 'wx' });
    }
    return [`Wrote ${folder}, from which an editor checks and completes the fields.`];
  } catch (error) {
    return [`Could not write ${folder}, which only an editor needs: ${messageOf(error)}`];
  }
}

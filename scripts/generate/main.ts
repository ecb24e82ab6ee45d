// Writes the JSON Schemas and the reference pages from the schemas and reason codes in src/.
import { writeFileSync } from 'node:fs';
import { generatedFiles } from './files.js';

for (const [path, content] of Object.entries(generatedFiles())) {
  writeFileSync(new URL(`../../${path}`, import.meta.url), content);
}

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The licences of the bundled packages. */
export function notices(packages) {
  const sections = packages.map(({ folder, name, version, license }) => {
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    const texts = files.map((file) => readFileSync(join(folder, file), 'utf8').trim());
    return [`${name} ${version} (${license})`, ...texts].join('\n\n');
  });
  return `${['The files in this folder include the following packages.', ...sections].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}

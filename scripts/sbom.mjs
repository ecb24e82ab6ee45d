import { readFileSync } from 'node:fs';
import { join } from 'node:path';

function component(type, { name, version, license }) {
  const purl = `pkg:npm/${name.replace('@', '%40')}@${encodeURIComponent(version)}`;
  return { type, 'bom-ref': purl, name, version, purl, licenses: license && [{ expression: license }] };
}

/**
 * A CycloneDX software bill of materials, since scanners cannot see the packages inside a bundle.
 * It has no time and no serial number, so that one commit always builds the same bytes.
 */
export function sbom(root, packages) {
  const product = component('application', JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')));
  // npm may install one version of a package in several folders.
  const libraries = new Map(packages.map((one) => component('library', one)).map((one) => [one.purl, one]));
  const purls = [...libraries.keys()].sort();
  const bom = {
    bomFormat: 'CycloneDX',
    specVersion: '1.5',
    version: 1,
    metadata: { component: product },
    components: purls.map((purl) => libraries.get(purl)),
    dependencies: [{ ref: product.purl, dependsOn: purls }],
  };
  return `${JSON.stringify(bom, undefined, 2)}\n`;
}

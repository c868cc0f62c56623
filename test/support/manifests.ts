import { parseManifests } from '../../src/manifest/load.js';

/** Five lines, so that the next document starts on line 6 and its spec on line 10. */
export const HEAD = 'apiVersion: trueup/v1\nkind: Stack\nmetadata: { name: shop }\nspec: { vpc: vpc-12345678 }\n---\n';

export function documentOf(address, ...specLines) {
  const [kind, name] = address.split('/');
  const spec = specLines.map((line) => `  ${line}\n`).join('');
  return `apiVersion: trueup/v1\nkind: ${kind}\nmetadata: { name: ${name} }\nspec:\n${spec}`;
}

export const loadText = (text, overrides?) =>
  parseManifests([{ file: 'a.yaml', text, baseDir: 'examples' }], overrides);

import { editorSchemas } from './editor-schemas.js';
import { referencePage } from './reference.js';
import { sdkExports } from './sdk-exports.js';

/** The text of every file that is made from the model, by path. */
export const generatedFiles = (): Map<string, string> =>
  new Map([
    ['docs/reference.md', referencePage()],
    ...sdkExports(),
    ...Object.entries(editorSchemas()).map(
      ([name, schema]) => [`schemas/${name}`, `${JSON.stringify(schema, undefined, 2)}\n`] as const,
    ),
  ]);

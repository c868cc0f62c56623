/** Rewrites schemas/, docs/reference.md and src/aws/services/ from the model. */
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { generatedFiles } from './generated/files.js';

const files = generatedFiles();
rmSync('schemas', { recursive: true, force: true });
mkdirSync('schemas');
for (const [path, text] of files) writeFileSync(path, text);
console.log(`Wrote ${files.size} files.`);

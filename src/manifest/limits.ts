import { type Position, TrueupError } from '../model/problem.js';

/** Far above real use: past these, input is a mistake or an attack, and is refused before it uses much time or memory. */
export const LIMITS = {
  fileBytes: 8 * 1024 * 1024,
  files: 20_000,
  depth: 50,
  /** Values in one file once aliases and variables are expanded. A long text counts once for every 64 characters. */
  values: 500_000,
  documentValues: 50_000,
  resources: 20_000,
  /** Security group rules in a stack, one for each port and peer. */
  rules: 100_000,
  /** A run stops looking after this many problems. */
  problems: 200,
};

interface Document {
  source: { file: string };
  value: unknown;
  locate(): Position;
}

export function checkCount(documents: Document[]): void {
  const excess = documents[LIMITS.resources];
  if (!excess) return;
  const cause = `There are more than ${LIMITS.resources} documents.`;
  throw new TrueupError({ position: excess.locate(), cause, fix: 'Split the stack.' });
}

/**
 * Aliases and values share one object, so a few lines can stand for gigabytes, or for a cycle. This measures one
 * document after another. `expansion` opens the error, as in "With its aliases expanded".
 */
export function sizeChecker(expansion: string, fix: string): (document: Document) => void {
  const counts = new Map<string, number>();
  const refuse = (excess: string, position: Position) => {
    throw new TrueupError({ position, cause: `${expansion}, ${excess}.`, fix });
  };
  return (document) => {
    const { file } = document.source;
    let inFile = counts.get(file) ?? 0;
    let inDocument = 0;
    const visit = (value: unknown, depth: number): void => {
      inFile += typeof value === 'string' ? 1 + (value.length >> 6) : 1;
      if (inFile > LIMITS.values) refuse(`this file holds more than ${LIMITS.values} values`, { file });
      if (++inDocument > LIMITS.documentValues) {
        refuse(`this document holds more than ${LIMITS.documentValues} values`, document.locate());
      }
      if (depth > LIMITS.depth) refuse(`this document nests deeper than ${LIMITS.depth}`, document.locate());
      if (typeof value !== 'object' || value === null) return;
      for (const [key, item] of Object.entries(value)) {
        inFile += key.length >> 6;
        visit(item, depth + 1);
      }
    };
    visit(document.value, 1);
    counts.set(file, inFile);
  };
}

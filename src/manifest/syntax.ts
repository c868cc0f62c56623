/** The YAML parser's reasons, in the terms of whoever wrote the file. */
import { sortBy } from '../model/collections.js';
import type { Problem } from '../model/problem.js';
import { LIMITS } from './limits.js';

// Aliases and tags are not quoted: either may be a line of user data that slipped out of its block.
const EXPLANATIONS: [reason: RegExp, cause: string, fix: string][] = [
  [/^tab characters/, 'YAML does not allow a tab in indentation.', 'Indent with spaces.'],
  [/null byte/, 'This file holds NUL bytes, as UTF-16 without a byte order mark does.', 'Save it as UTF-8.'],
  [/^duplicated mapping key/, 'This key is given twice.', 'Remove one, or put "---" between two documents.'],
  [
    /alias/,
    'YAML reads this * as an alias, and this document has no such anchor.',
    'Quote the text, or define the anchor earlier in the same document.',
  ],
  [
    /complex keys/,
    'A map or a list stands where a key should, as in a template that was not rendered.',
    'Render it first, or quote the text.',
  ],
  [/\btag\b/, 'YAML reads this ! as a tag, and manifests take none.', 'Remove it, or quote the text.'],
  [/maxDepth/, `This nests deeper than ${LIMITS.depth}.`, 'Check the brackets and the indentation.'],
  [/maxTotalMergeKeys/, `This file merges more than ${LIMITS.values} keys.`, 'Split it, or use fewer aliases.'],
];

/** What a paste or a merge leaves behind. The parser trips over these with a reason that does not name them. */
const DEBRIS: [mark: RegExp, cause: string, fix: string][] = [
  [/^```/m, 'This is the fence of a Markdown code block.', 'Remove the lines that start with ```.'],
  [/^(<{7} |={7}$|>{7} )/m, 'This is the mark of a merge conflict.', 'Resolve the conflict.'],
  [
    /\u00A0(?<=^[ -]{0,100}([\w./-]{1,100}:)?\u00A0)/m,
    'This is a no-break space, as text copied from a web page has.',
    'Replace each with a plain space.',
  ],
];

/** The first debris in a text that failed to parse. */
export function findDebris(text: string): { offset: number; problem: Problem } | undefined {
  const found = DEBRIS.flatMap(([mark, cause, fix]) => {
    const offset = text.search(mark);
    return offset < 0 ? [] : [{ offset, problem: { cause, fix } }];
  });
  return sortBy(found, ({ offset }) => offset)[0];
}

export function explainSyntax(reason: string): Problem {
  const [, cause = `This is not valid YAML: ${reason}.`, fix = 'Check the indentation, brackets and quotes.'] =
    EXPLANATIONS.find(([pattern]) => pattern.test(reason)) ?? [];
  return { cause, fix };
}

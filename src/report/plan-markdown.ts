/** A plan as a pull request comment. Whatever came from a manifest or from AWS goes in code, where nothing is markup. */

import { countOf } from '../model/collections.js';
import { type Change, forwardSteps, type Plan } from '../model/plan.js';
import { accessLines } from './access.js';
import { rowsOf, SIGNS, summarize } from './rows.js';
import { stepLines, timeLines } from './steps.js';
import { clip, inert, paragraphs, widthOf } from './terminal.js';

/** GitHub takes 65,536 characters. The rest is for the headings, the notice, and a line that a pipeline adds. */
const MOST_BYTES = 63_000;
const LONGEST_LINE = 1000;

const plain = (text: string) => clip(inert(text), LONGEST_LINE);

function code(text: string): string {
  const content = plain(text);
  const ticks = '`'.repeat(widthOf(content.match(/`+/g) ?? []) + 1);
  return ticks.length > 1 ? `${ticks} ${content} ${ticks}` : `\`${content}\``;
}

/** No line can close the fence, since each line starts with a sign, a number or an indent of four. */
const fenced = (language: string, lines: string[]) =>
  lines.length === 0 ? [] : [`\`\`\`${language}`, ...lines, '```'];

const folded = (title: string, language: string, lines: string[]): string[] =>
  lines.length === 0 ? [] : [`<details><summary>${title}</summary>`, '', ...fenced(language, lines), '', '</details>'];

const listed = (title: string, lines: string[]): string[] =>
  lines.length === 0 ? [] : [`#### ${title}`, '', ...lines];

/** Signs go in the first column, which is where a diff is coloured from. */
function changeLines(change: Change): string[] {
  const { address, action } = change;
  const rows = rowsOf(change);
  const width = widthOf(rows.map(({ name }) => name));
  return [
    `${SIGNS[action]} ${address}  ${action}`,
    ...rows.map(
      ({ sign, name, value, forcesReplacement }) =>
        `${sign}   ${name.padEnd(width)}  ${value}${forcesReplacement ? '  forces replacement' : ''}`,
    ),
  ].map(plain);
}

export function renderPlanMarkdown(plan: Plan, { steps }: { steps?: boolean | undefined } = {}): string {
  const { stack, account, region, digest, changes } = plan;
  let room = MOST_BYTES;
  const cuts: string[] = [];
  function fitted(noun: string, lines: string[]): string[] {
    const kept = lines.filter((line) => {
      room -= Buffer.byteLength(line) + 1;
      return room >= 0;
    });
    if (kept.length < lines.length) cuts.push(`${countOf(lines.slice(kept.length), 'line')} of ${noun}`);
    return kept;
  }

  const hazards = changes.flatMap(({ address, hazards, reasons }) =>
    hazards.map((hazard) => `- **${hazard}** ${code(address)}: ${code(reasons[hazard] ?? hazard)}`),
  );
  const warnings = plan.warnings.map((warning) => `- ${code(warning)}`);
  const sections = [
    listed('Hazards', fitted('hazards', hazards)),
    listed('Warnings', fitted('warnings', warnings)),
    listed('Access', fenced('diff', fitted('access', accessLines(plan).map(plain)))),
    folded(countOf(changes, 'change'), 'diff', fitted('changes', changes.flatMap(changeLines))),
    folded(countOf(forwardSteps(plan), 'step'), 'text', fitted('steps', steps ? stepLines(plan).map(plain) : [])),
  ];
  return paragraphs(
    [`<!-- trueup plan ${stack} ${account} ${region} ${digest} -->`, `### Plan for ${code(stack)}`],
    [`**${summarize(plan)}**`],
    timeLines(plan),
    [`Account ${code(account)}, ${code(region)}, digest ${code(digest)}`],
    cuts.length > 0 ? [`> **Cut to fit a comment.** Left out: ${cuts.join(', ')}. \`trueup plan\` shows it all.`] : [],
    ...sections,
  );
}

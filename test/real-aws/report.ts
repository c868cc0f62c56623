/** A trial's results as Markdown, for a user to send in. It names no account, resource or address. */
import { readFileSync } from 'node:fs';
import { secondsBetween } from './findings.js';
import { lostAmong } from './requests.js';

const VERDICTS = { Assumed: ['held', '**did not hold**'], 'Open questions': ['yes', 'no'] };

/** The name and the claim of each row in a section of docs/aws.md. */
export function claimsUnder(heading) {
  const [section] = readFileSync('docs/aws.md', 'utf8').split(`\n## ${heading}\n`)[1].split('\n## ');
  return Array.from(section.matchAll(/^\| `([\w-]+)` *\| (.*?) *\|/gm), ([, name, claim]) => ({ name, claim }));
}

const table = (head, rows) =>
  [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

function resultOf({ failure, isSkipped, requests = [] }) {
  const lost = lostAmong(requests);
  if (lost.length === 0) return failure ? `**${failure}**` : isSkipped ? 'not tried' : 'passed';
  const [from, to] = [lost[0], lost.at(-1)].map(({ at }) => secondsBetween(requests[0].at, at));
  const faults = [...new Set(lost.map(({ fault }) => fault))].join(', ');
  return `**${failure ? `${failure}; ` : ''}lost requests from ${from} s to ${to} s: ${faults}**`;
}

function changesTable(rows) {
  const counts = ({ requests }) => (requests ? [requests.length, lostAmong(requests).length] : ['', '']);
  const lines = rows.map((row) => [row.part, row.change, ...counts(row), resultOf(row)]);
  return table(['Part', 'Change', 'Requests', 'Lost', 'Result'], lines);
}

function findingsTable(heading, findings) {
  const [yes, no] = VERDICTS[heading];
  const lines = claimsUnder(heading).map(({ name, claim }) => {
    if (!findings[name]) return [name, claim, 'not tried', ''];
    const { isSo, seen } = findings[name];
    return [name, claim, isSo === undefined ? 'not settled' : isSo ? yes : no, seen];
  });
  return table(['Name', heading, 'Result', 'Seen'], lines);
}

/** `where` says what the trial ran against. */
export function renderReport({ rows, findings, hasPassed }, where) {
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  const title = `trueup ${version} against ${where}: ${hasPassed ? 'passed' : 'FAILED'}`;
  const tables = Object.keys(VERDICTS).map((heading) => findingsTable(heading, findings));
  return `${[title, changesTable(rows), ...tables].join('\n\n')}\n`;
}

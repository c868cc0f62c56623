import type { PathNode, Paths } from '../model/paths.js';
import { inert } from './terminal.js';

const SHAPES: Record<PathNode['role'], [open: string, close: string]> = {
  client: ['([', '])'],
  name: ['>', ']'],
  certificate: ['[/', '/]'],
  balancer: ['{{', '}}'],
  group: ['[[', ']]'],
  target: ['[', ']'],
  reply: ['(', ')'],
  alarm: ['>', ']'],
};

/** Mermaid reads HTML, Markdown, icons and formulas even inside quotes, so all but the plainest text is an entity. */
const quoted = (...lines: string[]): string =>
  `"${lines.map((line) => inert(line).replace(/[^\p{L}\p{N} ./,=()-]|(?<=www)\./giu, (sign) => `#${sign.codePointAt(0)};`)).join('<br>')}"`;

export function renderMermaid({ nodes, edges }: Paths): string {
  const ids = new Map(nodes.map(({ id }, index) => [id, `n${index + 1}`]));
  const lines = [
    ...nodes.map(({ id, role, lines }) => `${ids.get(id)}${SHAPES[role].join(quoted(...lines))}`),
    ...edges.map(({ from, to, label }) => `${ids.get(from)} -->${label && `|${quoted(label)}|`} ${ids.get(to)}`),
    ...(nodes.length === 0 ? ['none["This stack declares no path"]'] : []),
  ];
  return `flowchart LR\n${lines.map((line) => `  ${line}\n`).join('')}`;
}

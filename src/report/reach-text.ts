import { groupBy } from '../model/collections.js';
import { describePosition } from '../model/problem.js';
import type { Reach, ReachHop, ReachPath } from '../model/reach.js';
import { describePorts, inColumns, remarkOn } from './access.js';
import { warningLines } from './problem-text.js';
import { type Colors, heading, inert, PLAIN, paragraphs } from './terminal.js';

/** A path's protocols on one line. */
const rowsOf = (paths: ReachPath[]) =>
  Array.from(groupBy(paths, ({ protocol, ports, ...rest }) => JSON.stringify(rest)).values(), (some) => ({
    parties: inert(`${some[0].from} → ${some[0].to}`),
    ports: some.map(describePorts).join(', '),
    remark: inert(remarkOn(some[0])),
    hops: some[0].hops ?? [],
  }));

function hopLines({ passes, text, fix }: ReachHop, { green, red, yellow }: Colors): string[] {
  const answer = passes === null ? yellow('unknown') : passes ? green('open   ') : red('blocked');
  const remedy = fix && [fix.position && describePosition(fix.position), fix.text].filter(Boolean).join(' ');
  return [`  ${answer}  ${inert(text)}`, ...(remedy ? [`           ${inert(remedy)}`] : [])];
}

function verdict({ from, to, port, protocol, reachable, paths, blocked = [], notes }: Reach): string {
  const traffic = protocol && protocol !== 'all' ? ` on ${describePorts({ protocol, ports: `${port ?? 'all'}` })}` : '';
  if (from && to) {
    if (reachable) return `Yes${blocked.length > 0 ? ', in part' : ''}: ${from} can reach ${to}${traffic}.`;
    if (reachable === null) return `Unknown: ${from} may be able to reach ${to}${traffic}.`;
    return `No: ${from} cannot reach ${to}${traffic}${paths.length > 0 ? ', but for the addresses below' : ''}.`;
  }
  if (paths.length > 0) return to ? `Who can reach ${to}${traffic}:` : `What ${from} can reach${traffic}:`;
  if (notes.length > 0) return 'There is no path to show.';
  return to ? `Nothing can reach ${to}${traffic}.` : `${from} can reach nothing${traffic}.`;
}

export function renderReach(reach: Reach, colors: Colors = PLAIN): string {
  const { from, to, planned, paths, blocked = [], notes, warnings } = reach;
  const traces = () =>
    rowsOf([...paths, ...blocked]).map(({ parties, ports, remark, hops }) => [
      `${parties}  ${ports}  ${remark}`.trimEnd(),
      ...hops.flatMap((hop) => hopLines(hop, colors)),
    ]);
  return paragraphs(
    [colors.dim(heading(reach) + (planned ? ', after the plan' : ''))],
    [colors.bold(inert(verdict(reach)))],
    ...(from && to ? traces() : [inColumns(rowsOf(paths))]),
    notes.map(inert),
    warningLines(warnings, colors),
  );
}

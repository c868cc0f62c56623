/** A plan's Access section: one line for the parties that gain or lose the same. */
import { looksLikeAddress } from '../model/cidr.js';
import { groupBy } from '../model/collections.js';
import type { AccessPath, Plan } from '../model/plan.js';
import { widthOf } from './terminal.js';

const MOST_NAMED = 3;

export function describePorts({ protocol, ports }: Pick<AccessPath, 'protocol' | 'ports'>): string {
  if (protocol === 'all') return protocol;
  if (protocol === 'other') return 'other protocols';
  return /^\d/.test(protocol) ? `protocol ${protocol}` : `${protocol} ${ports}`;
}

const listOf = (names: string[]) =>
  names.length > MOST_NAMED
    ? `${names.slice(0, MOST_NAMED - 1).join(', ')} and ${names.length - MOST_NAMED + 1} more`
    : names.join(', ');

export const remarkOn = ({ through, unknown, cause }: AccessPath & { cause?: string }): string =>
  [through && `through ${through}`, cause, unknown && 'partly beyond what is known'].filter(Boolean).join('; ');

/** A service may have many instances, and a wide route many ranges. Any other destination gets a line of its own. */
const sortOf = (to: string) => (looksLikeAddress(to) ? 'ranges' : to.startsWith('Instance/') ? 'instances' : to);

function rowsOf(sign: '+' | '-', paths: AccessPath[]) {
  const byPair = groupBy(paths, (path) => JSON.stringify([path.from, path.to, remarkOn(path)]));
  const rows = Array.from(byPair.values(), (some) => ({
    ...some[0],
    remark: remarkOn(some[0]),
    ports: some.map(describePorts).join(', '),
  }));
  const alike = groupBy(rows, ({ to, ports, remark }) => JSON.stringify([to, ports, remark]));
  const lines = Array.from(alike.values(), (some) => ({ ...some[0], from: listOf(some.map(({ from }) => from)) }));
  const joined = groupBy(lines, ({ from, to, ports, remark }) => JSON.stringify([from, sortOf(to), ports, remark]));
  return Array.from(joined.values(), (some) => {
    const [{ from, ports, remark }] = some;
    return { parties: `${sign} ${from} → ${listOf(some.map(({ to }) => to))}`, ports, remark };
  });
}

/** One line for each row, with the ports and the remarks each under one another. */
export function inColumns(rows: { parties: string; ports: string; remark: string }[]): string[] {
  const [partiesWidth, portsWidth] = [widthOf(rows.map((row) => row.parties)), widthOf(rows.map((row) => row.ports))];
  return rows.map(({ parties, ports, remark }) =>
    `${parties.padEnd(partiesWidth)}  ${ports.padEnd(portsWidth)}  ${remark}`.trimEnd(),
  );
}

/** Each starts with its sign. The text is as manifests and AWS gave it, so the caller makes it inert. */
export function accessLines({ access }: Plan): string[] {
  return inColumns([...rowsOf('+', access?.gained ?? []), ...rowsOf('-', access?.lost ?? [])]);
}

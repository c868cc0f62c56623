import { countOf } from '../model/collections.js';
import { targetKey } from '../model/kinds/balancing/targets.js';
import type { ResourceStatus, Stacks, Status } from '../model/status.js';
import { type Colors, heading, inert, PLAIN, paragraphs, widthOf } from './terminal.js';

function resourceLines(
  { address, state, id, awsName, details, targets = [] }: ResourceStatus,
  width: number,
  colors: Colors,
): string[] {
  const rows = [
    ...Object.entries({ awsName, ...details }).flatMap(([name, value]) =>
      [value ?? []].flat().map((item) => [name, String(item)] as const),
    ),
    ...targets.flatMap(({ diagnosis, ...target }) => [
      ['target', `${targetKey(target)} ${target.state}${target.reason ? ` (${target.reason})` : ''}`] as const,
      ...(diagnosis ? [['', `  ${diagnosis.text}`] as const] : []),
    ]),
  ];
  const nameWidth = widthOf(rows.map(([name]) => name));
  const title = [
    colors.bold(inert(address).padEnd(width)),
    id && inert(id),
    state !== 'present' && colors.yellow(state),
  ];
  return [
    title.filter(Boolean).join('  '),
    ...rows.map(([name, value]) => `    ${name.padEnd(nameWidth)}  ${inert(value)}`),
  ];
}

export function renderStatus(status: Status, colors: Colors = PLAIN): string {
  const width = widthOf(status.resources.map(({ address }) => address));
  return paragraphs(
    [colors.dim(heading(status))],
    status.resources.flatMap((resource) => resourceLines(resource, width, colors)),
  );
}

export function renderStacks({ account, region, stacks }: Stacks, colors: Colors = PLAIN): string {
  const width = widthOf(stacks.map(({ name }) => name));
  const lines = stacks.map(({ name, resources, services }) => {
    const more = services.length > 0 ? `, and more in ${inert(services.join(', '))}` : '';
    return `${colors.bold(inert(name).padEnd(width))}  ${countOf({ length: resources }, 'resource')}${more}`;
  });
  return paragraphs([colors.dim(inert(`Account ${account}, ${region}`))], lines.length > 0 ? lines : ['No stacks.']);
}

/** Refuses options that a type lacks, and a placement group or a capacity reservation that will not take the machine. */
import type { Machine } from '../../../model/kinds/machines/machine.js';
import type { Feature, InstanceType } from '../../../model/kinds/machines/offerings.js';
import { isReservationId } from '../../../model/kinds/machines/options.js';
import type { TemplateInterface } from '../../../model/kinds/pools/template-interfaces.js';
import type { Refuse } from '../../../model/problem.js';
import { CHECK_REGION } from '../../../model/problem.js';
import type { Scope } from '../../contract/scope.js';

const FEATURES: Feature[] = ['ebsOptimized', 'hibernation', 'enclaves', 'amdSevSnp'];

/** A snapshot of an earlier release does not say what a type supports, and then nothing is refused. */
export function checkOptionsFit(machine: Machine, name: string, { options }: InstanceType, refuse: Refuse): void {
  if (!options) return;
  for (const feature of FEATURES.filter((one) => machine[one] && options.lacks.includes(one)))
    refuse(`/spec/${feature}`, `${name} does not support ${feature}.`, 'Remove it, or choose another type.');
  const { cpu } = machine;
  const { cores, threads } = options;
  if (!cpu || (cores.includes(cpu.cores) && threads.includes(cpu.threads))) return;
  const cause =
    cores.length > 0
      ? `${name} takes ${cores.join(' or ')} for cores, and ${threads.join(' or ')} for threads.`
      : `The cores and threads of ${name} are fixed.`;
  refuse('/spec/cpu', cause, 'Change cpu, or the type.');
}

export function checkInterfacesOfType(
  interfaces: TemplateInterface[],
  name: string,
  type: InstanceType,
  refuse: Refuse,
): void {
  const limits: [what: string, wanted: number, most: number | undefined][] = [
    ['network interfaces', interfaces.length, type.mostInterfaces || undefined],
    ['network cards', Math.max(...interfaces.map(({ card }) => card + 1)), type.options?.cards],
    ['Elastic Fabric Adapters', interfaces.filter((one) => one.type !== 'interface').length, type.options?.efas],
  ];
  for (const [what, wanted, most = wanted] of limits) {
    if (wanted > most)
      refuse('/spec/networkInterfaces', `${name} takes ${most} ${what}, not ${wanted}.`, 'Choose another type.');
  }
}

interface Place {
  types: Map<string, InstanceType | undefined>;
  zones: string[];
}

export function checkPlacementGroup({ placement }: Machine, { types }: Place, scope: Scope, refuse: Refuse): void {
  const { group, tenancy } = placement ?? {};
  const strategy = group ? scope.check('placementGroup', group) : undefined;
  const at = '/spec/placement/group';
  if (strategy === null) refuse(at, `There is no placement group "${group}".`, CHECK_REGION);
  if (strategy === 'spread' && tenancy === 'dedicated')
    refuse(at, `The spread group "${group}" takes no dedicated instances.`, 'Change the tenancy, or the group.');
  for (const [name, type] of types) {
    if (strategy && type?.options?.strategies?.includes(strategy) === false)
      refuse(at, `The ${strategy} group "${group}" takes no ${name}.`, 'Change the type, or the group.');
  }
}

export function checkReservation(
  { capacityReservation: id }: Machine,
  place: Place,
  scope: Scope,
  refuse: Refuse,
): void {
  const found = isReservationId(id) ? scope.check('capacityReservation', id) : undefined;
  const at = '/spec/capacityReservation';
  if (found === null) refuse(at, `There is no capacity reservation ${id}, or it has ended.`, CHECK_REGION);
  if (!found) return;
  const fits = (value: string, wanted: string[]) => wanted.length === 0 || wanted.includes(value);
  if (!fits(found.type, [...place.types.keys()]) || !fits(found.zone, place.zones))
    refuse(
      at,
      `${id} reserves ${found.type} in ${found.zone}.`,
      'Use that type and that zone, or another reservation.',
    );
}

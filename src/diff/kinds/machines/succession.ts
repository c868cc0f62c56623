/** How an instance gives way to its successor, which depends on what the two cannot have at the same time. */
import type { InstanceFields } from '../../../model/kinds/machines/instance.js';
import { isReservationId } from '../../../model/kinds/machines/options.js';
import type { Resource } from '../../../model/snapshot.js';
import type { Graph } from '../../contract/graph.js';
import { addressSlots } from '../network/private-addresses.js';

export type Succession = 'launch first' | 'stop first' | 'terminate first';

const instancesWithVolumes = (graph: Graph) =>
  new Set(graph.declaredOf('Volume').flatMap(({ current, wanted }) => (current ? [wanted?.attachTo?.instance] : [])));

export const fixedAddressesOf = ({ privateIp, networkInterfaces }: InstanceFields) => [
  privateIp,
  ...networkInterfaces.map((one) => one.privateIp),
];

/** The private addresses that go when the instance does. */
export const ownAddressesOf = ({ fields, facts }: Resource<'Instance'>, graph: Graph) =>
  fields.networkInterfaces
    .filter(({ id }) =>
      facts.interfaces.some((one) => one.id === id && (one.isInline || (one.index === 0 && graph.isRetiring(one.id)))),
    )
    .map(({ privateIp }) => privateIp);

const wantedAddresses = (graph: Graph) =>
  new Set([
    ...graph
      .declaredOf('Instance')
      .flatMap(({ wanted }) => (wanted ? addressSlots(wanted.vpc, fixedAddressesOf(wanted)) : [])),
    ...graph
      .declaredOf('NetworkInterface')
      .flatMap(({ wanted }) => (wanted ? addressSlots(wanted.vpc, [wanted.privateIp, ...wanted.secondaryIps]) : [])),
  ]);

export function successionOf(old: Resource<'Instance'>, graph: Graph): Succession {
  const { id, fields, facts, holds, isGoing } = old;
  const addresses = addressSlots(fields.vpc, ownAddressesOf(old, graph));
  if (addresses.some((address) => graph.index(wantedAddresses).has(address))) return 'terminate first';
  const node = graph.withId<'Instance'>(id);
  if (!node?.wanted) return 'launch first';
  const { elasticIp, networkInterfaces } = node.wanted;
  const primary = facts.interfaces.find(({ index }) => index === 0)?.id;
  if (networkInterfaces.some((one) => one.id && holds.includes(one.id) && (one.index === 0 || one.id === primary)))
    return 'terminate first';
  const sharesParts =
    graph.index(instancesWithVolumes).has(node.id) ||
    [elasticIp, ...networkInterfaces.map((one) => one.id)].some((part) => part && holds.includes(part));
  const reservation = node.wanted.capacityReservation;
  const needsItsRoom =
    isReservationId(reservation) &&
    reservation === fields.capacityReservation &&
    graph.inquiry.check('capacityReservation', reservation)?.isFull;
  if (!sharesParts && !needsItsRoom) return 'launch first';
  // A one-time spot instance cannot be stopped, and a persistent one may not get its capacity back.
  return fields.spot || isGoing ? 'terminate first' : 'stop first';
}

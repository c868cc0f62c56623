/** What only one endpoint can have at a time. */
import type { Id } from '../../../../model/id.js';
import type { VpcEndpointFields } from '../../../../model/kinds/network/vpc-endpoint.js';
import { defineSlot, type Slot } from '../../../contract/keys.js';
import type { Scope } from '../../../contract/scope.js';
import { addressSlots } from '../private-addresses.js';

export const routeSlot = defineSlot<[table: Id, service: string]>('the route to a service in', 2);

export const nameSlot = defineSlot<[vpc: Id, service: string]>('the private name of a service in', 2);

export const placesOf = ({ vpc, service, routeTables, subnets, privateDns }: VpcEndpointFields): Slot[] => [
  ...routeTables.map((table) => routeSlot(table, service)),
  ...(privateDns ? [nameSlot(vpc, service)] : []),
  ...addressSlots(
    vpc,
    subnets.map(({ privateIp }) => privateIp),
  ),
];

/** AWS keeps a name to inbound resolvers only where the VPC has a gateway endpoint for the service. */
export const gatewaysFirst = ({ vpc, service, privateDns }: VpcEndpointFields, { graph }: Scope): Id[] =>
  graph
    .declaredOf('VpcEndpoint')
    .filter(
      ({ wanted }) =>
        privateDns === 'inbound-only' && wanted?.type === 'gateway' && wanted.vpc === vpc && wanted.service === service,
    )
    .map(({ id }) => id);

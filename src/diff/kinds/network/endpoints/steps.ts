/** The calls that change and delete an endpoint. AWS takes one change of it at a time. */
import { countOf, orNothing, without } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import { differs } from '../../../../model/json.js';
import type { SubnetMapping } from '../../../../model/kinds/balancing/load-balancer.js';
import { policyDocument } from '../../../../model/kinds/identity/statements.js';
import type { Fields } from '../../../../model/kinds/index.js';
import { FULL_ACCESS, shortServiceName } from '../../../../model/kinds/network/vpc-endpoint.js';
import type { Resource } from '../../../../model/snapshot.js';
import { completing, type Draft, type Relations, relate } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { diffSet } from '../../../sets/diff-set.js';
import { planSubnetMoves } from '../../../sets/subnets.js';
import { rangeOf } from '../../balancing/balancers/subnets.js';
import { swapGroups } from '../../security/group-swap.js';
import { hasEndpointRoutes, ipv6RangesOf, leftBySubnets } from '../keys.js';
import { addressSlots } from '../private-addresses.js';
import { gatewaysFirst, nameSlot, placesOf, routeSlot } from './places.js';

type Endpoint = Fields<'VpcEndpoint'>;
type Steps = Drafter<'VpcEndpoint'>;

const LONGEST_CHANGE_SECONDS = 900;

export const subnetInput = (subnets: SubnetMapping[]) => ({
  SubnetIds: orNothing(subnets.map(({ subnet }) => subnet)),
  SubnetConfigurations: orNothing(
    subnets.flatMap(({ subnet, privateIp }) => (privateIp ? [{ SubnetId: subnet, Ipv4: privateIp }] : [])),
  ),
});

/** For S3, AWS keeps the name to inbound resolvers unless it is told otherwise. */
export const dnsInput = ({ service, privateDns }: Endpoint) => ({
  PrivateDnsEnabled: Boolean(privateDns),
  DnsOptions:
    privateDns && shortServiceName(service) === 's3'
      ? { PrivateDnsOnlyForInboundResolverEndpoint: privateDns === 'inbound-only' }
      : undefined,
});

const waitInput = ({ id }: Steps, ...states: string[]) => ({
  kind: 'VpcEndpoint' as const,
  id,
  until: { State: states },
  seconds: LONGEST_CHANGE_SECONDS,
});

/** Only the service's owner can accept an endpoint, so no apply waits for that. */
export function awaitAvailable(call: Draft | undefined, steps: Steps, tables: Id[] = []): Draft {
  const input = {
    ...waitInput(steps, 'available', 'pendingAcceptance'),
    failed: { State: ['failed', 'rejected'] },
    reason: 'LastError.Message',
  };
  const readies = [...(call && steps.live ? [] : [steps.id]), ...tables.map(hasEndpointRoutes)];
  return steps.wait('wait until it is available', 'described', input, { ...completing(call), readies });
}

/** Drafts a call, and returns the wait for its end. */
type Modify = (summary: string, change: object, relations?: Relations) => Draft;

function changeTables({ routeTables: found }: Endpoint, { routeTables, service }: Endpoint, modify: Modify): void {
  const { added, removed } = diffSet(found, routeTables);
  const slots = (tables: Id[]) => tables.map((table) => routeSlot(table, service));
  if (added.length > 0) {
    const done = modify(
      `join ${countOf(added, 'route table')}`,
      { AddRouteTableIds: added },
      { occupies: slots(added) },
    );
    relate(done, { readies: added.map(hasEndpointRoutes) });
  }
  if (removed.length > 0) {
    const relations = { gatedBy: removed.map(leftBySubnets) };
    const done = modify(`leave ${countOf(removed, 'route table')}`, { RemoveRouteTableIds: removed }, relations);
    relate(done, { releases: removed, frees: slots(removed) });
  }
}

function changeSubnets(
  existing: Endpoint,
  { vpc, subnets, ipAddressType }: Endpoint,
  modify: Modify,
  steps: Steps,
): void {
  const limits = { fewestZones: 1, swapsInPlace: false, rangeOf: (subnet: Id) => rangeOf(subnet, steps) };
  const slots = (some: SubnetMapping[]) =>
    addressSlots(
      vpc,
      some.map(({ privateIp }) => privateIp),
    );
  let zones = existing.subnets.length;
  for (const { purpose, joining, leaving } of planSubnetMoves(existing.subnets, subnets, limits)) {
    zones += joining.length - leaving.length;
    const names = [...joining, ...leaving].map(({ subnet }) => steps.label(subnet)).join(', ');
    if (joining.length > 0) {
      const { SubnetIds: AddSubnetIds, SubnetConfigurations } = subnetInput(joining);
      const uses = ipAddressType === 'ipv4' ? [] : ipv6RangesOf(joining);
      modify(`join ${names}`, { AddSubnetIds, SubnetConfigurations }, { uses, occupies: slots(joining) });
      continue;
    }
    const ids = leaving.map(({ subnet }) => subnet);
    const downtime = zones === 0 && purpose !== 'leave' && 'leaves its only zone before it returns there';
    const done = modify(`leave ${names}`, { RemoveSubnetIds: ids }, { hazards: { downtime } });
    const values =
      steps.live?.facts.interfaces.flatMap(({ id, subnet }) => (subnet && ids.includes(subnet) ? id : [])) ?? [];
    const held = steps.live?.fields.subnets.filter(({ subnet }) => ids.includes(subnet)) ?? [];
    const relations = { after: [done], releases: [...ids, ...ipv6RangesOf(leaving)], frees: slots(held) };
    steps.wait('wait for its interfaces to go', 'interfacesGone', { by: 'network-interface-id', values }, relations);
  }
}

function changeGroups({ securityGroups: found }: Endpoint, wanted: Endpoint, modify: Modify, steps: Steps): void {
  let present = found;
  swapGroups(found, wanted.securityGroups, steps, (summary, groups, relations) => {
    const change = {
      AddSecurityGroupIds: orNothing(without(groups, present)),
      RemoveSecurityGroupIds: orNothing(without(present, groups)),
    };
    present = groups;
    const { releases, ...others } = relations;
    return relate(modify(summary, change, others), { releases });
  });
}

function changeDns(wanted: Endpoint, modify: Modify, steps: Steps): void {
  const { vpc, service, privateDns } = wanted;
  const slots = [nameSlot(vpc, service)];
  const relations = privateDns ? { uses: [vpc, ...gatewaysFirst(wanted, steps)], occupies: slots } : {};
  relate(modify(`turn private DNS ${privateDns ? 'on' : 'off'}`, dnsInput(wanted), relations), {
    frees: privateDns ? [] : slots,
  });
}

export function changeEndpoint(existing: Endpoint, wanted: Endpoint, steps: Steps): void {
  const drafted = steps.fromNow();
  const state = steps.live?.facts.state;
  if (state === 'pending') awaitAvailable(undefined, steps, existing.routeTables);
  if (state === 'pendingAcceptance') steps.warn('The owner of its service has yet to accept it.');
  const modify: Modify = (summary, change, relations) => {
    const after = drafted().slice(-1);
    const call = steps.call(summary, 'ec2:ModifyVpcEndpoint', { VpcEndpointId: steps.id, ...change }, relations);
    return awaitAvailable(relate(call, { after }), steps);
  };
  const change = (field: keyof Endpoint, draft: () => unknown) =>
    differs(existing[field], wanted[field]) && steps.changing(field, draft);
  const { ipAddressType: IpAddressType, policy } = wanted;
  const retype = (relations?: Relations) => modify(`serve ${IpAddressType}`, { IpAddressType }, relations);

  // While it has IPv6 addresses, each of its subnets needs an IPv6 range.
  if (IpAddressType === 'ipv4')
    change('ipAddressType', () => relate(retype(), { releases: ipv6RangesOf(existing.subnets) }));
  change('routeTables', () => changeTables(existing, wanted, modify));
  change('subnets', () => changeSubnets(existing, wanted, modify, steps));
  if (IpAddressType !== 'ipv4') change('ipAddressType', () => retype({ uses: ipv6RangesOf(wanted.subnets) }));
  change('privateDns', () => changeDns(wanted, modify, steps));
  const exposure = !differs(policy, FULL_ACCESS) && 'lifts its policy, so that anything may be done through it';
  change('policy', () =>
    modify('set its policy', { PolicyDocument: policyDocument(policy) }, { hazards: { exposure } }),
  );
  change('securityGroups', () => changeGroups(existing, wanted, modify, steps));
}

export function deleteEndpoint({ id, fields, isGoing }: Resource<'VpcEndpoint'>, steps: Steps): void {
  const frees = placesOf(fields);
  const heir = steps.graph
    .declaredOf('VpcEndpoint')
    .find(({ wanted }) => wanted && placesOf(wanted).some((slot) => frees.includes(slot)));
  const { wanted, id: successor } = steps.node;
  const order: Relations = heir
    ? { hazards: { downtime: `goes before ${heir.address} can take its place` } }
    : {
        deletes: [id],
        gatedBy: fields.routeTables.map(leftBySubnets),
        uses: wanted?.vpc === fields.vpc ? [successor] : [],
      };
  const call = isGoing ? undefined : steps.call('delete', 'ec2:DeleteVpcEndpoints', { VpcEndpointIds: [id] }, order);
  steps.wait(
    'wait until it is deleted',
    'described',
    { ...waitInput(steps, 'deleted'), orGone: true },
    { ...completing(call), frees },
  );
}

/** An instance's network interfaces. Those that it did not record, such as a Kubernetes node's, are left alone. */

import type { InstanceNetworkInterfaceSpecification } from '@aws-sdk/client-ec2';
import { orNothing } from '../../../model/collections.js';
import { BLANK, type Id } from '../../../model/id.js';
import { differs } from '../../../model/json.js';
import type { Spec } from '../../../model/kinds/index.js';
import type { InstanceFields, InstanceInterface } from '../../../model/kinds/machines/instance.js';
import { primaryOf } from '../../../model/kinds/machines/instance.js';
import { isRecorded } from '../../../model/ownership.js';
import type { Resource } from '../../../model/snapshot.js';
import { completing, type Draft, type Relations } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Scope } from '../../contract/scope.js';
import { diffSet } from '../../sets/diff-set.js';
import { claimExclusive } from '../network/exclusive.js';
import { orDefaultGroup, swapGroups } from '../security/group-swap.js';
import { interfaceSlot } from './keys.js';
import { takenFromRunning } from './power.js';

type Instance = Resource<'Instance'>;
type Network = Pick<InstanceFields, 'vpc' | 'subnet' | 'privateIp' | 'securityGroups' | 'networkInterfaces'>;

export const interfacePart = ({ index }: InstanceInterface): string => `interface ${index}`;

type GivenInterface = NonNullable<Spec<'Instance'>['networkInterfaces']>[number];

/** `listed` is the interface as the instance's fields have it, and `network` what the instance has if it is primary. */
function resolveInterface(given: GivenInterface, index: number, groups: Id[], scope: Scope) {
  if ('refersTo' in given) {
    const found = scope.one(given);
    const { subnet, securityGroups } = found.fields ?? {};
    const listed = { index, id: claimExclusive(found, found.live?.facts.instance, given.at, scope) };
    const network = { subnet, securityGroups, privateIp: undefined };
    return { listed, network, place: scope.withId('Subnet', subnet)?.fields, at: given.at };
  }
  const { id: subnet, fields: place } = scope.one(given.subnet);
  const ownGroups = given.securityGroups ? scope.ids(given.securityGroups) : groups;
  const network = { subnet, privateIp: given.privateIp, securityGroups: orDefaultGroup(ownGroups, place?.vpc, scope) };
  return { listed: { index, ...network }, network, place, at: given.subnet.at };
}

export function resolveNetwork(spec: Spec<'Instance'>, groups: Id[], scope: Scope): Network {
  const given = spec.networkInterfaces ?? (spec.subnet ? [{ subnet: spec.subnet, privateIp: spec.privateIp }] : []);
  const all = given.map((one, index) => resolveInterface(one, index, groups, scope));
  const [primary] = all;
  const { vpc = BLANK, zone } = primary?.place ?? {};
  for (const { place, at } of all) {
    if (!place || !zone || (place.zone === zone && place.vpc === vpc)) continue;
    const cause = `This interface is in ${place.zone}, and the instance in ${zone} or another VPC.`;
    scope.refuse(at, cause, 'Keep them in one zone of one VPC.');
  }
  scope.requireInVpc(vpc, scope.all(spec.securityGroups ?? []), '/spec/securityGroups');
  const { subnet = BLANK, privateIp, securityGroups = [] } = primary?.network ?? {};
  const networkInterfaces = all.map(({ listed }) => listed).filter((one) => one.index > 0 || 'id' in one);
  return { vpc, subnet, privateIp, securityGroups, networkInterfaces };
}

export function observeInterfaces({ fields, facts, tags }: Instance, wanted: InstanceInterface[]): InstanceInterface[] {
  return fields.networkInterfaces.flatMap((found): InstanceInterface[] => {
    const { index, id, ...inline } = found;
    const goal = wanted.find((one) => one.index === index);
    if (!goal && !isRecorded(tags, interfacePart(found))) return [];
    const isInline = goal?.id !== id && facts.interfaces.find((one) => one.id === id)?.isInline;
    if (!isInline) return [{ index, id }];
    return index === 0 ? [] : [{ index, ...inline, privateIp: goal?.privateIp && inline.privateIp }];
  });
}

/** What is fixed at the launch: the primary interface, and where the inline ones are. */
export function needsNewInterfaces(existing: InstanceInterface[], wanted: InstanceInterface[]): boolean {
  const fixed = (interfaces: InstanceInterface[]) =>
    interfaces.filter(({ index, id }) => index === 0 || !id).map(({ securityGroups, ...one }) => one);
  return differs(fixed(existing), fixed(wanted));
}

/** Interfaces that are resources of their own, but for the primary, are attached after the launch. */
export const interfacesAtLaunch = ({ networkInterfaces }: Network): InstanceInterface[] =>
  networkInterfaces.filter(({ index, id }) => index === 0 || !id);

export function networkInput(wanted: InstanceFields, asInterfaces: boolean) {
  const { subnet, privateIp, securityGroups, publicIp } = wanted;
  if (!asInterfaces)
    return { SubnetId: subnet, PrivateIpAddress: privateIp, SecurityGroupIds: orNothing(securityGroups) };
  const interfaces = [
    ...(primaryOf(wanted) ? [] : [{ index: 0, subnet, privateIp, securityGroups }]),
    ...interfacesAtLaunch(wanted),
  ];
  const NetworkInterfaces = interfaces.map(
    (one: InstanceInterface): InstanceNetworkInterfaceSpecification =>
      one.id
        ? { DeviceIndex: one.index, NetworkInterfaceId: one.id }
        : {
            DeviceIndex: one.index,
            SubnetId: one.subnet,
            PrivateIpAddress: one.privateIp,
            Groups: orNothing(one.securityGroups ?? []),
            AssociatePublicIpAddress: interfaces.length === 1 ? publicIp : undefined,
            ...(one.index === 0 && {
              Ipv6AddressCount: wanted.ipv6Addresses,
              PrimaryIpv6: wanted.primaryIpv6 || undefined,
            }),
            DeleteOnTermination: true,
          },
  );
  return { NetworkInterfaces };
}

export function setGroups(NetworkInterfaceId: Id | undefined, existing: Id[], wanted: Id[], steps: Drafter): void {
  swapGroups(existing, wanted, steps, (summary, Groups, relations) =>
    steps.call(summary, 'ec2:ModifyNetworkInterfaceAttribute', { NetworkInterfaceId, Groups }, relations),
  );
}

export function detachInterface(
  { facts, id: instance }: Instance,
  id: Id,
  steps: Drafter,
  relations: Relations,
): Draft {
  const { attachment, index, isDetaching } = facts.interfaces.find((one) => one.id === id) ?? {};
  const name = steps.label(id);
  const detached = isDetaching
    ? undefined
    : steps.call(`detach ${name}`, 'ec2:DetachNetworkInterface', { AttachmentId: attachment }, relations);
  const frees = index === undefined ? [] : [interfaceSlot(instance, index)];
  const freed = { ...completing(detached), releases: [id], frees };
  return steps.wait(`wait until ${name} is free`, 'interfaceFree', { networkInterface: id }, freed);
}

export function diffInterfaces(existing: Network, wanted: Network, steps: Drafter<'Instance'>, ready?: Draft): void {
  const { live } = steps;
  const attachedAt = (index: number) => live?.facts.interfaces.find((one) => one.index === index);
  const changeGroups = (index: number, from: Id[] = [], to: Id[] = []) =>
    setGroups(attachedAt(index)?.id, from, to, steps);
  // A primary interface that is a resource of its own sees to its groups itself.
  if (primaryOf(wanted)) steps.needsNoStep('securityGroups');
  else steps.changing('securityGroups', () => changeGroups(0, existing.securityGroups, wanted.securityGroups));

  const key = ({ index, id }: InstanceInterface) => `${index} ${id}`;
  const { added, removed, kept } = diffSet(existing.networkInterfaces, wanted.networkInterfaces, key);
  if (removed.some(({ index }) => attachedAt(index)?.isDetaching)) steps.needsNoStep('networkInterfaces');
  steps.changing('networkInterfaces', () => {
    for (const pair of kept) changeGroups(pair.wanted.index, pair.existing.securityGroups, pair.wanted.securityGroups);
    for (const { id } of removed) {
      if (!live || !id) continue;
      const hazards = { downtime: takenFromRunning(steps.label(id), live.id, steps) };
      detachInterface(live, id, steps, { after: [ready], hazards });
    }
    for (const { index, id } of added) {
      if (!id) continue;
      const input = { InstanceId: steps.id, NetworkInterfaceId: id, DeviceIndex: index };
      const relations = { after: [ready], takes: [id], occupies: [interfaceSlot(steps.id, index)] };
      steps.call(`attach ${steps.label(id)}`, 'ec2:AttachNetworkInterface', input, relations);
    }
  });
}

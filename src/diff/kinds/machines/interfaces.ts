/** An instance's network interfaces. Those that it did not record, such as a Kubernetes node's, are left alone. */

import type { InstanceNetworkInterfaceSpecification } from '@aws-sdk/client-ec2';
import { differs } from '../../../model/json.js';
import type { Spec } from '../../../model/kinds/index.js';
import type { InstanceFields, Port } from '../../../model/kinds/machines/instance.js';
import { isRecorded } from '../../../model/ownership.js';
import type { Resource } from '../../../model/snapshot.js';
import type { Draft, Relations } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Scope } from '../../contract/scope.js';
import { diffSet } from '../../sets/diff-set.js';
import { claimExclusive } from '../network/exclusive.js';
import { orDefaultGroup, swapGroups } from '../security/group-swap.js';
import { orNothing } from './input.js';
import { takenFromRunning } from './power.js';

type Machine = Resource<'Instance'>;
type Network = Pick<InstanceFields, 'vpc' | 'subnet' | 'privateIp' | 'securityGroups' | 'networkInterfaces'>;

export const portPart = ({ index }: Port): string => `interface ${index}`;

export const primaryOf = ({ networkInterfaces }: Pick<Network, 'networkInterfaces'>): string | undefined =>
  networkInterfaces.find(({ index }) => index === 0)?.id;

export function resolveNetwork(spec: Spec<'Instance'>, groups: string[], scope: Scope): Network {
  const given =
    spec.networkInterfaces ??
    (spec.subnet ? [{ subnet: spec.subnet, privateIp: spec.privateIp, securityGroups: undefined }] : []);
  const all = given.map((one, index) => {
    if (!('refersTo' in one)) {
      const subnet = scope.one(one.subnet);
      const securityGroups = orDefaultGroup(
        one.securityGroups ? scope.ids(one.securityGroups) : groups,
        subnet.fields?.vpc ?? '',
        scope,
      );
      const port = { index, subnet: subnet.id, privateIp: one.privateIp, securityGroups };
      return { port, place: subnet.fields, at: one.subnet.at, settings: port };
    }
    const found = scope.one(one);
    const { subnet = '', securityGroups = [] } = found.fields ?? {};
    const id = claimExclusive(found, found.live?.facts.instance, one.at, scope);
    return {
      port: { index, id },
      place: scope.withId('Subnet', subnet)?.fields,
      at: one.at,
      settings: { subnet, securityGroups, privateIp: undefined },
    };
  });
  const [primary] = all;
  const { vpc = '', zone } = primary?.place ?? {};
  for (const { place, at } of all.filter(
    (one) => one.place && zone && (one.place.zone !== zone || one.place.vpc !== vpc),
  )) {
    scope.refuse(
      at,
      `This interface is in ${place?.zone}, and the instance in ${zone} or another VPC.`,
      'Keep them in one zone of one VPC.',
    );
  }
  scope.requireInVpc(vpc, scope.all(spec.securityGroups ?? []), '/spec/securityGroups');
  const { subnet = '', privateIp, securityGroups = [] } = primary?.settings ?? {};
  const ports: Port[] = all.map(({ port }) => port);
  return {
    vpc,
    subnet,
    privateIp,
    securityGroups,
    networkInterfaces: ports.filter(({ index, id }) => index > 0 || id),
  };
}

export function observePorts({ fields, facts, tags }: Machine, wanted: Port[]): Port[] {
  return fields.networkInterfaces.flatMap((port): Port[] => {
    const { index, id, ...inline } = port;
    const goal = wanted.find((one) => one.index === index);
    if (!goal && !isRecorded(tags, portPart(port))) return [];
    const isInline = goal?.id !== id && facts.interfaces.find((one) => one.id === id)?.isInline;
    if (!isInline) return [{ index, id }];
    return index === 0 ? [] : [{ index, ...inline, privateIp: goal?.privateIp && inline.privateIp }];
  });
}

/** What is fixed at the launch: the primary interface, and where the inline ones are. */
export function needsNewPorts(existing: Port[], wanted: Port[]): boolean {
  const fixed = (ports: Port[]) =>
    ports.filter(({ index, id }) => index === 0 || !id).map(({ securityGroups, ...port }) => port);
  return differs(fixed(existing), fixed(wanted));
}

/** Interfaces that are resources of their own, but for the primary, are attached after the launch. */
export const portsAtLaunch = ({ networkInterfaces }: Network): Port[] =>
  networkInterfaces.filter(({ index, id }) => index === 0 || !id);

export function networkInput(wanted: InstanceFields, asInterfaces: boolean) {
  const { subnet, privateIp, securityGroups, publicIp } = wanted;
  if (!asInterfaces)
    return { SubnetId: subnet, PrivateIpAddress: privateIp, SecurityGroupIds: orNothing(securityGroups) };
  const ports = [
    ...(primaryOf(wanted) ? [] : [{ index: 0, subnet, privateIp, securityGroups }]),
    ...portsAtLaunch(wanted),
  ];
  const NetworkInterfaces = ports.map(
    (port: Port): InstanceNetworkInterfaceSpecification =>
      port.id
        ? { DeviceIndex: port.index, NetworkInterfaceId: port.id }
        : {
            DeviceIndex: port.index,
            SubnetId: port.subnet,
            PrivateIpAddress: port.privateIp,
            Groups: orNothing(port.securityGroups ?? []),
            AssociatePublicIpAddress: ports.length === 1 ? publicIp : undefined,
            DeleteOnTermination: true,
          },
  );
  return { NetworkInterfaces };
}

export function setGroups(NetworkInterfaceId: string, existing: string[], wanted: string[], steps: Drafter): void {
  swapGroups(existing, wanted, steps, (summary, Groups, relations) =>
    steps.call(summary, 'ec2:ModifyNetworkInterfaceAttribute', { NetworkInterfaceId, Groups }, relations),
  );
}

export function detachPort({ facts, id: instance }: Machine, id: string, steps: Drafter, relations: Relations): Draft {
  const { attachment, index, isDetaching } = facts.interfaces.find((one) => one.id === id) ?? {};
  const name = steps.label(id);
  const detached = isDetaching
    ? undefined
    : steps.call(`detach ${name}`, 'ec2:DetachNetworkInterface', { AttachmentId: attachment }, relations);
  return steps.wait(
    `wait until ${name} is free`,
    'interfaceFree',
    { networkInterface: id },
    {
      after: [detached],
      releases: [id],
      frees: [`${instance} at ${index}`],
      keep: detached && 'required',
    },
  );
}

export function diffPorts(
  existing: InstanceFields,
  wanted: InstanceFields,
  steps: Drafter<'Instance'>,
  ready: Draft | undefined,
): void {
  const { live } = steps;
  const idAt = (index: number) => live?.facts.interfaces.find((one) => one.index === index)?.id ?? '';
  const { added, removed, kept } = diffSet(
    existing.networkInterfaces,
    wanted.networkInterfaces,
    ({ index, id }: Port) => `${index} ${id}`,
  );
  if (!primaryOf(wanted)) setGroups(idAt(0), existing.securityGroups, wanted.securityGroups, steps);
  for (const pair of kept)
    setGroups(idAt(pair.wanted.index), pair.existing.securityGroups ?? [], pair.wanted.securityGroups ?? [], steps);
  for (const { id } of removed) {
    if (!live || !id) continue;
    const hazards = { downtime: takenFromRunning(steps.label(id), live.id, steps) };
    detachPort(live, id, steps, { after: [ready], hazards });
  }
  for (const { index, id = '' } of added) {
    const input = { InstanceId: steps.id, NetworkInterfaceId: id, DeviceIndex: index };
    steps.call(`attach ${steps.label(id)}`, 'ec2:AttachNetworkInterface', input, {
      after: [ready],
      takes: [id],
      occupies: [`${steps.id} at ${index}`],
    });
  }
}

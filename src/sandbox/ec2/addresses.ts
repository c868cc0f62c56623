import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action, need } from '../action.js';
import type { Cloud } from '../cloud.js';
import { lookup, toPairs } from '../data.js';
import { badCombination, refuse } from '../errors.js';
import { associate, disassociate } from './interface-lifecycle.js';
import { findOwnInterface } from './interfaces.js';
import { select } from './listing.js';
import { all, find, findAssociated, follow, insert } from './resources.js';
import type { Address, NetworkInterface } from './state.js';
import { tagsOnCreate } from './tags.js';

const holderOf = (cloud: Cloud, address: Address): NetworkInterface | undefined =>
  lookup(cloud.state.networkInterfaces, address.association?.interfaceId);

function render(cloud: Cloud, address: Address): Ec2.Address {
  const holder = holderOf(cloud, address);
  return {
    AllocationId: address.id,
    PublicIp: address.publicIp,
    Domain: 'vpc',
    PublicIpv4Pool: address.pool ?? 'amazon',
    NetworkBorderGroup: cloud.state.region,
    AssociationId: address.association?.id,
    NetworkInterfaceId: holder?.id,
    NetworkInterfaceOwnerId: holder && cloud.state.account,
    PrivateIpAddress: holder?.privateIp,
    InstanceId: holder?.attachment?.instanceId,
    Tags: toPairs(address.tags),
  };
}

function interfaceToAssociate(cloud: Cloud, { InstanceId, NetworkInterfaceId }: Ec2.AssociateAddressRequest) {
  if (InstanceId && NetworkInterfaceId) {
    badCombination('Specify an instance or a network interface, not both.');
  }
  const instance = InstanceId ? find(cloud, 'instances', InstanceId) : undefined;
  if (instance && instance.interfaceIds.length > 1) {
    refuse('InvalidInstanceID', `There are multiple interfaces attached to instance '${InstanceId}'.`);
  }
  const eni = instance
    ? lookup(cloud.state.networkInterfaces, instance.interfaceIds[0])
    : findOwnInterface(cloud, need(NetworkInterfaceId, 'NetworkInterfaceId'));
  const owner = instance ?? lookup(cloud.state.instances, eni?.attachment?.instanceId);
  if (!eni || (owner && owner.state !== 'running' && owner.state !== 'stopped')) {
    const code = instance ? 'InvalidInstanceID' : 'IncorrectInstanceState';
    refuse(code, `The ${owner?.state} instance '${owner?.id}' is not in a valid state for this operation.`);
  }
  return eni;
}

function takeFromHolder(cloud: Cloud, address: Address): void {
  const holder = holderOf(cloud, address);
  if (holder?.requester) refuse('AuthFailure', 'You do not have permission to access the specified resource.');
  if (holder) disassociate(cloud, holder);
}

export const addressActions = {
  AllocateAddress: action(['Domain', 'PublicIpv4Pool', 'TagSpecifications'], (cloud, input) => {
    cloud.checkRegionalQuota(() => all(cloud, 'addresses').length, 5, 'AddressLimitExceeded');
    const address = insert(cloud, 'addresses', {
      tags: tagsOnCreate('addresses', input),
      publicIp: cloud.newPublicIp(),
      pool: input.PublicIpv4Pool,
    });
    return { AllocationId: address.id, PublicIp: address.publicIp, Domain: 'vpc' };
  }),

  DescribeAddresses: action(['Filters', 'AllocationIds'], (cloud, input) => {
    const addresses = select(cloud, 'addresses', input.Filters, {
      ids: input.AllocationIds,
      filters: {
        'public-ip': (address) => address.publicIp,
        'association-id': (address) => address.association?.id,
        'network-interface-id': (address) => address.association?.interfaceId,
        'instance-id': (address) => holderOf(cloud, address)?.attachment?.instanceId,
        domain: () => 'vpc',
      },
    });
    return { Addresses: addresses.map((address) => render(cloud, address)) };
  }),

  ModifyAddressAttribute: action(['AllocationId!', 'DomainName!'], (cloud, input) => {
    find(cloud, 'addresses', need(input.AllocationId, 'AllocationId')).reverseDns = input.DomainName;
  }),

  DescribeAddressesAttribute: action(
    ['Attribute!', 'AllocationIds!', 'MaxResults', 'NextToken'],
    (cloud, { AllocationIds = [] }) => ({
      Addresses: AllocationIds.map((id) => find(cloud, 'addresses', id)).flatMap(({ id, publicIp, reverseDns }) =>
        reverseDns ? [{ AllocationId: id, PublicIp: publicIp, PtrRecord: `${reverseDns}.` }] : [],
      ),
    }),
  ),

  AssociateAddress: action(
    ['AllocationId!', 'InstanceId', 'NetworkInterfaceId', 'AllowReassociation'],
    (cloud, input) => {
      const address = find(cloud, 'addresses', need(input.AllocationId, 'AllocationId'));
      const eni = interfaceToAssociate(cloud, input);
      if (address.association?.interfaceId === eni.id) return { AssociationId: address.association.id };
      if (!follow(cloud, 'vpcs', eni.vpcId).internetGatewayId) {
        refuse('Gateway.NotAttached', `Network ${eni.vpcId} is not attached to any internet gateway`);
      }
      if (address.association && input.AllowReassociation === false) {
        refuse(
          'Resource.AlreadyAssociated',
          `resource ${address.id} is already associated with ${address.association.id}`,
        );
      }
      takeFromHolder(cloud, address);
      disassociate(cloud, eni);
      return { AssociationId: associate(cloud, address, eni) };
    },
  ),

  DisassociateAddress: action(['AssociationId!'], (cloud, { AssociationId }) => {
    const address = findAssociated(cloud, 'addresses', AssociationId, ({ association }) => association?.id);
    takeFromHolder(cloud, address);
  }),

  ReleaseAddress: action(['AllocationId!'], (cloud, input) => {
    const address = find(cloud, 'addresses', need(input.AllocationId, 'AllocationId'));
    if (holderOf(cloud, address)?.requester) {
      refuse('AuthFailure', 'You do not have permission to access the specified resource.');
    }
    if (address.association) refuse('InvalidIPAddress.InUse', `Address ${address.publicIp} is in use.`);
    if (address.reverseDns) refuse('InvalidAddress.PtrSet', `The address ${address.publicIp} has a PTR record.`);
    delete cloud.state.addresses[address.id];
  }),
} satisfies Actions<Ec2.EC2>;

import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action, need } from '../action.js';
import type { Cloud } from '../cloud.js';
import { lookup, toPairs } from '../data.js';
import { SECONDS } from '../timings.js';
import { addInterface, associate, removeInterface } from './interface-lifecycle.js';
import { list } from './listing.js';
import { createOnce, find, follow, insert } from './resources.js';
import type { Address, NatGateway } from './state.js';
import { tagsOnCreate } from './tags.js';

function render(cloud: Cloud, gateway: NatGateway): Ec2.NatGateway {
  const eni = lookup(cloud.state.networkInterfaces, gateway.interfaceId);
  return {
    NatGatewayId: gateway.id,
    VpcId: gateway.vpcId,
    SubnetId: gateway.subnetId,
    State: gateway.state,
    ConnectivityType: gateway.allocationId ? 'public' : 'private',
    CreateTime: new Date(gateway.createdAt),
    FailureCode: gateway.state === 'failed' ? gateway.failure?.code : undefined,
    FailureMessage: gateway.state === 'failed' ? gateway.failure?.message : undefined,
    NatGatewayAddresses: [
      {
        AllocationId: gateway.allocationId,
        NetworkInterfaceId: eni?.id,
        PrivateIp: eni?.privateIp,
        PublicIp: eni?.publicIp,
        IsPrimary: true,
      },
      ...(eni?.secondaryIps ?? []).map((PrivateIp) => ({ NetworkInterfaceId: eni?.id, PrivateIp, IsPrimary: false })),
    ],
    Tags: toPairs(gateway.tags),
  };
}

/** AWS accepts the call in these cases, and the gateway fails later. */
function failureOf(cloud: Cloud, vpcId: string, address: Address | undefined): NatGateway['failure'] {
  if (address?.association) {
    return { code: 'Resource.AlreadyAssociated', message: `Elastic IP address [${address.id}] is already associated` };
  }
  if (address && !follow(cloud, 'vpcs', vpcId).internetGatewayId) {
    return { code: 'Gateway.NotAttached', message: `Network ${vpcId} has no Internet gateway attached` };
  }
  return undefined;
}

export function settleNatGateway(cloud: Cloud, id: string): void {
  const gateway = cloud.state.natGateways[id];
  if (gateway?.state === 'pending' && !gateway.failure) {
    gateway.state = 'available';
  } else if (gateway?.state === 'pending' || gateway?.state === 'deleting') {
    gateway.state = gateway.state === 'pending' ? 'failed' : 'deleted';
    if (gateway.interfaceId) removeInterface(cloud, gateway.interfaceId);
    delete gateway.interfaceId;
    cloud.schedule('natGatewayForgotten', id, SECONDS.listedAfterDeletion);
  }
}

export const natGatewayActions = {
  CreateNatGateway: action(
    [
      'SubnetId!',
      'AllocationId',
      'ConnectivityType',
      'SecondaryPrivateIpAddresses',
      'ClientToken',
      'TagSpecifications',
    ],
    (cloud, input) => {
      const created = createOnce(cloud, 'natGateways', input, () => {
        const subnet = find(cloud, 'subnets', need(input.SubnetId, 'SubnetId'));
        const address =
          input.ConnectivityType === 'private'
            ? undefined
            : find(cloud, 'addresses', need(input.AllocationId, 'AllocationId'));
        const tags = tagsOnCreate('natGateways', input);
        const eni = addInterface(cloud, subnet, {
          type: 'natGateway',
          requester: 'amazon-aws',
          secondaryIps: input.SecondaryPrivateIpAddresses,
        });
        const gateway = insert(cloud, 'natGateways', {
          vpcId: subnet.vpcId,
          subnetId: subnet.id,
          state: 'pending',
          createdAt: cloud.now,
          allocationId: address?.id,
          interfaceId: eni.id,
          failure: failureOf(cloud, subnet.vpcId, address),
          tags,
        });
        eni.description = `Interface for NAT Gateway ${gateway.id}`;
        if (address && !gateway.failure) associate(cloud, address, eni);
        cloud.schedule('natGatewaySettles', gateway.id, SECONDS.natGatewayChange);
        return gateway;
      });
      return { NatGateway: render(cloud, created), ClientToken: input.ClientToken };
    },
  ),

  // This call alone spells its parameter `Filter`.
  DescribeNatGateways: action(['Filter', 'MaxResults', 'NextToken', 'NatGatewayIds'], (cloud, input) => {
    const request = { ...input, Filters: input.Filter };
    const page = list(cloud, 'natGateways', request, {
      ids: input.NatGatewayIds,
      filters: {
        'vpc-id': (gateway) => gateway.vpcId,
        'subnet-id': (gateway) => gateway.subnetId,
        state: (gateway) => gateway.state,
      },
    });
    return { NatGateways: page.items.map((gateway) => render(cloud, gateway)), NextToken: page.token };
  }),

  DeleteNatGateway: action(['NatGatewayId!'], (cloud, input) => {
    const gateway = find(cloud, 'natGateways', need(input.NatGatewayId, 'NatGatewayId'));
    if (gateway.state === 'pending' || gateway.state === 'available') {
      gateway.state = 'deleting';
      cloud.schedule('natGatewaySettles', gateway.id, SECONDS.natGatewayChange);
    }
    return { NatGatewayId: gateway.id };
  }),
} satisfies Actions<Ec2.EC2>;

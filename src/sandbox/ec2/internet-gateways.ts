import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { toPairs } from '../data.js';
import { badValue, refuse } from '../errors.js';
import { LISTING, list } from './listing.js';
import { all, dependencyViolation, find, insert, inVpc } from './resources.js';
import type { Resource, Vpc } from './state.js';
import { tagsOnCreate } from './tags.js';

function attachedVpc(cloud: Cloud, gateway: Resource): Vpc | undefined {
  return all(cloud, 'vpcs').find((vpc) => vpc.internetGatewayId === gateway.id);
}

function render(cloud: Cloud, gateway: Resource): Ec2.InternetGateway {
  const vpc = attachedVpc(cloud, gateway);
  return {
    InternetGatewayId: gateway.id,
    OwnerId: cloud.state.account,
    // AWS says `available` here, which the SDK's enum lacks.
    Attachments: vpc ? [{ VpcId: vpc.id, State: 'available' as Ec2.AttachmentStatus }] : [],
    Tags: toPairs(gateway.tags),
  };
}

export const internetGatewayActions = {
  CreateInternetGateway: action(['TagSpecifications'], (cloud, input) => {
    cloud.checkRegionalQuota(() => all(cloud, 'internetGateways').length, 5, 'InternetGatewayLimitExceeded');
    const gateway = insert(cloud, 'internetGateways', { tags: tagsOnCreate('internetGateways', input) });
    return { InternetGateway: render(cloud, gateway) };
  }),

  DescribeInternetGateways: action([...LISTING, 'InternetGatewayIds'], (cloud, input) => {
    const page = list(cloud, 'internetGateways', input, {
      ids: input.InternetGatewayIds,
      filters: {
        'attachment.vpc-id': (gateway) => attachedVpc(cloud, gateway)?.id,
        'attachment.state': (gateway) => attachedVpc(cloud, gateway) && 'available',
      },
    });
    return { InternetGateways: page.items.map((gateway) => render(cloud, gateway)), NextToken: page.token };
  }),

  AttachInternetGateway: action(['InternetGatewayId!', 'VpcId!'], (cloud, input) => {
    const gateway = find(cloud, 'internetGateways', input.InternetGatewayId);
    const vpc = find(cloud, 'vpcs', input.VpcId);
    const holder = attachedVpc(cloud, gateway);
    if (holder)
      refuse('Resource.AlreadyAssociated', `resource ${gateway.id} is already attached to network ${holder.id}`);
    if (vpc.internetGatewayId) {
      badValue(`Network ${vpc.id} already has an internet gateway attached`);
    }
    vpc.internetGatewayId = gateway.id;
  }),

  DetachInternetGateway: action(['InternetGatewayId!', 'VpcId!'], (cloud, input) => {
    const gateway = find(cloud, 'internetGateways', input.InternetGatewayId);
    const vpc = find(cloud, 'vpcs', input.VpcId);
    if (vpc.internetGatewayId !== gateway.id) {
      refuse('Gateway.NotAttached', `resource ${gateway.id} is not attached to network ${vpc.id}`);
    }
    if (inVpc(cloud, 'networkInterfaces', vpc.id).some(({ publicIp }) => publicIp)) {
      refuse(
        'DependencyViolation',
        `Network ${vpc.id} has some mapped public address(es). Please unmap those public address(es) before detaching the gateway.`,
      );
    }
    delete vpc.internetGatewayId;
  }),

  DeleteInternetGateway: action(['InternetGatewayId!'], (cloud, input) => {
    const gateway = find(cloud, 'internetGateways', input.InternetGatewayId);
    if (attachedVpc(cloud, gateway)) dependencyViolation('internetGateways', gateway.id);
    delete cloud.state.internetGateways[gateway.id];
  }),
} satisfies Actions<Ec2.EC2>;

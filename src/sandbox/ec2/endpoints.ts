/** Interface endpoints. Only GuardDuty makes one here, so there is no call to create them. */
import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { toPairs, without } from '../data.js';
import { refuse } from '../errors.js';
import { addInterface, interfacesOf, releaseLater } from './interface-lifecycle.js';
import { LISTING, list } from './listing.js';
import { find, follow, insert, KINDS, peek } from './resources.js';
import { addSecurityGroup } from './security-groups.js';
import type { VpcEndpoint } from './state.js';

export function addGuardDuty(cloud: Cloud, subnetIds: string[]): string {
  const vpc = follow(cloud, 'vpcs', follow(cloud, 'subnets', subnetIds[0]).vpcId);
  const group = addSecurityGroup(cloud, vpc, {
    name: `GuardDutyManagedSecurityGroup-${vpc.id}`,
    description: `Associated with VPC-${vpc.id} and tagged as GuardDutyManaged`,
    tags: { GuardDutyManaged: 'true' },
  });
  const endpoint = insert(cloud, 'vpcEndpoints', {
    vpcId: vpc.id,
    service: `com.amazonaws.${cloud.state.region}.guardduty-data`,
    groupIds: [group.id],
    interfaceIds: [],
    tags: { GuardDutyManaged: 'true' },
  });
  const description = `VPC Endpoint Interface ${endpoint.id}`;
  const fields = { type: 'vpc_endpoint', requester: 'amazon-aws', description } as const;
  for (const id of subnetIds)
    endpoint.interfaceIds.push(
      addInterface(cloud, follow(cloud, 'subnets', id), { ...fields, groupIds: [group.id] }).id,
    );
  return endpoint.id;
}

const render = (cloud: Cloud, endpoint: VpcEndpoint): Ec2.VpcEndpoint => ({
  VpcEndpointId: endpoint.id,
  VpcEndpointType: 'Interface',
  VpcId: endpoint.vpcId,
  ServiceName: endpoint.service,
  // The SDK's type has a capital, and AWS's replies have none.
  State: 'available' as Ec2.State,
  SubnetIds: interfacesOf(cloud, endpoint).map(({ subnetId }) => subnetId),
  NetworkInterfaceIds: endpoint.interfaceIds,
  Groups: endpoint.groupIds.map((GroupId) => ({ GroupId })),
  Tags: toPairs(endpoint.tags),
});

export const endpointActions = {
  DescribeVpcEndpoints: action([...LISTING, 'VpcEndpointIds'], (cloud, input) => {
    const page = list(cloud, 'vpcEndpoints', input, {
      ids: input.VpcEndpointIds,
      filters: { 'vpc-id': ({ vpcId }) => vpcId, 'service-name': ({ service }) => service },
    });
    return { VpcEndpoints: page.items.map((endpoint) => render(cloud, endpoint)), NextToken: page.token };
  }),

  ModifyVpcEndpoint: action(['VpcEndpointId!', 'RemoveSubnetIds'], (cloud, { VpcEndpointId, RemoveSubnetIds = [] }) => {
    const endpoint = find(cloud, 'vpcEndpoints', VpcEndpointId);
    const leaving = RemoveSubnetIds.map(
      (id) =>
        interfacesOf(cloud, endpoint).find(({ subnetId }) => subnetId === id) ??
        refuse('InvalidParameter', `The subnet ${id} is not associated with the endpoint ${endpoint.id}`),
    );
    for (const { id } of leaving) {
      endpoint.interfaceIds = without(endpoint.interfaceIds, id);
      releaseLater(cloud, id);
    }
    return { Return: true };
  }),

  /** The call succeeds even if it deletes nothing, and lists what it could not. */
  DeleteVpcEndpoints: action(['VpcEndpointIds!'], (cloud, input) => {
    const Unsuccessful: Ec2.UnsuccessfulItem[] = [];
    for (const ResourceId of input.VpcEndpointIds) {
      const endpoint = peek(cloud, 'vpcEndpoints', ResourceId);
      if (endpoint) {
        for (const id of endpoint.interfaceIds) releaseLater(cloud, id);
        delete cloud.state.vpcEndpoints[ResourceId];
      } else {
        const Message = `The Vpc Endpoint Id '${ResourceId}' does not exist`;
        Unsuccessful.push({ ResourceId, Error: { Code: KINDS.vpcEndpoints.notFound, Message } });
      }
    }
    return { Unsuccessful };
  }),
} satisfies Actions<Ec2.EC2>;

/** The services that an endpoint can lead to. Any well-formed name is taken to exist, unless a hook withdraws it. */
import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action, need } from '../action.js';
import type { Cloud } from '../cloud.js';
import type { Table } from '../data.js';
import { refuse } from '../errors.js';
import type { PrefixList } from './state.js';

const awsList = (id: string, name: string, blocks: string[]): [string, PrefixList] => {
  const entries = Object.fromEntries(blocks.map((block) => [block, {}]));
  return [id, { id, name, family: 'IPv4', maxEntries: 1, state: 'create-complete', versions: [entries], tags: {} }];
};

/** AWS's own lists, one for each service that has gateway endpoints. Each is named here by its service alone. */
export const SERVICE_LISTS: Table<PrefixList> = Object.fromEntries([
  awsList('pl-63a5400a', 's3', ['52.216.0.0/15', '54.231.0.0/16']),
  awsList('pl-02cd2c6b', 'dynamodb', ['52.94.0.0/22']),
]);

export const serviceName = ({ state }: Cloud, short: string): string => `com.amazonaws.${state.region}.${short}`;

export const listOfService = (cloud: Cloud, service: string): string | undefined =>
  Object.values(SERVICE_LISTS).find(({ name }) => serviceName(cloud, name) === service)?.id;

export function findService(cloud: Cloud, name: string) {
  const { withdrawnServices: withdrawn } = cloud.state.hooks;
  const isAws = name.startsWith(serviceName(cloud, ''));
  if ((!isAws && !name.startsWith(`com.amazonaws.vpce.${cloud.state.region}.vpce-svc-`)) || withdrawn.includes(name))
    refuse('InvalidServiceName', `The Vpc Endpoint Service '${name}' does not exist`);
  const types: Ec2.ServiceType[] = isAws ? ['Interface'] : ['Interface', 'GatewayLoadBalancer'];
  return {
    types: listOfService(cloud, name) ? [...types, 'Gateway' as const] : types,
    zones: cloud.zones.filter((zone) => !withdrawn.includes(`${name} ${zone}`)),
    takesPolicy: isAws,
    hasPrivateDns: isAws && !name.endsWith('.dynamodb'),
  };
}

export const serviceCatalogueActions = {
  DescribeVpcEndpointServices: action(['ServiceNames'], (cloud, input): Ec2.DescribeVpcEndpointServicesResult => {
    const ServiceNames = need(input.ServiceNames, 'ServiceNames');
    const ServiceDetails = ServiceNames.flatMap((ServiceName) => {
      const { types, zones, takesPolicy, hasPrivateDns } = findService(cloud, ServiceName);
      return types.map((ServiceType) => ({
        ServiceName,
        ServiceType: [{ ServiceType }],
        AvailabilityZones: zones,
        VpcEndpointPolicySupported: takesPolicy,
        PrivateDnsName:
          hasPrivateDns && ServiceType === 'Interface' ? ServiceName.split('.').reverse().join('.') : undefined,
      }));
    });
    return { ServiceNames, ServiceDetails };
  }),
} satisfies Actions<Ec2.EC2>;

import { running } from './account.js';
import { firstService, Stack } from './stack.js';

const { image } = firstService.spec('Instance/web-a');

export const machine = (subnet, ...securityGroups) => ({ image, type: 't3.micro', subnet, securityGroups });

export const defaultRoute = (via) => ({ routes: [{ to: '0.0.0.0/0', via }] });

const subnet = (index, zone, tier) => ({
  cidr: `10.0.${index}.0/24`,
  zone: `us-east-1${zone}`,
  routeTable: tier,
  tags: { tier },
});

/** Public and private subnets in two zones, and a NAT gateway. */
export const tiers = Stack.named('shop', { vpc: 'main' })
  .with('Vpc/main', { cidr: '10.0.0.0/16', tags: { env: 'prod' } })
  .with('InternetGateway/main')
  .with('RouteTable/public', defaultRoute({ internetGateway: 'main' }))
  .with('RouteTable/private', defaultRoute({ natGateway: 'main' }))
  .with('Subnet/public-a', subnet(0, 'a', 'public'))
  .with('Subnet/public-b', subnet(1, 'b', 'public'))
  .with('Subnet/private-a', subnet(2, 'a', 'private'))
  .with('Subnet/private-b', subnet(3, 'b', 'private'))
  .with('NatGateway/main', { subnet: 'public-a' });

export const front = {
  type: 'application',
  scheme: 'internet-facing',
  subnets: { tags: { tier: 'public' } },
  allowFrom: ['0.0.0.0/0'],
  listeners: [{ port: 80, forward: 'app' }],
};

/** A public application load balancer, with a pool and a database in the private subnets. */
export const shop = tiers
  .with('SecurityGroup/app', { tags: { role: 'app' } })
  .with('SecurityGroup/db', { ingress: [{ ports: 5432, from: 'app' }] })
  .with('LaunchTemplate/app', { image, type: 't3.micro', securityGroups: ['app'] })
  .with('AutoScalingGroup/app', {
    launchTemplate: 'app',
    subnets: ['private-a', 'private-b'],
    size: 2,
    targetGroups: ['app'],
  })
  .with('Instance/db', { ...machine('private-a', 'db'), tags: { role: 'db' } })
  .with('TargetGroup/app', { protocol: 'http', port: 8080 })
  .with('LoadBalancer/front', front);

/** Another stack in the same VPC. */
export const neighbour = Stack.named('blog', { vpc: { tags: { env: 'prod' } } });

/** An account in which the shop runs, for this test alone. */
export const openShop = () => running(shop);

import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action, need } from '../action.js';
import type { Cloud } from '../cloud.js';
import { type Tags, toPairs } from '../data.js';
import { badValue, refuse } from '../errors.js';
import { blocksOf } from './blocks.js';
import { LISTING, list } from './listing.js';
import {
  all,
  checkSameNetwork,
  createOnce,
  dependencyViolation,
  find,
  findAssociated,
  follow,
  insert,
  inVpc,
} from './resources.js';
import { visibleRoutes } from './routes.js';
import type { RouteTable, Subnet, Vpc } from './state.js';
import { tagsOnCreate } from './tags.js';

const ASSOCIATED = { State: 'associated' } as const;

export function addRouteTable(cloud: Cloud, vpc: Vpc, tags: Tags): RouteTable {
  const blocks = [...blocksOf(vpc), ...(vpc.ipv6Cidr ? [vpc.ipv6Cidr] : [])];
  const routes = blocks.map((destination) => ({ destination, target: 'local' }));
  return insert(cloud, 'routeTables', { vpcId: vpc.id, routes, tags });
}

function associations(cloud: Cloud, table: RouteTable): Ec2.RouteTableAssociation[] {
  const common = { RouteTableId: table.id, AssociationState: ASSOCIATED };
  const explicit = all(cloud, 'subnets')
    .filter((subnet) => subnet.routeTable?.id === table.id)
    .map((subnet) => ({
      ...common,
      Main: false,
      SubnetId: subnet.id,
      RouteTableAssociationId: subnet.routeTable?.associationId,
    }));
  if (!table.mainAssociationId) return explicit;
  return [{ ...common, Main: true, RouteTableAssociationId: table.mainAssociationId }, ...explicit];
}

function render(cloud: Cloud, table: RouteTable): Ec2.RouteTable {
  return {
    RouteTableId: table.id,
    VpcId: table.vpcId,
    OwnerId: cloud.state.account,
    Routes: visibleRoutes(cloud, table),
    Associations: associations(cloud, table),
    PropagatingVgws: (table.propagatingGateways ?? []).map((GatewayId) => ({ GatewayId })),
    Tags: toPairs(table.tags),
  };
}

const associatedSubnet = (cloud: Cloud, id: string): Subnet =>
  findAssociated(cloud, 'subnets', id, ({ routeTable }) => routeTable?.associationId);

const mainTableOf = (cloud: Cloud, associationId: string): RouteTable | undefined =>
  all(cloud, 'routeTables').find((table) => table.mainAssociationId === associationId);

export const routeTableActions = {
  CreateRouteTable: action(['VpcId!', 'ClientToken', 'TagSpecifications'], (cloud, input) => {
    const table = createOnce(cloud, 'routeTables', input, () => {
      const vpc = find(cloud, 'vpcs', input.VpcId);
      if (inVpc(cloud, 'routeTables', vpc.id).length >= 200) {
        refuse('RouteTableLimitExceeded', 'The maximum number of route tables has been reached.');
      }
      return addRouteTable(cloud, vpc, tagsOnCreate('routeTables', input));
    });
    return { RouteTable: render(cloud, table), ClientToken: input.ClientToken };
  }),

  DescribeRouteTables: action([...LISTING, 'RouteTableIds'], (cloud, input) => {
    const routeField =
      (field: keyof Ec2.Route & (`${string}Id` | 'DestinationCidrBlock' | 'State')) => (table: RouteTable) =>
        visibleRoutes(cloud, table).map((route) => route[field]);
    const page = list(cloud, 'routeTables', input, {
      ids: input.RouteTableIds,
      most: 100,
      filters: {
        'vpc-id': (table) => table.vpcId,
        'association.main': (table) => associations(cloud, table).map(({ Main }) => Main),
        'association.subnet-id': (table) => associations(cloud, table).map(({ SubnetId }) => SubnetId),
        'association.route-table-association-id': (table) =>
          associations(cloud, table).map(({ RouteTableAssociationId }) => RouteTableAssociationId),
        'route.destination-cidr-block': routeField('DestinationCidrBlock'),
        'route.egress-only-internet-gateway-id': routeField('EgressOnlyInternetGatewayId'),
        'route.gateway-id': routeField('GatewayId'),
        'route.instance-id': routeField('InstanceId'),
        'route.nat-gateway-id': routeField('NatGatewayId'),
        'route.state': routeField('State'),
      },
    });
    return { RouteTables: page.items.map((table) => render(cloud, table)), NextToken: page.token };
  }),

  EnableVgwRoutePropagation: action(['RouteTableId!', 'GatewayId!'], (cloud, { RouteTableId, GatewayId }) => {
    const table = find(cloud, 'routeTables', RouteTableId);
    table.propagatingGateways = [...(table.propagatingGateways ?? []), GatewayId];
  }),

  DeleteRouteTable: action(['RouteTableId!'], (cloud, input) => {
    const table = find(cloud, 'routeTables', input.RouteTableId);
    if (associations(cloud, table).length > 0) dependencyViolation('routeTables', table.id);
    delete cloud.state.routeTables[table.id];
  }),

  AssociateRouteTable: action(['RouteTableId!', 'SubnetId!'], (cloud, input) => {
    const table = find(cloud, 'routeTables', input.RouteTableId);
    const subnet = find(cloud, 'subnets', need(input.SubnetId, 'SubnetId'));
    checkSameNetwork(table, subnet);
    subnet.routeTable ??= { id: table.id, associationId: cloud.newId('rtbassoc') };
    if (subnet.routeTable.id !== table.id) {
      refuse(
        'Resource.AlreadyAssociated',
        `the association for route table ${table.id} conflicts with an existing association`,
      );
    }
    return { AssociationId: subnet.routeTable.associationId, AssociationState: ASSOCIATED };
  }),

  DisassociateRouteTable: action(['AssociationId!'], (cloud, input) => {
    if (mainTableOf(cloud, input.AssociationId)) {
      badValue(`cannot disassociate the main route table association ${input.AssociationId}`);
    }
    delete associatedSubnet(cloud, input.AssociationId).routeTable;
  }),

  ReplaceRouteTableAssociation: action(['AssociationId!', 'RouteTableId!'], (cloud, input) => {
    const table = find(cloud, 'routeTables', input.RouteTableId);
    const associationId = cloud.newId('rtbassoc');
    const main = mainTableOf(cloud, input.AssociationId);
    if (main) {
      checkSameNetwork(table, main);
      delete main.mainAssociationId;
      table.mainAssociationId = associationId;
      follow(cloud, 'vpcs', table.vpcId).mainRouteTableId = table.id;
    } else {
      const subnet = associatedSubnet(cloud, input.AssociationId);
      checkSameNetwork(table, subnet);
      subnet.routeTable = { id: table.id, associationId };
    }
    return { NewAssociationId: associationId, AssociationState: ASSOCIATED };
  }),
} satisfies Actions<Ec2.EC2>;

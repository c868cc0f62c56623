import type { Route as AwsRoute } from '@aws-sdk/client-ec2';
import { listRouteTables } from '../../../aws/listings.js';
import type { Reply } from '../../../aws/replies.js';
import { canonicalCidr } from '../../../model/cidr.js';
import { sortBy } from '../../../model/collections.js';
import { asId, isPrefixList } from '../../../model/id.js';
import type { Route } from '../../../model/kinds/network/routes.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Reader } from '../../reader.js';

export const isOfGatewayEndpoint = ({ DestinationPrefixListId, GatewayId }: AwsRoute): boolean =>
  Boolean(DestinationPrefixListId && GatewayId?.startsWith('vpce-'));

/** Nothing for the routes that AWS manages: the local one, propagated ones, and those of gateway endpoints. */
function toRoute(route: Reply<AwsRoute>): Route[] {
  const range = route.DestinationCidrBlock ?? route.DestinationIpv6CidrBlock;
  const to = range ? canonicalCidr(range) : route.DestinationPrefixListId;
  if (!to || route.Origin !== 'CreateRoute' || route.GatewayId === 'local' || isOfGatewayEndpoint(route)) return [];
  const via =
    route.GatewayId ??
    route.NatGatewayId ??
    route.InstanceId ??
    route.NetworkInterfaceId ??
    route.TransitGatewayId ??
    route.VpcPeeringConnectionId ??
    route.EgressOnlyInternetGatewayId ??
    asId('another target');
  const viaInterface = via === route.InstanceId ? route.NetworkInterfaceId : undefined;
  return [{ to, via, viaInterface, isBlackhole: route.State === 'blackhole' || undefined }];
}

export const routeTable: Reader<'RouteTable'> = {
  filters: { id: 'route-table-id' },

  list: async ({ aws }, filters) =>
    (await listRouteTables(aws, filters)).map(({ RouteTableId, VpcId, Routes = [], Associations = [], Tags }) => {
      const routes = sortBy(Routes.flatMap(toRoute), ({ to }) => to);
      return {
        id: RouteTableId,
        tags: fromAwsTags(Tags),
        fields: { vpc: VpcId, routes },
        facts: { isMain: Associations.some(({ Main }) => Main) },
        holds: [VpcId, ...routes.flatMap(({ to, via }) => (isPrefixList(to) ? [to, via] : [via]))],
      };
    }),
};

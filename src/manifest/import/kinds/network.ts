import { isInRouteSet, targetOf } from '../../../model/kinds/network/routes.js';
import type { SpecWriter } from '../writer.js';

export const subnet: SpecWriter<'Subnet'> = ({ fields: { routeTable } }, { refer }) => ({
  routeTable: routeTable && refer(routeTable),
});

export const natGateway: SpecWriter<'NatGateway'> = ({ fields: { subnet, elasticIp } }, { refer, leave }) => ({
  subnet: subnet && refer(subnet),
  elasticIp: elasticIp ? refer(elasticIp) : leave('elasticIp', 'It is a private gateway, with no public address.'),
});

export const routeTable: SpecWriter<'RouteTable'> = ({ fields, tags }, { refer, find, leave }) => {
  const own = fields.routes.filter((route) => !isInRouteSet(route, tags));
  const routes = own.map(({ to, via, viaInterface, isBlackhole }) => {
    const target = viaInterface && find('NetworkInterface', viaInterface) ? viaInterface : via;
    const { field } = targetOf(target);
    if (!field) return leave('routes', `A manifest cannot describe the route to ${to} via ${target}.`);
    if (isBlackhole && !find('Instance', via)) return leave('routes', `The route to ${to} leads nowhere.`);
    return { to, via: { [field]: refer(target) } };
  });
  return { routes };
};

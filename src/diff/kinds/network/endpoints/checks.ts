/** Refuses an endpoint that AWS would not make. Only what the plan changes is held against the service's offer. */
import { differs } from '../../../../model/json.js';
import type { Fields } from '../../../../model/kinds/index.js';
import { FULL_ACCESS } from '../../../../model/kinds/network/vpc-endpoint.js';
import { CHECK_REGION } from '../../../../model/problem.js';
import type { Scope } from '../../../contract/scope.js';
import { checkNewAddresses } from '../private-addresses.js';
import { requireIpv6 } from '../subnet-ipv6.js';
import { nameSlot, routeSlot } from './places.js';

type Endpoint = Fields<'VpcEndpoint'>;

function checkOffer({ service, type, subnets, privateDns, policy }: Endpoint, scope: Scope): void {
  const offers = scope.check('endpointOffers', service);
  const offer = offers?.find((one) => one.type === type);
  if (offers?.length === 0) scope.refuse('/spec/service', `This account sees no service ${service}.`, CHECK_REGION);
  else if (offers && !offer)
    scope.refuse(
      '/spec/service',
      `${service} has no endpoint of the type ${type}.`,
      `Use ${offers.map((one) => one.type).join(' or ')}.`,
    );
  if (!offer) return;
  for (const { zone } of subnets.filter((one) => !offer.zones.includes(one.zone)))
    scope.refuse('/spec/subnets', `${service} is not offered in ${zone}.`, `Keep to ${offer.zones.join(', ')}.`);
  if (privateDns && !offer.hasPrivateDns)
    scope.refuse('/spec/privateDns', `${service} has no private DNS name.`, 'Set privateDns: false.');
  if (differs(policy, FULL_ACCESS) && !offer.takesPolicy)
    scope.refuse('/spec/policy', `${service} takes no policy.`, 'Remove it.');
}

function claimPlaces({ vpc, service, routeTables, privateDns }: Endpoint, scope: Scope): void {
  for (const table of routeTables) {
    const cause = (rival: string) => `${rival} routes ${scope.label(table)} to ${service} too.`;
    scope.claim(routeSlot(table, service), '/spec/routeTables', cause, 'Give each table one endpoint for a service.');
  }
  if (!privateDns) return;
  const cause = (rival: string) => `${rival} has the private name of ${service} too.`;
  scope.claim(nameSlot(vpc, service), '/spec/privateDns', cause, 'Give one of them privateDns: false.');
  if (scope.withId('Vpc', vpc)?.fields?.dnsHostnames === false)
    scope.refuse(
      '/spec/privateDns',
      `${scope.label(vpc)} has dnsHostnames off.`,
      'Turn that on, or set privateDns: false.',
    );
}

function checkRivals({ vpc, service, routeTables, privateDns }: Endpoint, scope: Scope): void {
  const found = (scope.withId('Vpc', vpc)?.live && scope.check('endpointsTo', { vpc, service })) ?? [];
  const fix = 'Take that one over with lifecycle.adopt, or remove it first.';
  for (const rival of found.filter(({ id }) => !scope.graph.withId(id))) {
    const table = rival.routeTables.find((id) => routeTables.includes(id));
    if (table)
      scope.refuse('/spec/routeTables', `${rival.id} routes ${scope.label(table)} to ${service} already.`, fix);
    if (privateDns && rival.hasPrivateDns)
      scope.refuse('/spec/privateDns', `${rival.id} has the private name of ${service}.`, fix);
  }
}

/** `existing` is undefined for a new endpoint. */
export function checkEndpoint(existing: Endpoint | undefined, wanted: Endpoint, scope: Scope): void {
  const { type, subnets, ipAddressType } = wanted;
  claimPlaces(wanted, scope);
  if (!differs(existing, wanted)) return;
  checkOffer(wanted, scope);
  checkRivals(wanted, scope);
  if (type === 'gateway-load-balancer' && subnets.length !== 1)
    scope.refuse('/spec/subnets', 'An endpoint of this type is in exactly one subnet.', 'Declare one for each zone.');
  const moving = subnets.filter((one) => existing?.subnets.every((old) => differs(old, one)) ?? true);
  checkNewAddresses(moving, '/spec/subnets', scope);
  if (ipAddressType !== 'ipv4') for (const { subnet } of subnets) requireIpv6(subnet, '/spec/ipAddressType', scope);
}

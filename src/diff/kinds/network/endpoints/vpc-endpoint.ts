import { addressOf } from '../../../../model/address.js';
import { orNothing, sortedSet, valueOfKey } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import { differs, mapStrings } from '../../../../model/json.js';
import type { SubnetMapping } from '../../../../model/kinds/balancing/load-balancer.js';
import {
  describeStatement,
  normalStatements,
  policyDocument,
  type Statement,
} from '../../../../model/kinds/identity/statements.js';
import {
  ENDPOINT_TYPES,
  FULL_ACCESS,
  fullServiceName,
  ruleOfEndpoint,
  usualPrivateDns,
  usualType,
} from '../../../../model/kinds/network/vpc-endpoint.js';
import { alsoIgnoring, companionSpec } from '../../../contract/declaring.js';
import type { KindDiff } from '../../../contract/kind.js';
import { ec2Tags } from '../../../contract/ownership.js';
import type { Scope } from '../../../contract/scope.js';
import { tagSpecifications } from '../../../contract/tags.js';
import { resolveSubnets, showSubnets } from '../../balancing/balancers/subnets.js';
import { orDefaultGroup } from '../../security/group-swap.js';
import { ipv6RangesOf } from '../keys.js';
import { checkEndpoint } from './checks.js';
import { drawEndpoint, eraseEndpoint } from './drawing.js';
import { gatewaysFirst, placesOf } from './places.js';
import { awaitAvailable, changeEndpoint, deleteEndpoint, dnsInput, subnetInput } from './steps.js';

const ownGroupOf = (endpoint: string) => addressOf('SecurityGroup', endpoint);

/** An address counts only where the manifest fixes one. */
const observeSubnets = (found: SubnetMapping[], wanted: SubnetMapping[]) =>
  found.map((one) => ({
    ...one,
    privateIp: wanted.find(({ subnet }) => subnet === one.subnet)?.privateIp && one.privateIp,
  }));

/** A condition such as `aws:SourceVpc` takes an id, which a new VPC has yet to get. */
const resolvePolicy = (statements: Statement[], scope: Scope) =>
  normalStatements(
    statements.map((one) => ({
      ...one,
      conditions: mapStrings(one.conditions, (text) =>
        text.startsWith('Vpc/') ? scope.one({ refersTo: 'Vpc', name: text.slice(4), at: '/spec/policy' }).id : text,
      ),
    })),
  );

export const vpcEndpoint: KindDiff<'VpcEndpoint'> = {
  sharing: 'network',
  ownership: ec2Tags,

  expand: (declared) => alsoIgnoring(declared, 'allowFrom', ['securityGroups']),

  companions({ kind, name, address, spec }) {
    if (!spec.allowFrom) return [];
    const own = {
      ingress: [ruleOfEndpoint(spec)],
      egress: [],
      otherRules: 'remove' as const,
      ...companionSpec(kind, spec),
    };
    return [{ kind: 'SecurityGroup', name: `${name}-endpoint`, address: ownGroupOf(address), spec: own }];
  },

  resolve(spec, scope) {
    const { vpc, graph, node } = scope;
    const { type = usualType(spec) } = spec;
    const service = fullServiceName(spec.service, graph.inquiry.snapshot.region);
    const subnets = spec.subnets.length > 0 ? resolveSubnets(spec.subnets, scope).subnets : [];
    const [tables, named] = [scope.all(spec.routeTables), scope.all(spec.securityGroups)];
    scope.requireInVpc(
      vpc,
      subnets.flatMap(({ subnet }) => scope.withId('Subnet', subnet) ?? []),
      '/spec/subnets',
    );
    scope.requireInVpc(vpc, tables, '/spec/routeTables');
    scope.requireInVpc(vpc, named, '/spec/securityGroups');
    const own = spec.allowFrom && graph.at(ownGroupOf(node.address));
    const groups: Id[] = sortedSet([...(own ? [own] : []), ...named].map(({ id }) => id));
    return {
      vpc,
      service,
      type,
      routeTables: tables.map(({ id }) => id),
      subnets,
      securityGroups: type === 'interface' ? orDefaultGroup(groups, vpc, scope) : [],
      privateDns: spec.privateDns ?? usualPrivateDns(type, service),
      policy: spec.policy ? resolvePolicy(spec.policy, scope) : FULL_ACCESS,
    };
  },

  observe: ({ fields }, wanted) => ({ ...fields, subnets: observeSubnets(fields.subnets, wanted.subnets) }),

  forces: ({ fields, facts }, wanted) => [
    ...(/^(failed|rejected|expired)$/.test(facts.state) ? ['state'] : []),
    ...(wanted.type === 'gateway-load-balancer' &&
    differs(observeSubnets(fields.subnets, wanted.subnets), wanted.subnets)
      ? ['subnets']
      : []),
  ],

  leftBehind: ({ facts }) => facts.extras,

  create(wanted, steps) {
    const { vpc, service, type, routeTables, subnets, securityGroups, policy, ipAddressType } = wanted;
    const { SubnetIds, SubnetConfigurations } = subnetInput(subnets);
    const input = {
      VpcId: vpc,
      ServiceName: service,
      VpcEndpointType: valueOfKey(ENDPOINT_TYPES, type),
      RouteTableIds: orNothing(routeTables),
      SubnetIds,
      SubnetConfigurations,
      SecurityGroupIds: orNothing(securityGroups),
      IpAddressType: ipAddressType === 'ipv4' ? undefined : ipAddressType,
      // Whether AWS turns private DNS on unasked has varied.
      ...(type === 'interface' && dnsInput(wanted)),
      PolicyDocument: differs(policy, FULL_ACCESS) ? policyDocument(policy) : undefined,
      TagSpecifications: tagSpecifications(steps.tags, 'vpc-endpoint'),
    };
    const uses = [...(ipAddressType === 'ipv4' ? [] : ipv6RangesOf(subnets)), ...gatewaysFirst(wanted, steps)];
    const created = steps.create('ec2:CreateVpcEndpoint', input, { uses, occupies: placesOf(wanted) });
    awaitAvailable(created, steps, routeTables);
    return {};
  },

  update(existing, wanted, steps) {
    checkEndpoint(steps.live && existing, wanted, steps);
    if (steps.live) changeEndpoint(existing, wanted, steps);
  },

  delete: deleteEndpoint,

  show: ({ subnets, policy }) => ({ subnets: showSubnets(subnets), policy: policy.map(describeStatement) }),

  draw: drawEndpoint,
  erase: eraseEndpoint,
};

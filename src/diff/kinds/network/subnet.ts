import { cidrContains, cidrsOverlap } from '../../../model/cidr.js';
import type { Id } from '../../../model/id.js';
import type { Fields } from '../../../model/kinds/index.js';
import { rangeIn } from '../../../model/kinds/network/ranges.js';
import { subnet as model } from '../../../model/kinds/network/subnet.js';
import { writeSettings } from '../../../model/setting.js';
import type { Drafter } from '../../contract/drafter.js';
import { retireesOf } from '../../contract/graph.js';
import type { KindDiff } from '../../contract/kind.js';
import { ec2Tags } from '../../contract/ownership.js';
import { tagSpecifications } from '../../contract/tags.js';
import { drawSubnet } from './drawing.js';
import { hasEndpointRoutes, leftBySubnets } from './keys.js';
import { rangesOf, requireZone } from './requirements.js';
import { ACL_PART, changeAcl, observeAcl } from './subnet-acl.js';
import { changeIpv6, observeIpv6 } from './subnet-ipv6.js';

function checkRange({ vpc, cidr }: Fields<'Subnet'>, steps: Drafter<'Subnet'>): void {
  const network = steps.withId('Vpc', vpc);
  const ranges = rangesOf(network);
  const at = '/spec/cidr';
  if (ranges.length > 0 && !ranges.some((range) => cidrContains(range, cidr))) {
    steps.refuse(at, `${cidr} is outside ${steps.label(vpc)}.`, `Choose a range within ${ranges.join(' or ')}.`);
  }
  for (const { address, wanted } of steps.graph.declaredOf('Subnet')) {
    if (address === steps.node.address || wanted?.vpc !== vpc || !cidrsOverlap(wanted.cidr, cidr)) continue;
    steps.refuse(at, `${cidr} overlaps ${address}.`, 'Give each subnet a range of its own.');
  }
  const ours = steps.graph.candidatesOf('Subnet');
  for (const taken of (network?.live && steps.check('subnetRanges', vpc)) ?? []) {
    if (!cidrsOverlap(taken, cidr) || ours.some(({ fields }) => fields.vpc === vpc && fields.cidr === taken)) continue;
    const cause = `${cidr} overlaps ${taken}, a subnet that is not this stack's.`;
    steps.refuse(at, cause, 'Choose a free range, or take that subnet over with lifecycle.adopt.');
  }
}

function retireesInTheWay({ vpc, cidr }: Fields<'Subnet'>, { graph }: Drafter<'Subnet'>): Id[] {
  const retirees = graph.nodesOf('Subnet').flatMap(retireesOf);
  return retirees.filter(({ fields }) => fields.vpc === vpc && cidrsOverlap(fields.cidr, cidr)).map(({ id }) => id);
}

function associate(existing: Id | undefined, RouteTableId: Id | undefined, steps: Drafter<'Subnet'>): void {
  const AssociationId = steps.live?.facts.associationId;
  const relations = {
    readies: [steps.id, ...(existing ? [leftBySubnets(existing)] : [])],
    releases: existing ? [existing] : [],
    gatedBy: RouteTableId && [hasEndpointRoutes(RouteTableId)],
  };
  const summary = `use ${RouteTableId ? steps.label(RouteTableId) : "the VPC's main route table"}`;
  if (!RouteTableId) steps.call(summary, 'ec2:DisassociateRouteTable', { AssociationId }, relations);
  else if (existing)
    steps.call(summary, 'ec2:ReplaceRouteTableAssociation', { AssociationId, RouteTableId }, relations);
  else steps.call(summary, 'ec2:AssociateRouteTable', { SubnetId: steps.id, RouteTableId }, relations);
}

export const subnet: KindDiff<'Subnet'> = {
  sharing: 'network',
  ownership: ec2Tags,

  resolve({ zone, routeTable, networkAcl }, scope) {
    const { vpc } = scope;
    const table = scope.maybe(routeTable);
    scope.requireInRegion(zone, '/spec/zone');
    scope.requireInVpc(vpc, table ? [table] : [], '/spec/routeTable');
    const acl = scope.maybe(networkAcl);
    scope.requireInVpc(vpc, acl ? [acl] : [], '/spec/networkAcl');
    return { vpc, routeTable: table?.id, ...(acl && { networkAcl: acl.id }) };
  },

  observe: (live, wanted, scope) => ({
    ...live.fields,
    ipv6: observeIpv6(live, wanted),
    assignIpv6: wanted.assignIpv6 === undefined ? undefined : live.fields.assignIpv6,
    networkAcl: observeAcl(live, wanted.networkAcl, scope),
  }),

  parts: ({ networkAcl }) => (networkAcl ? [ACL_PART] : []),

  create(wanted, steps) {
    checkRange(wanted, steps);
    requireZone(wanted.zone, steps);
    const input = {
      VpcId: wanted.vpc,
      ...writeSettings(model.fields, wanted),
      TagSpecifications: tagSpecifications(steps.tags, 'subnet'),
    };
    const occupies = retireesInTheWay(wanted, steps);
    const ifStuck = {
      at: '/spec/cidr',
      cause: `${wanted.cidr} overlaps ${occupies.join(', ')}, which is in use until this subnet exists.`,
      fix: 'Give it a free range, and take this one in a second apply if you need it.',
    };
    const around = rangesOf(steps.withId('Vpc', wanted.vpc)).filter((range) => cidrContains(range, wanted.cidr));
    const uses = around.map((range) => rangeIn(wanted.vpc, range));
    steps.create('ec2:CreateSubnet', input, { uses, occupies, ifStuck: occupies.length > 0 ? ifStuck : undefined });
    return { routeTable: undefined, networkAcl: undefined };
  },

  update(existing, wanted, steps) {
    const { routeTable } = wanted;
    changeIpv6(existing, wanted, steps);
    if (existing.networkAcl !== wanted.networkAcl)
      steps.changing('networkAcl', () => changeAcl(existing.networkAcl, wanted, steps));
    if (existing.routeTable !== routeTable)
      steps.changing('routeTable', () => associate(existing.routeTable, routeTable, steps));
  },

  delete({ id, fields: { routeTable }, facts }, steps) {
    // A table is deleted only once it is disassociated. Whatever is in the subnet keeps its routes to the end.
    if (routeTable && steps.graph.isRetiring(routeTable)) {
      const input = { AssociationId: facts.associationId };
      steps.call('leave its route table', 'ec2:DisassociateRouteTable', input, {
        deletes: [id],
        releases: [routeTable],
      });
    }
    steps.delete('ec2:DeleteSubnet', { SubnetId: id });
  },

  draw: drawSubnet,
};

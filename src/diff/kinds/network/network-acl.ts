import { isIpv6 } from '../../../model/cidr.js';
import { describeAclRule } from '../../../model/kinds/network/network-acl.js';
import { DIRECTIONS, type Direction, hasPorts, isIcmp, protocolNumber } from '../../../model/kinds/security/rules.js';
import type { AclEntry, AclRule } from '../../../model/network.js';
import type { Draft, Relations } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { KindDiff } from '../../contract/kind.js';
import { ec2Tags } from '../../contract/ownership.js';
import type { Scope } from '../../contract/scope.js';
import { tagSpecifications } from '../../contract/tags.js';
import { ACL_QUOTA, type AclEdit, diffAclEntries, onlyOpens } from '../../sets/acl-entries.js';
import { settlingToFilter } from '../balancing/targets/in-use.js';
import { leftBySubnets } from './keys.js';

type Steps = Drafter<'NetworkAcl'>;

const diffOf = (wanted: AclRule[], direction: Direction, { node }: Scope<'NetworkAcl'>) =>
  diffAclEntries(node.current?.facts[direction] ?? [], wanted);

const entryInput = ({ number, isAllowed, cidr, protocol, fromPort, toPort }: AclEntry) => ({
  RuleNumber: number,
  RuleAction: isAllowed ? ('allow' as const) : ('deny' as const),
  Protocol: protocolNumber(protocol),
  [isIpv6(cidr) ? 'Ipv6CidrBlock' : 'CidrBlock']: cidr,
  PortRange: hasPorts(protocol) ? { From: fromPort, To: toPort } : undefined,
  IcmpTypeCode: isIcmp(protocol) ? { Type: fromPort, Code: toPort } : undefined,
});

function draftEdit({ old, next }: AclEdit, direction: Direction, steps: Steps, relations: Relations): Draft {
  const list = { NetworkAclId: steps.id, Egress: direction === 'egress' };
  if (!next) {
    const input = { ...list, RuleNumber: old?.number };
    return steps.call(`delete ${direction} entry ${old?.number}`, 'ec2:DeleteNetworkAclEntry', input, relations);
  }
  const summary = `${describeAclRule(next, direction)} as entry ${next.number}`;
  const call = old ? 'ec2:ReplaceNetworkAclEntry' : 'ec2:CreateNetworkAclEntry';
  return steps.call(summary, call, { ...list, ...entryInput(next) }, relations);
}

function hazardsOf({ old, next, isUnsafe }: AclEdit, direction: Direction): Relations['hazards'] {
  const reason = isUnsafe && `its ${direction} is too full to change in a safe order, so for a moment it may`;
  return {
    downtime: reason && (old?.isAllowed || next?.isAllowed === false) && `${reason} drop what it is to allow`,
    exposure: reason && (!old?.isAllowed || next?.isAllowed) && `${reason} pass what it is to deny`,
  };
}

function changeEntries(wanted: AclRule[], direction: Direction, steps: Steps): void {
  const { edits } = diffOf(wanted, direction, steps);
  const most = Math.max(...[false, true].map((family) => wanted.filter(({ cidr }) => isIpv6(cidr) === family).length));
  if (edits.length > 0 && most > ACL_QUOTA)
    steps.warn(`${most} ${direction} entries are more than AWS's default quota of ${ACL_QUOTA} an ACL.`);
  const lastOpening = edits.findLastIndex(onlyOpens);
  let last: Draft | undefined;
  for (const [position, edit] of edits.entries()) {
    // An edit that has to precede an opening gets no stage, or that order would count as downtime.
    const stage = onlyOpens(edit) ? 'open' : position > lastOpening ? 'close' : undefined;
    const inUse: Relations = { stage, settles: stage === 'close' ? settlingToFilter(steps) : undefined };
    last = draftEdit(edit, direction, steps, {
      ...(steps.live && inUse),
      after: [last],
      // A subnet meets an ACL only once that is complete, and leaves before the edits that are meant for others.
      readies: [steps.id],
      gatedBy: [leftBySubnets(steps.id)],
      hazards: hazardsOf(edit, direction),
    });
  }
}

export const networkAcl: KindDiff<'NetworkAcl'> = {
  sharing: 'network',
  ownership: ec2Tags,

  resolve: ({ ingress, egress }, { vpc }) => ({ vpc, ingress, egress }),

  create({ vpc }, steps) {
    steps.create('ec2:CreateNetworkAcl', {
      VpcId: vpc,
      TagSpecifications: tagSpecifications(steps.tags, 'network-acl'),
    });
    return { ingress: [], egress: [] };
  },

  update(_, wanted, steps) {
    if (steps.live?.facts.isDefault)
      steps.refuse('/spec/lifecycle/adopt', "This is the VPC's default ACL, which goes with the VPC.", 'Remove adopt.');
    for (const direction of DIRECTIONS)
      steps.changing(direction, () => changeEntries(wanted[direction], direction, steps));
  },

  delete: ({ id }, steps) => steps.delete('ec2:DeleteNetworkAcl', { NetworkAclId: id }),

  show: (fields) =>
    Object.fromEntries(DIRECTIONS.map((way) => [way, fields[way].map((rule) => describeAclRule(rule, way))])),
  ordered: /^(ingress|egress)$/,

  draw(network, { ingress, egress }, scope) {
    network.acls[scope.node.id] = {
      ingress: diffOf(ingress, 'ingress', scope).entries,
      egress: diffOf(egress, 'egress', scope).entries,
    };
  },
};

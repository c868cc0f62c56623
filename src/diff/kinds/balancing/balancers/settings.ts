/** The steps that change a network or application load balancer itself, apart from its listeners. */
import type { IpAddressType } from '@aws-sdk/client-elastic-load-balancing-v2';
import { chunks } from '../../../../model/collections.js';
import { describeIpv6 } from '../../../../model/kinds/balancing/balancer-extras.js';
import type { Fields } from '../../../../model/kinds/index.js';
import type { Draft, Relations } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { swapGroups } from '../../security/group-swap.js';
import { attributesToSet } from '../attributes.js';
import { callsTo } from './calls.js';
import { privateLinkInput } from './extras.js';
import { moveSubnets } from './subnet-moves.js';

type Balancer = Fields<'LoadBalancer'>;
type Steps = Drafter<'LoadBalancer'>;

const MOST_ATTRIBUTES_A_CALL = 20;

function awaitActive(steps: Steps): Draft | undefined {
  if (steps.live && steps.live.facts.state !== 'provisioning') return undefined;
  const keep = steps.live ? undefined : 'required';
  return steps.wait('wait until it is active', 'balancerActive', { balancer: steps.id }, { stage: 'join', keep });
}

function setAddressType(existing: Balancer, wanted: Balancer, steps: Steps, after: Relations['after']): Draft {
  const IpAddressType = wanted.ipAddressType as IpAddressType;
  if (IpAddressType === 'ipv4' && existing.extras?.sourceNat) {
    steps.refuse('/spec/ipAddressType', 'It uses source NAT, which needs IPv6.', 'Turn that off in AWS first.');
  }
  const input = { LoadBalancerArn: steps.id, IpAddressType };
  return steps.call(`serve ${IpAddressType}`, 'elbv2:SetIpAddressType', input, {
    after,
    drops: IpAddressType === 'ipv4' ? describeIpv6(existing.extras) : [],
    hazards: { 'address-change': IpAddressType !== 'dualstack' && `keeps only the addresses of ${IpAddressType}` },
  });
}

/** While it has IPv6 addresses, each of its subnets needs an IPv6 range. So it gives them up first, and gets them last. */
export function moveAddresses(existing: Balancer, wanted: Balancer, steps: Steps): void {
  const active = awaitActive(steps);
  const isRetyped = existing.ipAddressType !== wanted.ipAddressType;
  const first = isRetyped && wanted.ipAddressType === 'ipv4' && setAddressType(existing, wanted, steps, [active]);
  moveSubnets(existing, wanted, steps, first || active);
  if (isRetyped && !first) setAddressType(existing, wanted, steps, callsTo('elbv2:SetSubnets', steps));
}

export function setSecurityGroups(existing: Balancer, wanted: Balancer, steps: Steps): void {
  const extras = wanted.extras?.exemptsPrivateLink ? wanted.extras : existing.extras;
  const set = (summary: string, SecurityGroups: string[] | undefined, relations: Relations) => {
    const input = { LoadBalancerArn: steps.id, SecurityGroups, ...privateLinkInput(extras) };
    return steps.call(summary, 'elbv2:SetSecurityGroups', input, relations);
  };
  swapGroups(existing.securityGroups ?? [], wanted.securityGroups ?? [], steps, set);
  const isOwed = extras?.exemptsPrivateLink && !existing.extras?.exemptsPrivateLink;
  if (isOwed && callsTo('elbv2:SetSecurityGroups', steps).length === 0)
    set('exempt PrivateLink traffic', wanted.securityGroups, { stage: 'open' });
}

export function setAttributes(existing: Balancer, wanted: Balancer, steps: Steps): void {
  const changed = attributesToSet(existing, wanted, steps);
  // AWS takes the keys under ipv6 only once it has such addresses.
  const after = changed.some(({ Key }) => Key.startsWith('ipv6.')) ? callsTo('elbv2:SetIpAddressType', steps) : [];
  for (const Attributes of chunks(changed, MOST_ATTRIBUTES_A_CALL)) {
    const input = { LoadBalancerArn: steps.id, Attributes };
    steps.call(
      'set attributes',
      'elbv2:ModifyLoadBalancerAttributes',
      input,
      after.length > 0 ? { after } : { stage: 'join' },
    );
  }
}

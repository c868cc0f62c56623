/** What has to be there for AWS to make something in a network. */
import type { Id } from '../../../model/id.js';
import { isPlaceholder } from '../../../model/placeholder.js';
import type { Referent } from '../../contract/references.js';
import type { Scope } from '../../contract/scope.js';

export function requireZone(zone: string, scope: Scope): void {
  const zones = scope.check('zones', scope.graph.inquiry.snapshot.region);
  if (zones && !zones.includes(zone))
    scope.refuse('/spec/zone', `This account has no zone ${zone}.`, `Choose one of ${zones.join(', ')}.`);
}

/** The IPv4 ranges that a VPC is to have, secondary ones included. None if the VPC is not known. */
export function rangesOf(vpc: Referent<'Vpc'> | undefined): string[] {
  const { cidr, secondaryCidrs } = vpc?.fields ?? {};
  return (!secondaryCidrs && vpc?.live?.facts.ranges) || (cidr ? [cidr, ...(secondaryCidrs ?? [])] : []);
}

/** Someone else's gateway: null if the VPC has none, and undefined if that is not known. */
export function othersGateway(vpc: Id, scope: Scope): Id | null | undefined {
  const id = isPlaceholder(vpc) ? null : scope.check('attachedGateway', vpc);
  return id && scope.graph.withId(id) ? null : id;
}

/** For an Elastic IP, which AWS gives only to what is in a VPC with an internet gateway. */
export function requireGateway(vpc: Id, scope: Scope): void {
  const hasOwn = scope.graph.declaredOf('InternetGateway').some(({ wanted }) => wanted?.vpc === vpc);
  if (hasOwn || othersGateway(vpc, scope) !== null) return;
  const cause = `An Elastic IP needs an internet gateway, and ${scope.label(vpc)} has none.`;
  scope.refuse('/spec/elasticIp', cause, 'Declare an InternetGateway.');
}

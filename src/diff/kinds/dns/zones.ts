/** Picks the hosted zone for a name. trueup makes no zones. */
import type { Id } from '../../../model/id.js';
import {
  describeChoice,
  type HostedZone,
  isChosen,
  withLongestName,
  type ZoneChoice,
  zonesAround,
} from '../../../model/kinds/dns/zones.js';
import { isPlaceholder } from '../../../model/placeholder.js';
import type { Scope } from '../../contract/scope.js';

interface Wish {
  name: string;
  /** The manifest's `zone`. */
  zone?: ZoneChoice | undefined;
  /** The zones to choose from, if not all. */
  among?: HostedZone[] | undefined;
  /** The VPC whose private zones come first. Without one the name is for the internet. */
  vpc?: Id | undefined;
  /** Where a problem points. */
  at: string;
}

const describeZone = ({ id, isPrivate }: HostedZone) => `${id} (${isPrivate ? 'private' : 'public'})`;

/** A private zone of another VPC answers nobody here, so it counts only where the manifest names it. */
function bestZones(around: HostedZone[], { zone, vpc }: Wish, scope: Scope): HostedZone[] {
  const mayBePrivate = vpc && !isPlaceholder(vpc) && around.some(({ isPrivate }) => isPrivate);
  const ofVpc = (mayBePrivate && scope.ask('zonesOfVpc', vpc)) || [];
  const ranks = [
    around.filter(({ id }) => ofVpc.includes(id)),
    around.filter(({ isPrivate }) => !isPrivate),
    zone ? around : [],
  ];
  return withLongestName(ranks.find(({ length }) => length > 0) ?? []);
}

function refuseMissing(zones: HostedZone[], { name, zone, vpc, at }: Wish, scope: Scope): void {
  const { account } = scope.graph.inquiry.snapshot;
  const named = zone && zones.find((one) => isChosen(one, zone));
  if (named) scope.refuse(at, `${name} does not lie in the hosted zone ${named.name}.`, 'Give the name in full.');
  else if (zone)
    scope.refuse(at, `There is no hosted zone ${describeChoice(zone)} in account ${account}.`, 'Check it.');
  else {
    const which = vpc ? `no public hosted zone, and no private one of ${scope.label(vpc)},` : 'no public hosted zone';
    const fix = 'Check the name, or create the zone in Route 53. trueup makes no zones.';
    scope.refuse(at, `Account ${account} has ${which} for ${name}.`, fix);
  }
}

/** Undefined while a question is open, or once the wish has been refused. */
export function chooseZone(wish: Wish, scope: Scope): HostedZone | undefined {
  const zones = wish.among ?? scope.ask('hostedZones', 'all');
  if (!zones) return undefined;
  const best = bestZones(zonesAround(zones, wish.name, wish.zone), wish, scope);
  if (best.length === 1) return best[0];
  if (best.length === 0) refuseMissing(zones, wish, scope);
  else {
    const cause = `Several hosted zones fit ${wish.name} equally: ${best.map(describeZone).join(', ')}.`;
    scope.refuse(wish.at, cause, 'Give the id of one as zone.');
  }
  return undefined;
}

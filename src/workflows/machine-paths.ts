/** Traces the paths between machines that the rules of security groups declare. Only `reach` knows of routes and ACLs. */
import { groupByEach } from '../model/collections.js';
import { type Declared, type Desired, isOfKind } from '../model/desired.js';
import { ruleOfEndpoint } from '../model/kinds/network/vpc-endpoint.js';
import type { RuleSpec } from '../model/kinds/security/rules.js';
import { type Reference, referencesIn } from '../model/reference.js';
import { describePorts, EVERYTHING, NOTHING, type Ports, portsOf } from '../reach/ports.js';
import { intersect, unite } from '../reach/spans.js';
import { describeReference, type Tracer } from './tracer.js';

/** A group with more members is one box, or its arrows would hide all else. */
const MOST_DRAWN_MEMBERS = 3;

/** A security group, which the manifests may only refer to. */
interface Group {
  key: string;
  isDeclared: boolean;
  draw(): string[];
}

/** One end of a path: a member of some groups, or a box for all the members of one. */
interface End {
  key: string;
  groups: Group[];
  draw(): string[];
}

const isBalancer = ({ kind }: Declared) => kind === 'LoadBalancer' || kind === 'ClassicLoadBalancer';
const isEndpoint = ({ kind }: Declared) => kind === 'VpcEndpoint';
const isMember = (one: Declared) =>
  isBalancer(one) || isEndpoint(one) || one.kind === 'Instance' || one.kind === 'AutoScalingGroup';

const portsIn = ({ traffic }: RuleSpec) => unite(...traffic.map(portsOf));

class Members {
  readonly #byGroup: Map<string, Declared[]>;
  readonly #egress = new Map<string, RuleSpec[] | undefined>();

  constructor(
    private readonly tracer: Tracer,
    { resources }: Desired,
  ) {
    this.#byGroup = groupByEach(
      resources.filter(isMember),
      (one) => new Set(this.#groupsOf(one).map(({ key }) => key)),
    );
    for (const one of resources) if (isOfKind(one, 'SecurityGroup')) this.#egress.set(one.address, one.spec.egress);
  }

  declaredGroup(declared: Declared): Group {
    return { key: declared.address, isDeclared: true, draw: () => [this.tracer.declared(declared)] };
  }

  groupsAt(reference: Reference): Group[] {
    const found = this.tracer.find(reference).map((one) => this.declaredGroup(one));
    const draw = () => this.tracer.follow(reference);
    return found.length > 0 ? found : [{ key: describeReference(reference), isDeclared: false, draw }];
  }

  groupsNamedBy({ peers }: RuleSpec): Group[] {
    return peers.flatMap((peer) => (typeof peer === 'string' ? [] : this.groupsAt(peer)));
  }

  /** A machine has the groups of its interfaces too, and its template's unless it names its own. */
  #groupsOf(declared: Declared): Group[] {
    const { spec } = declared;
    const own = ('securityGroups' in spec && spec.securityGroups) || [];
    return referencesIn(isBalancer(declared) || isEndpoint(declared) ? own : spec).flatMap((reference) => {
      const { refersTo } = reference;
      if (refersTo === 'SecurityGroup') return this.groupsAt(reference);
      const lendsGroups = refersTo === 'NetworkInterface' || (refersTo === 'LaunchTemplate' && own.length === 0);
      return lendsGroups ? this.tracer.find(reference).flatMap((one) => this.#groupsOf(one)) : [];
    });
  }

  /** What a load balancer sends is drawn by way of its listeners, so it is no source here. */
  endsIn(group: Group, side: 'source' | 'destination'): End[] {
    const all = this.#byGroup.get(group.key) ?? [];
    const members = side === 'source' ? all.filter((one) => !isBalancer(one) && !isEndpoint(one)) : all;
    const ends = members.map((one) => ({
      key: one.address,
      groups: this.#groupsOf(one),
      draw: () => [this.tracer.declared(one)],
    }));
    const isOneBox = all.length === 0 || members.length > MOST_DRAWN_MEMBERS;
    return isOneBox ? [{ ...group, groups: [group, ...ends.flatMap(({ groups }) => groups)] }] : ends;
  }

  /** The ports that may leave one end for the other. No manifest says whether a range holds a machine, so any may. */
  egressBetween(from: End, to: End): Ports {
    const mayMean = (rule: RuleSpec) =>
      rule.peers.some((peer) => typeof peer === 'string') ||
      this.groupsNamedBy(rule).some(
        ({ key }) => key.startsWith('PrefixList/') || to.groups.some((group) => group.key === key),
      );
    const allowedBy = ({ key }: Group) => this.#egress.get(key)?.filter(mayMean).map(portsIn) ?? [EVERYTHING];
    return unite(...from.groups.flatMap(allowedBy));
  }
}

/** The ingress of a group from elsewhere is not in the manifests, so an egress rule that names it stands for the path. */
function grantsIn(members: Members, declared: Declared): { from: Group; to: Group; ports: Ports }[] {
  if (!isOfKind(declared, 'SecurityGroup') && !isOfKind(declared, 'SecurityGroupRules')) return [];
  const { spec } = declared;
  const peersIn = (rules: RuleSpec[] = []) =>
    rules.flatMap((rule) => members.groupsNamedBy(rule).map((peer) => ({ peer, ports: portsIn(rule) })));
  return ('group' in spec ? members.groupsAt(spec.group) : [members.declaredGroup(declared)]).flatMap((own) => [
    ...peersIn(spec.ingress).map(({ peer, ports }) => ({ from: peer, to: own, ports })),
    ...peersIn(spec.egress).flatMap(({ peer, ports }) => (peer.isDeclared ? [] : { from: own, to: peer, ports })),
  ]);
}

function traceEndpoint(tracer: Tracer, members: Members, endpoint: Declared<'VpcEndpoint'>): void {
  const rule = ruleOfEndpoint(endpoint.spec);
  const sources = [
    ...rule.peers.flatMap((peer) => (typeof peer === 'string' ? tracer.node('client', peer) : [])),
    ...members.groupsNamedBy(rule).flatMap((group) => members.endsIn(group, 'source').flatMap((end) => end.draw())),
  ];
  if (sources.length > 0) tracer.link(sources, [tracer.declared(endpoint)], describePorts(portsIn(rule)));
}

export function traceMachines(tracer: Tracer, desired: Desired): void {
  const members = new Members(tracer, desired);
  for (const declared of desired.resources)
    if (isOfKind(declared, 'VpcEndpoint')) traceEndpoint(tracer, members, declared);
  const paths = new Map<string, { from: End; to: End; ports: Ports }>();
  for (const grant of desired.resources.flatMap((declared) => grantsIn(members, declared)))
    for (const from of members.endsIn(grant.from, 'source'))
      for (const to of members.endsIn(grant.to, 'destination')) {
        const key = `${from.key} ${to.key}`;
        const passing = intersect(grant.ports, members.egressBetween(from, to));
        const isLoop = from.key === to.key && from.key.startsWith('Instance/');
        if (passing.length > 0 && !isLoop)
          paths.set(key, { from, to, ports: unite(paths.get(key)?.ports ?? NOTHING, passing) });
      }
  for (const { from, to, ports } of paths.values()) tracer.link(from.draw(), to.draw(), describePorts(ports));
}

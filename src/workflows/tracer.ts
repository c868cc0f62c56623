/** Collects the boxes and arrows of `trueup graph`, and finds what a reference means among the manifests. */
import { addressOf, type Kind } from '../model/address.js';
import { groupBy, isDefined } from '../model/collections.js';
import { type Declared, type Desired, isOfKind } from '../model/desired.js';
import type { TargetSpec } from '../model/kinds/balancing/targets.js';
import type { Peer } from '../model/kinds/security/rules.js';
import { managedTags } from '../model/ownership.js';
import type { PathEdge, PathNode } from '../model/paths.js';
import { describeTags, matchesTags, type Reference, referencesIn } from '../model/reference.js';

type Balancer = Declared<'LoadBalancer'> | Declared<'ClassicLoadBalancer'>;

const ROLES: Partial<Record<Kind, PathNode['role']>> = {
  SecurityGroup: 'client',
  PrefixList: 'client',
  LoadBalancer: 'balancer',
  ClassicLoadBalancer: 'balancer',
  Certificate: 'certificate',
  TargetGroup: 'group',
};

function captionOf(declared: Declared): string | undefined {
  if (isOfKind(declared, 'LoadBalancer')) return `${declared.spec.type}, ${declared.spec.scheme}`;
  if (isOfKind(declared, 'ClassicLoadBalancer')) return declared.spec.scheme;
  if (isOfKind(declared, 'TargetGroup')) {
    const { protocol, port, targetType } = declared.spec;
    return protocol ? `${protocol} ${port}` : targetType;
  }
  if (isOfKind(declared, 'Certificate')) return declared.spec.domains.join(', ');
  if (isOfKind(declared, 'VpcEndpoint')) return declared.spec.service;
  if (isOfKind(declared, 'Instance')) return declared.spec.type;
  if (!isOfKind(declared, 'AutoScalingGroup')) return undefined;
  const { min, max } = declared.spec.size;
  return min === max ? `size ${min}` : `size ${min} to ${max}`;
}

/** The role of a machine, which may come from its template. */
function roleOf(declared: Declared | undefined, resources: Declared[]): string | undefined {
  if (!declared || ('instanceProfile' in declared.spec && declared.spec.instanceProfile)) return undefined;
  const addresses = referencesIn(declared.spec).flatMap((one) =>
    'name' in one ? addressOf(one.refersTo, one.name) : [],
  );
  const named = (kind: Kind) => addresses.find((address) => address.startsWith(`${kind}/`));
  const template = named('LaunchTemplate');
  return (
    named('Role') ??
    (template &&
      roleOf(
        resources.find(({ address }) => address === template),
        resources,
      ))
  );
}

export function describeReference(reference: Reference): string {
  if ('tags' in reference) return `tagged ${describeTags(reference.tags)}`;
  if ('id' in reference) return reference.id;
  return 'name' in reference ? reference.name : reference.awsName;
}

function linesOf(target: { ip: string } | { function: string } | { autoScalingGroup: string }): string[] {
  if ('ip' in target) return [target.ip];
  return 'function' in target
    ? ['Lambda function', target.function.replace(/^.*:function:/, '')]
    : ['AutoScalingGroup', target.autoScalingGroup];
}

export class Tracer {
  readonly nodes = new Map<string, PathNode>();
  readonly edges = new Map<string, PathEdge>();
  readonly #byKind: Map<string, Declared[]>;

  constructor(private readonly desired: Desired) {
    this.#byKind = groupBy(desired.resources, ({ kind }) => kind);
  }

  node(role: PathNode['role'], id: string, lines = [id]): string {
    this.nodes.set(id, { id, role, lines });
    return id;
  }

  declared(declared: Declared): string {
    const { kind, address } = declared;
    const lines = [address, captionOf(declared), roleOf(declared, this.desired.resources)];
    return this.node(ROLES[kind] ?? 'target', address, lines.filter(isDefined));
  }

  link(sources: string[], destinations: string[], label = ''): void {
    for (const from of sources)
      for (const to of destinations) this.edges.set(`${from} ${to} ${label}`, { from, to, label });
  }

  /** The declared resources that a reference leads to. */
  find(reference: Reference): Declared[] {
    const kind = reference.refersTo;
    const isMeant = ({ address, name, spec }: Declared) =>
      'tags' in reference
        ? matchesTags(managedTags({ stack: this.desired.stack.name, address }, {}, spec.tags ?? {}), reference.tags)
        : 'name' in reference && name === reference.name;
    const found = [kind, reference.orElse ?? kind]
      .map((one) => this.#byKind.get(one)?.filter(isMeant))
      .find((some) => some?.length);
    return found ?? [];
  }

  /** The nodes of those resources, or else one that stands for the reference. */
  follow(reference: Reference): string[] {
    const found = this.find(reference);
    if (found.length > 0) return found.map((one) => this.declared(one));
    const kind = reference.refersTo;
    const which = describeReference(reference);
    return [this.node(ROLES[kind] ?? 'target', `${kind} ${which}`, [kind, which])];
  }

  clients({ spec }: Balancer, listener: { allowFrom?: Peer[] | undefined }): string[] {
    const peers = listener.allowFrom ?? spec.allowFrom ?? ['clients'];
    return peers.flatMap((peer) => (typeof peer === 'string' ? this.node('client', peer) : this.follow(peer)));
  }

  targets(specs: TargetSpec[] | undefined): { ids: string[]; port: number | undefined }[] {
    return (specs ?? []).map(({ port, ...target }) => {
      if ('instance' in target) return { ids: this.follow(target.instance), port };
      if ('loadBalancer' in target) return { ids: this.follow(target.loadBalancer), port };
      const lines = linesOf(target);
      return { ids: [this.node('target', lines.join(' '), lines)], port };
    });
  }
}

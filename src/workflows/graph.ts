/** Traces clients' paths through the manifests alone, so the result shows what is declared, not what AWS has. */

import { describeAction, describeConditions } from '../diff/kinds/balancing/listeners/text.js';
import { addressOf, type Kind } from '../model/address.js';
import { groupBy, isDefined } from '../model/collections.js';
import { type Declared, type Desired, isOfKind } from '../model/desired.js';
import type { ListenerAction, ListenerSpec } from '../model/kinds/balancing/listeners.js';
import type { TargetSpec } from '../model/kinds/balancing/targets.js';
import { dnsEntriesOf } from '../model/kinds/dns/declared.js';
import { COMPARISON_NAMES } from '../model/kinds/monitoring/alarm.js';
import type { Peer } from '../model/kinds/security/rules.js';
import { managedTags } from '../model/ownership.js';
import type { PathEdge, PathNode, Paths } from '../model/paths.js';
import { describeTags, matchesTags, type Reference, referencesIn } from '../model/reference.js';

type Balancer = Declared<'LoadBalancer'> | Declared<'ClassicLoadBalancer'>;

const ROLES: Partial<Record<Kind, PathNode['role']>> = {
  SecurityGroup: 'client',
  LoadBalancer: 'balancer',
  ClassicLoadBalancer: 'balancer',
  TargetGroup: 'group',
};

const REGISTRIES = new Set(['TargetGroup', 'ClassicLoadBalancer']);

function captionOf(declared: Declared): string | undefined {
  if (isOfKind(declared, 'LoadBalancer')) return `${declared.spec.type}, ${declared.spec.scheme}`;
  if (isOfKind(declared, 'ClassicLoadBalancer')) return declared.spec.scheme;
  if (isOfKind(declared, 'TargetGroup')) return `${declared.spec.protocol} ${declared.spec.port}`;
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

function describeReference(reference: Reference): string {
  if ('tags' in reference) return `tagged ${describeTags(reference.tags)}`;
  if ('id' in reference) return reference.id;
  return 'name' in reference ? reference.name : reference.awsName;
}

class Tracer {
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

  /** The declared resources that a reference leads to, or else a node that stands for the reference. */
  follow(reference: Reference): string[] {
    const kind = reference.refersTo;
    const isMeant = ({ address, name, spec }: Declared) =>
      'tags' in reference
        ? matchesTags(managedTags({ stack: this.desired.stack.name, address }, {}, spec.tags ?? {}), reference.tags)
        : 'name' in reference && name === reference.name;
    const found = [kind, reference.orElse ?? kind]
      .map((one) => this.#byKind.get(one)?.filter(isMeant))
      .find((some) => some?.length);
    if (found) return found.map((one) => this.declared(one));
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
      const lines = 'ip' in target ? [target.ip] : ['AutoScalingGroup', ...Object.values<string>(target)];
      return { ids: [this.node('target', lines.join(' '), lines)], port };
    });
  }
}

function traceAction(tracer: Tracer, from: string, action: ListenerAction<Reference>, label: string): void {
  if (!('forward' in action)) {
    const text = 'respond' in action ? `respond ${action.respond.status}` : describeAction(action);
    tracer.link([from], [tracer.node('reply', `${from} ${text}`, [text])], label);
    return;
  }
  for (const { targetGroup, weight } of action.forward) {
    tracer.link([from], tracer.follow(targetGroup), action.forward.length > 1 ? `${label}, weight ${weight}` : label);
  }
}

function traceRules(tracer: Tracer, from: string, { port, rules }: Pick<ListenerSpec, 'port' | 'rules'>): void {
  for (const { action, conditions } of rules)
    traceAction(tracer, from, action, `port ${port}, ${describeConditions(conditions)}`);
}

function traceBalancer(tracer: Tracer, balancer: Declared<'LoadBalancer'>): void {
  for (const listener of balancer.spec.listeners) {
    const { port, protocol = balancer.spec.type === 'network' ? 'tcp' : 'http', rules, action } = listener;
    tracer.link(tracer.clients(balancer, listener), [tracer.declared(balancer)], `${protocol} ${port}`);
    traceRules(tracer, balancer.address, listener);
    traceAction(tracer, balancer.address, action, `port ${port}${rules.length > 0 ? ', otherwise' : ''}`);
  }
}

function traceGuest(tracer: Tracer, { spec }: Declared<'ListenerRules'>): void {
  for (const host of tracer.follow(spec.loadBalancer)) {
    tracer.link([tracer.node('client', 'clients')], [host], `port ${spec.port}`);
    traceRules(tracer, host, spec);
  }
}

function traceClassic(tracer: Tracer, balancer: Declared<'ClassicLoadBalancer'>): void {
  for (const listener of balancer.spec.listeners) {
    const { protocol, port, instanceProtocol, instancePort } = listener;
    const label = `${protocol} ${port} to ${instanceProtocol} ${instancePort}`;
    tracer.link(tracer.clients(balancer, listener), [tracer.declared(balancer)], label);
  }
  for (const { ids } of tracer.targets(balancer.spec.instances)) tracer.link([balancer.address], ids);
}

function traceAlarm(tracer: Tracer, { address, spec }: Declared<'Alarm'>): void {
  const limits = COMPARISON_NAMES.flatMap((name) => (spec[name] === undefined ? [] : `${name} ${spec[name]}`));
  const alarm = tracer.node('alarm', address, [address, ...limits]);
  if (spec.of) tracer.link(tracer.follow(spec.of), [alarm], spec.metric);
}

function traceNames(tracer: Tracer, declared: Declared): void {
  const link = ({ name, weight }: { name: string; weight?: number | undefined }, targets: string[]) =>
    tracer.link([tracer.node('name', name)], targets, weight === undefined ? '' : `weight ${weight}`);
  for (const entry of dnsEntriesOf(declared)) link(entry, [tracer.declared(declared)]);
  if (!isOfKind(declared, 'DnsRecord')) return;
  const { alias, values = [] } = declared.spec;
  for (const target of [alias, ...values]) if (typeof target === 'object') link(declared.spec, tracer.follow(target));
}

export function tracePaths(desired: Desired): Paths {
  const tracer = new Tracer(desired);
  for (const declared of desired.resources) {
    traceNames(tracer, declared);
    if (isOfKind(declared, 'LoadBalancer')) traceBalancer(tracer, declared);
    else if (isOfKind(declared, 'ListenerRules')) traceGuest(tracer, declared);
    else if (isOfKind(declared, 'ClassicLoadBalancer')) traceClassic(tracer, declared);
    else if (isOfKind(declared, 'Alarm')) traceAlarm(tracer, declared);
    else if (isOfKind(declared, 'TargetGroup')) {
      const group = tracer.declared(declared);
      for (const { ids, port } of tracer.targets(declared.spec.targets))
        tracer.link([group], ids, port ? `port ${port}` : '');
    } else if (declared.kind !== 'DnsRecord') {
      // A pool names the registries that send traffic to it.
      const registries = referencesIn(declared.spec).filter(({ refersTo }) => REGISTRIES.has(refersTo));
      for (const registry of registries) tracer.link(tracer.follow(registry), [tracer.declared(declared)]);
    }
  }
  return {
    formatVersion: 1,
    stack: desired.stack.name,
    nodes: [...tracer.nodes.values()],
    edges: [...tracer.edges.values()],
  };
}

/** Traces clients' paths through the manifests alone, so the result shows what is declared, not what AWS has. */

import { describeAction, describeConditions } from '../diff/kinds/balancing/listeners/text.js';
import { addressOf } from '../model/address.js';
import { type Declared, type Desired, isOfKind } from '../model/desired.js';
import type { ListenerSpec } from '../model/kinds/balancing/listeners.js';
import { AUTO, type CertificateChoice, choicesIn, isLookup, requestIn } from '../model/kinds/certificates/choices.js';
import { dnsEntriesOf } from '../model/kinds/dns/declared.js';
import { COMPARISON_NAMES } from '../model/kinds/monitoring/alarm.js';
import type { Paths } from '../model/paths.js';
import { referencesIn } from '../model/reference.js';

import { traceMachines } from './machine-paths.js';
import { Tracer } from './tracer.js';

const REGISTRIES = new Set(['TargetGroup', 'ClassicLoadBalancer']);

type Routing = Pick<ListenerSpec, 'action' | 'settings'>;

function traceAction(tracer: Tracer, from: string, { action, settings }: Routing, requests: string): void {
  const label = settings?.authenticate ? `${requests}, after a login` : requests;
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
  for (const rule of rules) traceAction(tracer, from, rule, `port ${port}, ${describeConditions(rule.conditions)}`);
}

function traceBalancer(tracer: Tracer, balancer: Declared<'LoadBalancer'>): void {
  for (const listener of balancer.spec.listeners) {
    const { port, protocol = balancer.spec.type === 'network' ? 'tcp' : 'http', rules, settings } = listener;
    const label = `${protocol} ${port}${settings?.mutualTls ? ', mutual TLS' : ''}`;
    tracer.link(tracer.clients(balancer, listener), [tracer.declared(balancer)], label);
    traceRules(tracer, balancer.address, listener);
    traceAction(tracer, balancer.address, listener, `port ${port}${rules.length > 0 ? ', otherwise' : ''}`);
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
  for (const entry of dnsEntriesOf(declared))
    link(
      entry,
      isOfKind(declared, 'ListenerRules') ? tracer.follow(declared.spec.loadBalancer) : [tracer.declared(declared)],
    );
  if (!isOfKind(declared, 'DnsRecord')) return;
  const { alias, values = [] } = declared.spec;
  for (const target of [alias, ...values]) if (typeof target === 'object') link(declared.spec, tracer.follow(target));
}

/** An ARN tells a reader nothing, so it is left out. */
function traceCertificates(tracer: Tracer, declared: Declared): void {
  function nodesOf(choice: CertificateChoice): string[] {
    if (choice === AUTO) {
      const address = addressOf('Certificate', declared.address);
      return [tracer.node('certificate', address, [address, requestIn(declared.spec)?.domains.join(', ') ?? ''])];
    }
    if (typeof choice === 'string') return [];
    return isLookup(choice) ? [tracer.node('certificate', `Certificate for ${choice.domain}`)] : tracer.follow(choice);
  }
  const nodes = choicesIn(declared.spec).flatMap(nodesOf);
  if (nodes.length === 0) return;
  const isGuest = isOfKind(declared, 'ListenerRules');
  tracer.link(nodes, isGuest ? tracer.follow(declared.spec.loadBalancer) : [tracer.declared(declared)]);
}

export function tracePaths(desired: Desired): Paths {
  const tracer = new Tracer(desired);
  for (const declared of desired.resources) {
    traceNames(tracer, declared);
    traceCertificates(tracer, declared);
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
  traceMachines(tracer, desired);
  return {
    formatVersion: 1,
    stack: desired.stack.name,
    nodes: [...tracer.nodes.values()],
    edges: [...tracer.edges.values()],
  };
}

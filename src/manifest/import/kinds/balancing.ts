import { looksLikeAddress } from '../../../model/cidr.js';
import { balancerAttributes, targetGroupAttributes } from '../../../model/kinds/balancing/attribute-tables.js';
import { describeBalancerExtras, describeGroupExtras } from '../../../model/kinds/balancing/balancer-extras.js';
import {
  CLASSIC_SSL_POLICY,
  type ClassicFields,
  fullClassicCheck,
  usualInstanceProtocol,
} from '../../../model/kinds/balancing/classic-load-balancer.js';
import { PREDEFINED_POLICY_PREFIX, withTheirRules } from '../../../model/kinds/balancing/listeners.js';
import { DEFAULT_COOKIE_SECONDS, fullHealthCheck } from '../../../model/kinds/balancing/target-group.js';
import { isBalancer, isDraining, isFunction } from '../../../model/kinds/balancing/targets.js';
import type { Fields } from '../../../model/kinds/index.js';
import { controllerOf } from '../../../model/managers.js';
import type { Resource } from '../../../model/snapshot.js';
import { unless } from '../../write.js';
import { groupsOrDefault, type SpecWriter, type Writing } from '../writer.js';
import { attributesOf, listenersOf } from './listeners.js';

/** Only a fixed list is written. Holding on to one that something else changes would undo that work at every apply. */
function targetsOf(registry: Resource, field: string, usualPort: number | undefined, writing: Writing) {
  const { inventory, refer, leave } = writing;
  const pools = inventory.resources.filter(
    (one): one is Resource<'AutoScalingGroup'> => one.kind === 'AutoScalingGroup' && one.holds.includes(registry.id),
  );
  const members = new Set(pools.flatMap(({ facts }) => facts.members.map(({ id }) => id)));
  const targets = (inventory.targets.get(registry.id) ?? []).filter((one) => !isDraining(one) && !members.has(one.id));
  if (targets.length === 0) return undefined;
  if (controllerOf(registry.tags) || targets.some(({ id }) => inventory.transient.has(id))) {
    return leave(field, 'Something else registers them, and they come and go.');
  }
  return targets.map(({ id, port }) => {
    if (isFunction(id)) return { function: id };
    if (isBalancer(id)) return { loadBalancer: refer(id), port: unless(port, usualPort) };
    return usualPort === undefined || port === usualPort
      ? refer(id)
      : { [looksLikeAddress(id) ? 'ip' : 'instance']: refer(id), port };
  });
}

function healthCheckOf(group: Fields<'TargetGroup'>) {
  const { protocol, path, codes, timeout, ...plain } = group.healthCheck;
  if (plain.enabled === false) return undefined;
  const usual = fullHealthCheck({ ...plain, protocol }, group);
  const given = { path: unless(path, usual.path), codes: unless(codes, usual.codes) };
  const implied = fullHealthCheck({ ...plain, ...given }, group).protocol;
  return { protocol: unless(protocol, implied), ...given, ...plain, timeout: unless(timeout, usual.timeout) };
}

export const targetGroup: SpecWriter<'TargetGroup'> = (group, writing) => {
  const { protocol, port, targetType, stickiness, attributes } = group.fields;
  for (const noun of describeGroupExtras(group.fields)) writing.mention(`A manifest cannot describe ${noun}.`);
  return {
    ...(targetType !== 'lambda' && { protocol }),
    targets: targetsOf(group, 'targets', port, writing),
    healthCheck: healthCheckOf(group.fields),
    stickiness: stickiness && { ...stickiness, duration: unless(stickiness.duration, DEFAULT_COOKIE_SECONDS) },
    attributes: attributesOf(attributes, targetGroupAttributes(group.fields)),
  };
};

export const loadBalancer: SpecWriter<'LoadBalancer'> = (balancer, writing) => {
  const { fields } = balancer;
  const { type, scheme, securityGroups = [], accessLogs } = fields;
  const { refer } = writing;
  for (const noun of describeBalancerExtras(fields.extras)) writing.mention(`A manifest cannot describe ${noun}.`);
  return {
    subnets: fields.subnets.map(({ subnet, elasticIp, privateIp }) => {
      if (elasticIp) return { subnet: refer(subnet), elasticIp: refer(elasticIp) };
      return privateIp && type === 'network' && scheme === 'internal'
        ? { subnet: refer(subnet), privateIp }
        : refer(subnet);
    }),
    securityGroups:
      type === 'network' ? unless(securityGroups.map(refer).sort(), []) : groupsOrDefault(securityGroups, writing),
    listeners: listenersOf(balancer, writing),
    // Its security groups stay as they are, wherever the provider of a login may be.
    openEgress: withTheirRules(fields.listeners).some(({ extras }) => extras?.logins) ? false : undefined,
    accessLogs,
    deletionProtection: fields.deletionProtection || undefined,
    attributes: attributesOf(fields.attributes, balancerAttributes(fields)),
  };
};

function classicCheckOf({ healthCheck, listeners }: ClassicFields) {
  if (!healthCheck) return undefined;
  const { protocol, port, path, timeout, ...plain } = healthCheck;
  const usual = fullClassicCheck({ ...plain, path }, listeners);
  return {
    protocol: unless(protocol, usual.protocol),
    port: unless(port, usual.port),
    path,
    ...plain,
    timeout: unless(timeout, usual.timeout),
  };
}

export const classicLoadBalancer: SpecWriter<'ClassicLoadBalancer'> = (balancer, writing) => {
  const { subnets, listeners, proxyProtocol, accessLogs, desyncMode } = balancer.fields;
  const { defined, onListeners, onBackends } = balancer.facts.policies;
  for (const name of new Set([onListeners, onBackends].flatMap((ports) => Object.values(ports).flat()))) {
    const { type = 'other', basedOn } = defined[name] ?? {};
    if (type === 'other') writing.mention(`A manifest cannot describe the policy ${name}.`);
    if (type === 'ssl' && !basedOn && !name.startsWith(PREDEFINED_POLICY_PREFIX)) {
      writing.leave('listeners', `A manifest cannot describe the custom SSL policy ${name}.`);
    }
  }
  if (desyncMode) writing.mention(`A manifest cannot describe the desync mitigation mode ${desyncMode}.`);
  if (proxyProtocol.length > 0 && listeners.some(({ instancePort }) => !proxyProtocol.includes(instancePort))) {
    writing.leave('proxyProtocol', 'It is on for only some of the instance ports.');
  }
  return {
    subnets: subnets.map(({ subnet }) => writing.refer(subnet)),
    securityGroups: groupsOrDefault(balancer.fields.securityGroups, writing),
    listeners: listeners.map(({ port, protocol, instancePort, instanceProtocol, certificate, sslPolicy }) => ({
      port,
      protocol,
      instancePort: unless(instancePort, port),
      instanceProtocol: unless(instanceProtocol, usualInstanceProtocol(protocol)),
      certificate: certificate && writing.refer(certificate),
      sslPolicy: unless(sslPolicy, CLASSIC_SSL_POLICY),
    })),
    instances: targetsOf(balancer, 'instances', undefined, writing),
    healthCheck: classicCheckOf(balancer.fields),
    proxyProtocol: proxyProtocol.length > 0,
    accessLogs,
  };
};

/** The network load balancer that the AWS cloud provider or the AWS Load Balancer Controller makes, with its defaults. */
import { ANYWHERE_V4, ANYWHERE_V6 } from '../../model/cidr.js';
import { groupBy } from '../../model/collections.js';
import { DEFAULT_SSL_POLICY, isHttp } from '../../model/kinds/balancing/listeners.js';
import { unless, type Written } from '../write.js';
import { balancerAttributesOf, groupAttributesOf } from './attributes.js';
import type { Controller } from './controller.js';
import { type Check, healthCheckOf, localCheckOf } from './health-check.js';
import { annotation, type KubeObject } from './kube-object.js';
import { backendOf, endsTls, portsOf, type ServicePort, sslPolicyOf } from './ports.js';
import {
  type Context,
  hostnameOf,
  idsIn,
  namedIn,
  nodesOf,
  schemeOf,
  sourceRangesOf,
  subnetsOf,
  tagsOf,
  warnOfUnusedRanges,
} from './settings.js';

const TCP_CHECK = {
  protocol: 'tcp',
  port: 'traffic-port',
  timeout: 10,
  healthyThreshold: 3,
  unhealthyThreshold: 3,
} as const;
const LOCAL_CHECK = { interval: 10, healthyThreshold: 2, unhealthyThreshold: 2 };

/** `local` is what differs under `externalTrafficPolicy: Local`. */
const USUAL_CHECKS: Record<Controller, { usual: Check; local: Partial<Check> }> = {
  'cloud provider': { usual: { ...TCP_CHECK, interval: 30 }, local: LOCAL_CHECK },
  'load balancer controller': { usual: { ...TCP_CHECK, interval: 10 }, local: { ...LOCAL_CHECK, timeout: 6 } },
};

function networkCheckOf(service: KubeObject, ports: ServicePort[], controller: Controller) {
  const { usual, local } = USUAL_CHECKS[controller];
  const probe = localCheckOf(service);
  const check = healthCheckOf(
    service,
    ports,
    probe ? { ...usual, ...local, ...probe } : usual,
    ['tcp', 'http', 'https'],
    0,
  );
  if (isHttp(check.protocol)) return { ...check, codes: service.text(annotation('healthcheck-success-codes')) };
  return {
    ...check,
    protocol: undefined,
    timeout: unless(check.timeout, Math.min(TCP_CHECK.timeout, check.interval - 1)),
  };
}

/** A listener has its port to itself, so TCP and UDP share one only if they also share the node port. */
function joinProtocols(service: KubeObject, ports: ServicePort[]): ServicePort[] {
  return Array.from(groupBy(ports, ({ port }) => port).values(), ([first, ...others]) => {
    const otherProtocol = others.find(
      (other) =>
        other.protocol !== first.protocol && other.nodePort === first.nodePort && !endsTls(other) && !endsTls(first),
    );
    for (const { at, port, protocol } of others.filter((other) => other !== otherProtocol)) {
      const fix = 'For TCP and UDP on one port, give both the same nodePort and no certificate.';
      service.warn(at, `Port ${port} for ${protocol.toUpperCase()} is left out: it is already taken.`, fix);
    }
    return otherProtocol ? { ...first, protocol: 'tcp_udp' } : first;
  });
}

/** The named subnets, each with its fixed address. Undefined if the Service fixes none that can be carried over. */
function subnetMappings(service: KubeObject) {
  const subnets = namedIn(service, 'subnets');
  function onePerSubnet(key: string, noun: string, addresses: string[]): string[] {
    if (addresses.length === 0 || addresses.length === subnets.length) return addresses;
    if (subnets.length > 0) {
      service.refuse(annotation(key), `The numbers of ${noun} and of subnets differ.`, 'Give one for each subnet.');
    } else {
      const cause = `${key} is not carried over: each address needs its subnet, and none is named.`;
      service.warn(annotation(key), cause, 'Add the subnets annotation, in the same order.');
    }
    return [];
  }
  const elastic = onePerSubnet('eip-allocations', 'Elastic IPs', idsIn(service, 'eip-allocations', 'eipalloc-'));
  const fixed = onePerSubnet(
    'private-ipv4-addresses',
    'addresses',
    service.words(annotation('private-ipv4-addresses')),
  );
  if (elastic.length + fixed.length === 0) return undefined;
  return subnets.map((subnet, index) => ({ subnet, elasticIp: elastic[index], privateIp: fixed[index] }));
}

/** The load balancer controller gives a load balancer its own security group. The cloud provider opens the nodes to the clients. */
function accessOf(service: KubeObject, controller: Controller, isDualStack: boolean) {
  const isProvider = controller === 'cloud provider';
  const groups = isProvider ? idsIn(service, 'security-groups', 'sg-') : namedIn(service, 'security-groups');
  if (groups.length > 0) {
    warnOfUnusedRanges(service);
    return {
      securityGroups: groups,
      openTargets: isProvider || service.flag(annotation('manage-backend-security-group-rules')),
    };
  }
  const prefixLists = idsIn(service, 'security-group-prefix-lists', 'pl-');
  const everyone = isDualStack ? [ANYWHERE_V4, ANYWHERE_V6] : [ANYWHERE_V4];
  const allowFrom = [...sourceRangesOf(service, prefixLists.length > 0 ? [] : everyone), ...prefixLists];
  return { allowFrom, securityGroups: isProvider ? [] : undefined };
}

function awsNameOf(service: KubeObject): string | undefined {
  const at = annotation('name');
  const name = service.text(at);
  if (!name || !hostnameOf(service)?.startsWith(`${name}-`)) return name;
  return service.warn(at, 'name is not carried over: the present load balancer has it, and no two can.');
}

function isBackendSecure(service: KubeObject, ports: ServicePort[]): boolean {
  const backend = backendOf(service);
  const isSecure = backend === 'ssl' && ports.some(endsTls);
  if (backend !== 'tcp' && !isSecure) {
    const cause = 'backend-protocol is not carried over: a network load balancer knows only ssl, behind a certificate.';
    service.warn(annotation('backend-protocol'), cause);
  }
  return isSecure;
}

/** Gives no document if none of the Service's ports can be carried over. */
export function networkBalancer(
  service: KubeObject,
  preferredName: string,
  { controller, cluster, namer }: Context,
): Written[] {
  const ports = joinProtocols(service, portsOf(service, ['tcp', 'udp'], controller));
  if (ports.length === 0) return [];
  const name = namer.take('LoadBalancer', preferredName);
  const hasTlsBackend = isBackendSecure(service, ports);
  const sslPolicy = sslPolicyOf(service, ports, DEFAULT_SSL_POLICY);
  const protocolBehind = (port: ServicePort) => (hasTlsBackend && endsTls(port) ? 'tls' : port.protocol);
  const targets = nodesOf(service, cluster);
  const healthCheck = networkCheckOf(service, ports, controller);
  const { stickiness, ...settings } = groupAttributesOf(service, controller, hasTlsBackend);
  const tags = tagsOf(service);

  const paths = ports.map((one) => {
    const { port, nodePort, certificates } = one;
    const protocol = protocolBehind(one);
    const group: Written = {
      kind: 'TargetGroup',
      name: namer.take('TargetGroup', `${name}-${port}`),
      spec: {
        protocol,
        port: nodePort,
        targets,
        healthCheck,
        stickiness: protocol === 'tls' ? undefined : stickiness,
        ...settings,
        tags,
      },
    };
    const front = endsTls(one) ? { protocol: 'tls', certificates, sslPolicy } : { protocol: unless(protocol, 'tcp') };
    return { group, listener: { port, ...front, forward: group.name } };
  });
  const scheme = schemeOf(service, controller);
  const ipAddressType = service.choice(annotation('ip-address-type'), 'ipv4', 'dualstack');
  const spec = {
    type: 'network',
    awsName: awsNameOf(service),
    scheme,
    ipAddressType,
    subnets: subnetMappings(service) ?? subnetsOf(service, scheme, cluster),
    ...accessOf(service, controller, ipAddressType === 'dualstack'),
    listeners: paths.map(({ listener }) => listener),
    ...balancerAttributesOf(service),
    tags,
  };
  return [{ kind: 'LoadBalancer', name, spec }, ...paths.map(({ group }) => group)];
}

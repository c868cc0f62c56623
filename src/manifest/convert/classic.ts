/** The Classic load balancer that the Kubernetes AWS cloud provider makes, with its defaults. */
import { CLASSIC_SSL_POLICY, isEncrypted } from '../../model/kinds/balancing/classic-load-balancer.js';
import { isHttp } from '../../model/kinds/balancing/listeners.js';
import { unless, type Written } from '../write.js';
import { type Check, healthCheckOf, localCheckOf } from './health-check.js';
import { annotation, type KubeObject } from './kube-object.js';
import { backendOf, endsTls, portsOf, type ServicePort, sslPolicyOf } from './ports.js';
import {
  accessLogsOf,
  type Context,
  idsIn,
  nodesOf,
  schemeOf,
  sourceRangesOf,
  subnetsOf,
  tagsOf,
  warnOfUnusedRanges,
} from './settings.js';

const USUAL_CHECK: Check = {
  protocol: 'tcp',
  port: 'traffic-port',
  interval: 10,
  timeout: 5,
  healthyThreshold: 2,
  unhealthyThreshold: 6,
};
const USUAL_DRAINING = 300;

function protocolsOf({ certificates: [certificate] }: ServicePort, backend: string) {
  if (!certificate) return { protocol: backend === 'http' ? 'http' : 'tcp' };
  const instanceProtocol = isEncrypted(backend) ? backend : undefined;
  return { protocol: isHttp(backend) ? 'https' : 'ssl', instanceProtocol, certificate };
}

/** Security groups that the Service names take the place of the group that would hold its source ranges. */
function accessOf(service: KubeObject) {
  const groups = idsIn(service, 'security-groups', 'sg-');
  const extra = idsIn(service, 'extra-security-groups', 'sg-');
  if (groups.length === 0) return { allowFrom: sourceRangesOf(service), securityGroups: unless(extra, []) };
  warnOfUnusedRanges(service);
  return { securityGroups: [...groups, ...extra], openTargets: true };
}

/** Gives no document if none of the Service's ports can be carried over. */
export function classicBalancer(service: KubeObject, preferredName: string, context: Context): Written[] {
  const ports = portsOf(service, ['tcp'], context.controller);
  const [first] = ports;
  if (!first) return [];
  if (ports.some(({ certificates }) => certificates.length > 1)) {
    service.warn(annotation('ssl-cert'), 'Only the first certificate is carried over: a Classic listener has one.');
  }
  const backend = backendOf(service);
  const sslPolicy = sslPolicyOf(service, ports, CLASSIC_SSL_POLICY);
  const usualCheck = {
    ...USUAL_CHECK,
    ...(localCheckOf(service) ?? { protocol: isEncrypted(backend) ? 'ssl' : 'tcp' }),
  };
  const check = healthCheckOf(service, ports, usualCheck, ['tcp', 'ssl', 'http', 'https'], 1);
  const scheme = schemeOf(service, context.controller);
  const logs = accessLogsOf(service);
  const minutes = logs && service.choice(annotation('access-log-emit-interval'), '5', '60');
  const isDraining = service.flag(annotation('connection-draining-enabled'));
  const spec = {
    scheme,
    subnets: subnetsOf(service, scheme, context.cluster),
    ...accessOf(service),
    listeners: ports.map((one) => ({
      port: one.port,
      instancePort: one.nodePort,
      ...protocolsOf(one, backend),
      sslPolicy: endsTls(one) ? sslPolicy : undefined,
    })),
    instances: nodesOf(service, context.cluster),
    healthCheck: { ...check, port: check.port === 'traffic-port' ? first.nodePort : check.port },
    proxyProtocol: service.choice(annotation('proxy-protocol'), '*') !== undefined,
    crossZone: service.flag(annotation('cross-zone-load-balancing-enabled')),
    idleTimeout: service.integer(annotation('connection-idle-timeout')),
    connectionDraining: isDraining ? (service.integer(annotation('connection-draining-timeout')) ?? USUAL_DRAINING) : 0,
    accessLogs: logs && { ...logs, interval: minutes && Number(minutes) * 60 },
    tags: tagsOf(service),
  };
  return [{ kind: 'ClassicLoadBalancer', name: context.namer.take('ClassicLoadBalancer', preferredName), spec }];
}

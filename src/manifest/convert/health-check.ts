import { annotation, type KubeObject } from './kube-object.js';
import { ASK_THE_CLUSTER, type ServicePort } from './ports.js';

export interface Check {
  protocol: string;
  port: number | 'traffic-port';
  path?: string | undefined;
  interval: number;
  timeout: number;
  healthyThreshold: number;
  unhealthyThreshold: number;
}

const checkAnnotation = (name: string) => annotation(`healthcheck-${name}`);

/** Under `externalTrafficPolicy: Local`, kube-proxy reports on a port of its own whether a node has a pod. */
export function localCheckOf(service: KubeObject): Pick<Check, 'protocol' | 'port' | 'path'> | undefined {
  const at = ['spec', 'externalTrafficPolicy'];
  if (service.choice(at, 'Cluster', 'Local') !== 'Local') return undefined;
  const port = service.integer(['spec', 'healthCheckNodePort']);
  if (port) return { protocol: 'http', port, path: '/healthz' };
  const cause = 'externalTrafficPolicy: Local has no healthCheckNodePort, so the traffic port is checked.';
  return service.warn(at, cause, ASK_THE_CLUSTER);
}

/** A number, or the name of one of the Service's ports. */
function checkPortOf(service: KubeObject, ports: ServicePort[]): Check['port'] | undefined {
  const given = service.text(checkAnnotation('port'));
  if (given === undefined || given === 'traffic-port') return given;
  return ports.find(({ name }) => name === given)?.nodePort ?? service.integer(checkAnnotation('port'));
}

/** The annotations over the controller's defaults. `margin` is how far AWS wants the timeout below the interval. */
export function healthCheckOf(
  service: KubeObject,
  ports: ServicePort[],
  usual: Check,
  protocols: string[],
  margin: number,
): Check {
  const protocol = service.choice(checkAnnotation('protocol'), ...protocols) ?? usual.protocol;
  const interval = service.integer(checkAnnotation('interval')) ?? usual.interval;
  return {
    protocol,
    port: checkPortOf(service, ports) ?? usual.port,
    path: protocol.startsWith('http') ? (service.text(checkAnnotation('path')) ?? usual.path) : undefined,
    interval,
    timeout: service.integer(checkAnnotation('timeout')) ?? Math.min(usual.timeout, interval - margin),
    healthyThreshold: service.integer(checkAnnotation('healthy-threshold')) ?? usual.healthyThreshold,
    unhealthyThreshold: service.integer(checkAnnotation('unhealthy-threshold')) ?? usual.unhealthyThreshold,
  };
}

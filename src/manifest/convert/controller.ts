/** Which program makes a Service's load balancer in the cluster. Each has defaults of its own. */
import { annotation, type KubeObject } from './kube-object.js';

export type Controller = 'cloud provider' | 'load balancer controller';

const CLASS = ['spec', 'loadBalancerClass'];
const CONTROLLER_CLASS = 'service.k8s.aws/nlb';

/** Undefined, with a warning, for a load balancer that no manifest can stand for. */
export function implementationOf(service: KubeObject): { controller: Controller; isNetwork: boolean } | undefined {
  const at = annotation('type');
  const type = service.text(at);
  const loadBalancerClass = service.text(CLASS);
  if (loadBalancerClass && loadBalancerClass !== CONTROLLER_CLASS) {
    return service.warn(CLASS, 'Skipped: loadBalancerClass hands it to another controller, which has other defaults.');
  }
  if (!loadBalancerClass && type !== 'external' && type !== 'nlb-ip') {
    if (type && type !== 'nlb') service.warn(at, `The type ${type} is not nlb, so this is a Classic load balancer.`);
    return { controller: 'cloud provider', isNetwork: type === 'nlb' };
  }
  const targetType = annotation('nlb-target-type');
  if (type === 'nlb-ip' || service.choice(targetType, 'instance', 'ip') === 'ip') {
    const cause = 'Skipped: its targets are the addresses of pods, which only the cluster can keep up with.';
    const fix = 'To send to the nodes, set the type to external and nlb-target-type to instance.';
    return service.warn(type === 'nlb-ip' ? at : targetType, cause, fix);
  }
  return { controller: 'load balancer controller', isNetwork: true };
}

/** Annotations that list AWS's own attributes. A key that has a field in the manifest goes there, and the rest stay. */
import { unless } from '../write.js';
import type { Controller } from './controller.js';
import { annotation, type KubeObject, parseFlag, parseInteger } from './kube-object.js';
import { accessLogsOf } from './settings.js';

/** Each key can be taken once. A value of the wrong type stays text, for the manifest's own checks to refuse. */
function attributesIn(service: KubeObject, key: string) {
  const left = new Map(Object.entries(service.pairs(annotation(key))));
  function text(name: string): string | undefined {
    const value = left.get(name);
    left.delete(name);
    return value;
  }
  function typed<T>(name: string, parse: (value: string) => T | undefined): T | string | undefined {
    const value = text(name);
    return value === undefined ? undefined : (parse(value) ?? value);
  }
  return {
    text,
    flag: (name: string) => typed(name, parseFlag),
    integer: (name: string) => typed(name, parseInteger),
    isOn(name: string): boolean {
      const value = typed(name, parseFlag) ?? false;
      if (typeof value === 'string') service.refuse(annotation(key), `${name} must be true or false.`, 'Correct it.');
      return value === true;
    },
    rest: () => unless(Object.fromEntries(left), {}),
  };
}

export function groupAttributesOf(service: KubeObject, controller: Controller, hasTlsGroup: boolean) {
  const given = attributesIn(service, 'target-group-attributes');
  const type = given.text('stickiness.type') ?? 'source_ip';
  const isSticky = given.isOn('stickiness.enabled');
  if (isSticky && hasTlsGroup) {
    service.warn(annotation('target-group-attributes'), 'stickiness is not carried over to TLS targets: AWS has none.');
  }
  const proxyProtocol = given.flag('proxy_protocol_v2.enabled');
  // The cloud provider ignores this annotation on a network load balancer, so its pods expect no such header.
  const isProxied = controller !== 'cloud provider' && service.choice(annotation('proxy-protocol'), '*') !== undefined;
  return {
    stickiness: isSticky ? { type } : undefined,
    deregistrationDelay: given.integer('deregistration_delay.timeout_seconds'),
    proxyProtocol: isProxied || proxyProtocol || undefined,
    preserveClientIp: given.flag('preserve_client_ip.enabled'),
    attributes: given.rest(),
  };
}

/** A setting's own annotation wins over the same key in the list. */
export function balancerAttributesOf(service: KubeObject) {
  const given = attributesIn(service, 'attributes');
  const crossZone = given.flag('load_balancing.cross_zone.enabled');
  const logs = { bucket: given.text('access_logs.s3.bucket'), prefix: given.text('access_logs.s3.prefix') };
  return {
    crossZone: (service.flag(annotation('cross-zone-load-balancing-enabled')) ?? crossZone) || undefined,
    accessLogs: accessLogsOf(service, { ...logs, isEnabled: given.isOn('access_logs.s3.enabled') }),
    deletionProtection: given.flag('deletion_protection.enabled'),
    attributes: given.rest(),
  };
}

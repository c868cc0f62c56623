/** A warning for each part of a Service that its manifests do not stand for. */
import { didYouMean } from '../../model/problem.js';
import type { Path } from '../pointers.js';
import { type KubeObject, PREFIX } from './kube-object.js';
import { HOSTNAME, hostnameOf } from './settings.js';

/** The bookkeeping of the tools that deploy a Service. */
const TOOL_ANNOTATION = /^(kubectl\.kubernetes\.io|meta\.helm\.sh|argocd\.argoproj\.io)\//;

const fields = (names: string) => names.split(/\s+/);

/** Every field of a Service. Those that neither a converter nor this file reads act inside the cluster, and stay there. */
const FIELDS = {
  service: fields('apiVersion kind metadata spec status'),
  metadata: fields(`annotations creationTimestamp deletionGracePeriodSeconds deletionTimestamp finalizers generateName
    generation labels managedFields name namespace ownerReferences resourceVersion selfLink uid`),
  spec: fields(`allocateLoadBalancerNodePorts clusterIP clusterIPs externalIPs externalName externalTrafficPolicy
    healthCheckNodePort internalTrafficPolicy ipFamilies ipFamilyPolicy loadBalancerClass loadBalancerIP
    loadBalancerSourceRanges ports publishNotReadyAddresses selector sessionAffinity sessionAffinityConfig
    trafficDistribution type`),
  port: fields('appProtocol name nodePort port protocol targetPort'),
};

/** A misspelt `loadBalancerSourceRanges` would otherwise open the load balancer to everyone without a word. */
function warnOfUnknownFields(service: KubeObject, at: Path, known: string[]): void {
  for (const key of service.keys(at).filter((one) => !known.includes(one))) {
    service.warn([...at, key], `${key} is not carried over: a Service has no such field here.`, didYouMean(key, known));
  }
}

function lostFields(service: KubeObject, hasIpv6: boolean): string[] {
  const given = (field: string) => [service.at(['spec', field]) ?? []].flat();
  const wantsIpv6 = {
    ipFamilies: given('ipFamilies').includes('IPv6'),
    ipFamilyPolicy: given('ipFamilyPolicy').some((policy) => policy !== 'SingleStack'),
  };
  return [
    ...['loadBalancerIP', 'externalIPs', 'externalName'].filter((field) => given(field).some(Boolean)),
    ...(given('sessionAffinity').includes('ClientIP') ? ['sessionAffinity'] : []),
    ...Object.entries(wantsIpv6).flatMap(([field, isWanted]) => (isWanted && !hasIpv6 ? [field] : [])),
  ];
}

/** Runs after the converter, since any annotation that is still unread was not carried over. */
export function warnOfLeftovers(service: KubeObject, hasIpv6: boolean): void {
  warnOfUnknownFields(service, [], FIELDS.service);
  warnOfUnknownFields(service, ['metadata'], FIELDS.metadata);
  warnOfUnknownFields(service, ['spec'], FIELDS.spec);
  for (const at of service.list(['spec', 'ports'])) warnOfUnknownFields(service, at, FIELDS.port);
  for (const field of lostFields(service, hasIpv6)) service.warn(['spec', field], `${field} is not carried over.`);

  for (const key of service.unreadAnnotations().filter((one) => !TOOL_ANNOTATION.test(one))) {
    service.warn(['metadata', 'annotations', key], `${key} is not carried over.`);
  }
  for (const key of service.keys(['metadata', 'labels']).filter((one) => one.startsWith(PREFIX))) {
    service.warn(['metadata', 'labels', key], `${key} is not carried over: it is a label.`, 'Move it to annotations.');
  }
  const hostname = hostnameOf(service);
  if (hostname)
    service.warn(HOSTNAME, `This makes a new load balancer beside ${hostname}.`, 'To keep that one, use import.');
}

/** What a Service says about its load balancer, whichever type that is. */

import { ANYWHERE_V4, isCidr } from '../../model/cidr.js';
import { looksLikeId } from '../../model/id.js';
import { clusterTag } from '../../model/managers.js';
import type { Tags } from '../../model/tags.js';
import { type Namer, unless } from '../write.js';
import type { Controller } from './controller.js';
import { annotation, type KubeObject } from './kube-object.js';

export interface Context {
  controller: Controller;
  /** The cluster's name. */
  cluster: string;
  namer: Namer;
}

type Scheme = 'internal' | 'internet-facing';

const SOURCE_RANGES = ['spec', 'loadBalancerSourceRanges'];
const SOURCE_RANGES_ANNOTATION = annotation('service.beta.kubernetes.io/load-balancer-source-ranges');

export const HOSTNAME = ['status', 'loadBalancer', 'ingress', 0, 'hostname'];

/** The DNS name of the load balancer that the Service has now. */
export const hostnameOf = (service: KubeObject) => service.text(HOSTNAME);

export function schemeOf(service: KubeObject, controller: Controller): Scheme {
  const [at, internal] = [annotation('scheme'), annotation('internal')];
  const scheme = service.choice(at, 'internal', 'internet-facing');
  if (controller === 'load balancer controller') {
    const older = service.flag(internal) === false ? 'internet-facing' : 'internal';
    if (scheme && scheme !== older && service.text(internal))
      service.warn(internal, 'internal is not carried over: scheme decides.');
    return scheme ?? older;
  }
  // Any other value means internal: `0.0.0.0/0` was once the way to say so.
  const provided = (service.text(internal) ?? 'false') === 'false' ? 'internet-facing' : 'internal';
  if (!scheme || scheme === provided) return provided;
  const cause = `scheme says ${scheme}, but the AWS cloud provider would ignore that. To be safe, it is made internal.`;
  return service.warn(at, cause, 'Set scheme in the manifest if clients come from the internet.') ?? 'internal';
}

/** References to what an annotation lists by id or by Name tag. */
export const namedIn = (service: KubeObject, key: string) =>
  service.words(annotation(key)).map((Name) => (looksLikeId(Name) ? Name : { tags: { Name }, scoped: false }));

export const subnetsOf = (service: KubeObject, scheme: Scheme, cluster: string) =>
  unless(namedIn(service, 'subnets'), []) ?? {
    tags: { [`kubernetes.io/role/${scheme === 'internal' ? 'internal-elb' : 'elb'}`]: '*' },
    scoped: false,
    cluster,
  };

export function idsIn(service: KubeObject, key: string, prefix: string): string[] {
  const ids = service.words(annotation(key));
  const malformed = ids.find((id) => !(id.startsWith(prefix) && looksLikeId(id)));
  if (malformed) service.refuse(annotation(key), `"${malformed}" is not an id.`, `Give ids that start with ${prefix}.`);
  return ids;
}

export function sourceRangesOf(service: KubeObject, usual = [ANYWHERE_V4]): string[] {
  // An item left empty is refused below. Skipping it could leave no range, which means everyone.
  const listed = service.list(SOURCE_RANGES).map((at) => ({ at, range: service.text(at) ?? '' }));
  const at = SOURCE_RANGES_ANNOTATION;
  const given = listed.length > 0 ? listed : service.words(at).map((range) => ({ at, range }));
  for (const { at, range } of given) {
    if (!isCidr(range)) service.refuse(at, `"${range}" is not a range.`, 'Give a CIDR such as 10.0.0.0/8.');
  }
  return given.length > 0 ? given.map(({ range }) => range) : usual;
}

/** For a Service that names its security groups. */
export function warnOfUnusedRanges(service: KubeObject): void {
  if (service.list(SOURCE_RANGES).length === 0) return;
  service.warn(
    SOURCE_RANGES,
    'loadBalancerSourceRanges is not carried over: the security groups that it names decide.',
  );
}

export function nodesOf(service: KubeObject, cluster: string): { tags: Tags } {
  const at = annotation('target-node-labels');
  const labels = Object.entries(service.pairs(at));
  if (labels.length === 0) return { tags: { [clusterTag(cluster)]: '*' } };
  const cause = 'AWS does not know node labels, so target-node-labels became a lookup of instance tags.';
  service.warn(at, cause, `Tag the nodes with ${labels.map(([key]) => key).join(', ')}, or edit the lookup.`);
  return { tags: Object.fromEntries(labels.map(([key, value]) => [key, value || '*'])) };
}

/** `listed` is what the load balancer's list of attributes says. */
export function accessLogsOf(
  service: KubeObject,
  listed: { isEnabled?: boolean; bucket?: string | undefined; prefix?: string | undefined } = {},
) {
  const enabled = annotation('access-log-enabled');
  if (!(service.flag(enabled) ?? listed.isEnabled)) return undefined;
  const bucket = service.text(annotation('access-log-s3-bucket-name')) ?? listed.bucket;
  if (!bucket) service.refuse(enabled, 'Access logs are on, and have no bucket.', 'Add access-log-s3-bucket-name.');
  return { bucket, prefix: service.text(annotation('access-log-s3-bucket-prefix')) ?? listed.prefix };
}

export const tagsOf = (service: KubeObject): Tags | undefined =>
  unless(service.pairs(annotation('additional-resource-tags')), {});

/** Other tools that manage a resource, as their tags give them away. */
import type { Id } from './id.js';
import type { Tags } from './tags.js';

const CONTROLLER_TAG =
  /^(kubernetes\.io\/(service-name|created-for\/)|(elbv2|ingress|service)\.k8s\.aws\/|ebs\.csi\.aws\.com\/|karpenter\.sh\/(nodepool|provisioner-name)|node\.k8s\.amazonaws\.com\/|(aws:)?eks:)/;

/** Each pattern is for a tag written as `key=value`. Terraform and Pulumi set no tag, so theirs are conventions. */
const MANAGERS: [mark: RegExp, name: string][] = [
  [/^elasticbeanstalk:/, 'Elastic Beanstalk'],
  [/^aws:cloudformation:/, 'CloudFormation'],
  [/^aws:elasticmapreduce:/, 'EMR'],
  [/^aws:(ec2:fleet-id|ec2spot:fleet-request-id)=/, 'An EC2 fleet'],
  [/^crossplane-(kind|name|providerconfig)=/, 'Crossplane'],
  [/^(managed[-_ ]?by=(terraform|opentofu|terragrunt)|terraform=true)$/i, 'Terraform'],
  [/^managed[-_ ]?by=pulumi$/i, 'Pulumi'],
  [CONTROLLER_TAG, 'A Kubernetes controller'],
];

export const isClusterTag = (key: string): boolean => key.startsWith('kubernetes.io/cluster/');

/** Kubernetes marks what belongs to a cluster, or is shared with it, by a tag with this key. */
export const clusterTag = (cluster: string): string => `kubernetes.io/cluster/${cluster}`;

/** How well tags suit a lookup's `cluster`: they name that one, or none, or only others. */
export function clusterFit(tags: Tags, cluster: string): 'named' | 'open' | 'foreign' {
  if (Object.hasOwn(tags, clusterTag(cluster))) return 'named';
  return Object.keys(tags).some(isClusterTag) ? 'foreign' : 'open';
}

/** The tag by which a Kubernetes controller knows a resource as its own. */
export const controllerOf = (tags: Tags): string | undefined =>
  Object.keys(tags).find((key) => CONTROLLER_TAG.test(key)) ??
  Object.keys(tags).find((key) => isClusterTag(key) && tags[key] === 'owned');

export const isManagerTag = (key: string, value: string): boolean =>
  MANAGERS.some(([mark]) => mark.test(`${key}=${value}`));

/** Such as "Terraform manages it (ManagedBy=terraform)". */
export function describeManagement(tags: Tags): string | undefined {
  const { 'aws:cloudformation:stack-name': stack } = tags;
  if (stack) return `The CloudFormation stack ${stack} manages it`;
  const pairs = Object.entries(tags).map((tag) => tag.join('='));
  for (const [mark, name] of MANAGERS) {
    const tag = pairs.find((pair) => mark.test(pair));
    if (tag) return `${name} manages it (${tag})`;
  }
  return undefined;
}

export const GUARDDUTY_TAG = 'GuardDutyManaged';

export const hasGuardDutyTag = (tags: Tags): boolean => tags[GUARDDUTY_TAG] === 'true';

/** GuardDuty's runtime monitoring adds a security group of this name to a VPC. */
export const guardDutyGroupName = (vpc: Id): string => `GuardDutyManagedSecurityGroup-${vpc}`;

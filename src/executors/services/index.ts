import type { Action } from '../../model/actions.js';
import { settingCalls } from '../../model/kinds/index.js';
import { type Policies, type Policy, SAFE } from '../policy.js';
import { ACM } from './acm.js';
import { AUTO_SCALING } from './autoscaling.js';
import { CLOUDWATCH } from './cloudwatch.js';
import { EC2_MACHINES } from './ec2-machines.js';
import { EC2_NETWORK_PARTS } from './ec2-network-parts.js';
import { EC2_NETWORKS } from './ec2-networks.js';
import { ELB } from './elb.js';
import { ELBV2 } from './elbv2.js';
import { IAM } from './iam.js';
import { LAMBDA } from './lambda.js';
import { ROUTE_53 } from './route53.js';
import { S3 } from './s3.js';
import { WAFV2 } from './wafv2.js';

/** There is no default, since a create that is resent blindly makes a second resource. */
const POLICIES: Policies = {
  ...EC2_NETWORKS,
  ...EC2_NETWORK_PARTS,
  ...EC2_MACHINES,
  ...ELBV2,
  ...ELB,
  ...LAMBDA,
  ...WAFV2,
  ...AUTO_SCALING,
  ...ROUTE_53,
  ...IAM,
  ...ACM,
  ...S3,
  ...CLOUDWATCH,
};

export function policyFor(action: Action): Policy {
  if (action in POLICIES) return POLICIES[action] as Policy;
  // A setting's own call overwrites a value.
  if (settingCalls().includes(action)) return SAFE;
  throw new Error(`${action} has no entry in executors/services, and is no setting's call.`);
}

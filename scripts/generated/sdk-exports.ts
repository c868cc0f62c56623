/** The files of src/aws/services. Each names only the calls that trueup makes, so that the bundle holds no others. */
import { createRequire } from 'node:module';
import { sortedSet } from '../../src/model/collections.js';
import { SENT } from '../../src/model/iam/grants.js';
import type { Service } from '../../src/model/sdk.js';

const PACKAGES: Record<Service, [name: string, client: string]> = {
  ec2: ['ec2', 'EC2Client'],
  elbv2: ['elastic-load-balancing-v2', 'ElasticLoadBalancingV2Client'],
  elb: ['elastic-load-balancing', 'ElasticLoadBalancingClient'],
  autoscaling: ['auto-scaling', 'AutoScalingClient'],
  route53: ['route-53', 'Route53Client'],
  iam: ['iam', 'IAMClient'],
  lambda: ['lambda', 'LambdaClient'],
  acm: ['acm', 'ACMClient'],
  s3: ['s3', 'S3Client'],
  ssm: ['ssm', 'SSMClient'],
  sts: ['sts', 'STSClient'],
  wafv2: ['wafv2', 'WAFV2Client'],
  cloudwatch: ['cloudwatch', 'CloudWatchClient'],
};

/** IAM lets anyone ask who they are. */
const UNGRANTED = ['sts:GetCallerIdentity'];

/** Any other read that comes in pages is exported only as its paginator, so that no caller can miss a page. */
const FIRST_PAGE_ONLY = ['autoscaling:DescribeScalingActivities'];

const load = createRequire(import.meta.url);

export function sdkExports(): [path: string, text: string][] {
  const calls = [...SENT.flatMap((grant) => grant.calls), ...UNGRANTED];
  return Object.entries(PACKAGES).map(([service, [name, client]]) => {
    const from = `@aws-sdk/client-${name}`;
    const exported = calls
      .filter((call) => call.startsWith(`${service}:`))
      .map((call) => {
        const action = call.slice(service.length + 1);
        const isPaged = `paginate${action}` in load(from) && !FIRST_PAGE_ONLY.includes(call);
        return isPaged ? `paginate${action}` : `${action}Command`;
      });
    const lines = [
      '// Written by `npm run generate`, from the grants in src/model/iam.',
      'export {',
      ...[`${client} as Client`, ...sortedSet(exported)].map((one) => `  ${one},`),
      `} from '${from}';`,
    ];
    return [`src/aws/services/${service}.ts`, `${lines.join('\n')}\n`];
  });
}

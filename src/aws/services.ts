import type { CallInput, CallOutput, Service } from '../model/sdk.js';
import type { Reply } from './replies.js';

/** The generated files name only the calls that trueup makes, so the bundle holds no others. Each loads on first use. */
export const SERVICES = {
  ec2: () => import('./services/ec2.js'),
  elbv2: () => import('./services/elbv2.js'),
  elb: () => import('./services/elb.js'),
  autoscaling: () => import('./services/autoscaling.js'),
  route53: () => import('./services/route53.js'),
  iam: () => import('./services/iam.js'),
  lambda: () => import('./services/lambda.js'),
  acm: () => import('./services/acm.js'),
  s3: () => import('./services/s3.js'),
  ssm: () => import('./services/ssm.js'),
  sts: () => import('./services/sts.js'),
  wafv2: () => import('./services/wafv2.js'),
  cloudwatch: () => import('./services/cloudwatch.js'),
};

/** Most stacks call none of these. */
export const OPTIONAL_SERVICES: Service[] = ['acm', 'cloudwatch', 'iam', 'lambda', 'route53'];

export const serviceOf = (call: string) => call.split(':')[0] as Service;

export type Exports = { [S in Service]: Awaited<ReturnType<(typeof SERVICES)[S]>> };

type CallIn<Export> = Export extends `${infer Name}Command` ? Name : never;
type ListingIn<Export> = Export extends `paginate${infer Name}` ? Name : never;

/** A call that trueup makes, such as `ec2:CreateVpc`. */
export type Call = { [S in Service]: `${S}:${CallIn<keyof Exports[S]>}` }[Service];

/** A read that comes in pages. */
export type Listing = { [S in Service]: `${S}:${ListingIn<keyof Exports[S]>}` }[Service];

export type Input<C extends Call | Listing> = CallInput<C> & object;

/** A call's reply, or one page of a listing. */
export type Output<C extends Call | Listing> = Reply<CallOutput<C>> & object;

export type SdkClient = InstanceType<Exports[Service]['Client']>;

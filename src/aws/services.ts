import type { Service } from '../model/sdk.js';
import type { Reply } from './replies.js';

/** The generated files name only the calls that trueup makes, so the bundle holds no others. Each loads on first use. */
export const SERVICES = {
  ec2: () => import('./services/ec2.js'),
  elbv2: () => import('./services/elbv2.js'),
  elb: () => import('./services/elb.js'),
  autoscaling: () => import('./services/autoscaling.js'),
  s3: () => import('./services/s3.js'),
  ssm: () => import('./services/ssm.js'),
  sts: () => import('./services/sts.js'),
  wafv2: () => import('./services/wafv2.js'),
};

export const serviceOf = (call: string) => call.split(':')[0] as Service;

type Exports = { [S in Service]: Awaited<ReturnType<(typeof SERVICES)[S]>> };

type Calls<S extends Service> = {
  [Name in keyof Exports[S] as Name extends `${infer Action}Command`
    ? `${S}:${Action}`
    : never]: Exports[S][Name] extends new (
    ...args: infer Args
  ) => { resolveMiddleware(...args: never): (...args: never) => Promise<{ output: infer Out }> }
    ? { input: NonNullable<Args[0]>; output: Out }
    : never;
};

type Listings<S extends Service> = {
  [Name in keyof Exports[S] as Name extends `paginate${infer Action}`
    ? `${S}:${Action}`
    : never]: Exports[S][Name] extends (config: never, input: infer In, ...rest: never) => AsyncIterable<infer Page>
    ? { input: In; page: Page }
    : never;
};

type AllCalls = Calls<'ec2'> &
  Calls<'elbv2'> &
  Calls<'elb'> &
  Calls<'autoscaling'> &
  Calls<'s3'> &
  Calls<'ssm'> &
  Calls<'sts'> &
  Calls<'wafv2'>;
type AllListings = Listings<'ec2'> & Listings<'elbv2'> & Listings<'elb'> & Listings<'autoscaling'> & Listings<'s3'>;

/** Such as `ec2:CreateVpc`. */
export type Call = keyof AllCalls;
export type Input<C extends Call> = AllCalls[C]['input'];
export type Output<C extends Call> = Reply<AllCalls[C]['output']>;

/** A read that comes in pages. */
export type Listing = keyof AllListings;
export type ListingInput<L extends Listing> = AllListings[L]['input'];
export type Page<L extends Listing> = Reply<AllListings[L]['page']>;

export type SdkClient = InstanceType<Exports[Service]['Client']>;

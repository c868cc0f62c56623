/** The names and inputs of AWS's calls, taken from the SDK's types. Nothing here exists at run time. */

import type * as Acm from '@aws-sdk/client-acm';
import type * as AutoScaling from '@aws-sdk/client-auto-scaling';
import type * as CloudWatch from '@aws-sdk/client-cloudwatch';
import type * as Ec2 from '@aws-sdk/client-ec2';
import type * as Elb from '@aws-sdk/client-elastic-load-balancing';
import type * as Elbv2 from '@aws-sdk/client-elastic-load-balancing-v2';
import type * as Iam from '@aws-sdk/client-iam';
import type * as Lambda from '@aws-sdk/client-lambda';
import type * as Route53 from '@aws-sdk/client-route-53';
import type * as S3 from '@aws-sdk/client-s3';
import type * as Ssm from '@aws-sdk/client-ssm';
import type * as Sts from '@aws-sdk/client-sts';
import type * as Wafv2 from '@aws-sdk/client-wafv2';

interface Sdks {
  ec2: typeof Ec2;
  elbv2: typeof Elbv2;
  elb: typeof Elb;
  autoscaling: typeof AutoScaling;
  route53: typeof Route53;
  iam: typeof Iam;
  lambda: typeof Lambda;
  acm: typeof Acm;
  s3: typeof S3;
  ssm: typeof Ssm;
  sts: typeof Sts;
  wafv2: typeof Wafv2;
  cloudwatch: typeof CloudWatch;
}

export type Service = keyof Sdks;

type NameOf<Export> = Export extends `${infer Name}Command` ? Name : never;

/** Any call of a service, such as `CreateVpc`, whether or not trueup makes it. */
export type CallName<S extends Service> = NameOf<keyof Sdks[S]>;

type InputOf<Command> = Command extends new (...args: infer Args) => unknown ? NonNullable<Args[0]> : never;

/** The SDK's input type for a call such as `ec2:CreateVpc`. */
export type CallInput<Call> = Call extends `${infer S extends Service}:${infer Name}`
  ? InputOf<Sdks[S][`${Name}Command` & keyof Sdks[S]]>
  : never;

type OutputOf<Command> = Command extends new (
  ...args: never
) => { resolveMiddleware(...args: never): (...args: never) => Promise<{ output: infer Out }> }
  ? Out
  : never;

export type CallOutput<Call> = Call extends `${infer S extends Service}:${infer Name}`
  ? OutputOf<Sdks[S][`${Name}Command` & keyof Sdks[S]]>
  : never;

/** Any call of any service, such as `ec2:CreateVpc`. */
export type SdkCall = { [S in Service]: `${S}:${CallName<S>}` }[Service];

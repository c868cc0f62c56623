export type Service =
  | 'acm'
  | 'ec2'
  | 'elbv2'
  | 'elb'
  | 'autoscaling'
  | 'iam'
  | 'lambda'
  | 'route53'
  | 's3'
  | 'ssm'
  | 'sts'
  | 'wafv2'
  | 'cloudwatch';

export interface Request {
  service: Service;
  action: string;
  input: Record<string, unknown>;
}

export const isWrite = ({ action, input }: Request): boolean =>
  !/^(Describe|Get|List|Head)/.test(action) && input.DryRun !== true;

/** Holds a client's call to an identity policy, and words the refusal as AWS does. */

import type * as Lambda from '@aws-sdk/client-lambda';
import type * as S3 from '@aws-sdk/client-s3';
import type { Cloud } from '../cloud.js';
import { lookup, type Table } from '../data.js';
import { refuse } from '../errors.js';
import type { Request, Service } from '../request.js';
import { keyForPut } from '../s3.js';
import { acmChecks } from './acm.js';
import { autoScalingChecks, trialLaunchChecks } from './autoscaling.js';
import { balancingChecks, webAclChecks } from './balancing.js';
import { cloudWatchChecks } from './cloudwatch.js';
import { ec2Checks } from './ec2.js';
import { allows, type Check, type PolicyDocument } from './policy.js';
import { roleChecks } from './roles.js';
import { route53Checks } from './route53.js';

/** The calls to S3 whose permission has another name. */
const S3_PERMISSIONS: Table<string> = {
  HeadObject: 'GetObject',
  ListObjectsV2: 'ListBucket',
  GetBucketEncryption: 'GetEncryptionConfiguration',
};

const DENIAL_CODES: Partial<Record<Service, string>> = {
  ec2: 'UnauthorizedOperation',
  acm: 'AccessDeniedException',
  lambda: 'AccessDeniedException',
  ssm: 'AccessDeniedException',
  wafv2: 'AccessDeniedException',
};

function s3Checks(cloud: Cloud, action: string, input: Partial<S3.PutObjectRequest>): Check[] {
  const { Bucket, Key, IfMatch, Tagging, ACL } = input;
  const on = (name: string, path = Key ? `${Bucket}/${Key}` : Bucket) => ({
    action: `s3:${name}`,
    resource: `arn:aws:s3:::${path}`,
  });
  const permission = lookup(S3_PERMISSIONS, action) ?? action;
  const checks = [on(permission)];
  // Only a caller who may list the bucket is told that a key is missing.
  if (permission === 'GetObject' && !lookup(cloud.state.objects, `${Bucket}/${Key}`))
    checks.push(on('ListBucket', Bucket));
  if (IfMatch) checks.push(on('GetObject'));
  if (action === 'PutObject' && Tagging) checks.push(on('PutObjectTagging'));
  if (ACL) checks.push(on('PutObjectAcl'));
  const key = action === 'PutObject' && keyForPut(cloud, input);
  if (key) checks.push({ action: 'kms:GenerateDataKey', resource: key });
  return checks;
}

function ssmChecks(cloud: Cloud, action: string, { Name, Names }: { Name?: string; Names?: string[] }): Check[] {
  if (action === 'DescribeParameters') return [{ action: `ssm:${action}`, resource: '*' }];
  return (Names ?? [Name ?? []].flat()).map((name) => {
    const path = `parameter/${name.replace(/^\/|:[^:/]*$/g, '')}`;
    const owner = path.startsWith('parameter/aws/') ? '' : cloud.state.account;
    const resource = name.startsWith('arn:') ? name : `arn:aws:ssm:${cloud.state.region}:${owner}:${path}`;
    return { action: `ssm:${action}`, resource };
  });
}

function lambdaChecks(action: string, { FunctionName = '', Principal }: Partial<Lambda.AddPermissionRequest>): Check[] {
  return [{ action: `lambda:${action}`, resource: FunctionName, keys: { 'lambda:Principal': Principal } }];
}

function checksOf(cloud: Cloud, { service, action, input }: Request): Check[] {
  if (service === 'sts') return [];
  if (service === 'route53') return route53Checks(action, input);
  if (service === 'acm') return acmChecks(cloud, action, input);
  if (service === 'iam') return roleChecks(cloud, action, input);
  if (service === 's3') return s3Checks(cloud, action, input);
  if (service === 'ssm') return ssmChecks(cloud, action, input);
  if (service === 'cloudwatch') return cloudWatchChecks(cloud, action, input);
  if (service === 'wafv2') return webAclChecks(cloud, action, input);
  if (service === 'lambda') return lambdaChecks(action, input);
  const isBalancing = service === 'elb' || service === 'elbv2';
  // Of the reads, only these two can be confined to a resource.
  if (action.startsWith('Describe') && !/^Describe(Instance|Vpc)Attribute$/.test(action))
    return [{ action: `${isBalancing ? 'elasticloadbalancing' : service}:${action}`, resource: '*' }];
  if (isBalancing) return balancingChecks(cloud, action, input);
  return service === 'ec2' ? ec2Checks(cloud, action, input) : autoScalingChecks(cloud, action, input);
}

export function deny(service: Service, reason: string): never {
  refuse(DENIAL_CODES[service] ?? 'AccessDenied', `User is not authorized to perform: ${reason}`, 403);
}

export function enforce(cloud: Cloud, policy: PolicyDocument, request: Request): void {
  const { service, input } = request;
  function firstDenial(checks: Check[]): string | undefined {
    const inRegion = (check: Check) => ({
      ...check,
      keys: { 'aws:RequestedRegion': cloud.state.region, ...check.keys },
    });
    const denied = checks.find((check) => !allows(policy, inRegion(check)));
    return denied && `${denied.action} on resource: ${denied.resource} because no identity-based policy allows it`;
  }
  const denial = firstDenial(checksOf(cloud, request));
  if (denial) deny(service, denial);
  const launchDenial = service === 'autoscaling' && firstDenial(trialLaunchChecks(cloud, input));
  if (launchDenial) refuse('AccessDenied', `You are not authorized to use launch template: ${launchDenial}`);
}

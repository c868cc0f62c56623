/** What IAM is asked about a call to itself. */
import type { Cloud } from '../cloud.js';
import type { Pair } from '../data.js';
import { arnOf, peek, type Sort } from '../roles/entities.js';
import { passingRole, requestTagKeys, resourceTagKeys } from './keys.js';
import type { Check } from './policy.js';

interface Input {
  RoleName?: string;
  InstanceProfileName?: string;
  Path?: string;
  PolicyArn?: string;
  PermissionsBoundary?: string;
  Tags?: Pair[];
  TagKeys?: string[];
}

/** The calls that every edition of the Service Authorization Reference gives the key `iam:PermissionsBoundary`. */
const TELL_BOUNDARY = /^(CreateRole|(Attach|Detach|Put|Delete)RolePolicy|(Put|Delete)RolePermissionsBoundary)$/;

/** A request names no path, so IAM judges one that is missing or still lags as if it lay at the root. */
const resourceOf = (cloud: Cloud, sort: Sort, name: string) => peek(cloud, sort, name)?.arn ?? arnOf(cloud, sort, name);

function checksOf(cloud: Cloud, name: string, input: Input): Check[] {
  const { RoleName, InstanceProfileName, PolicyArn, Tags } = input;
  const action = `iam:${name}`;
  const subject = InstanceProfileName ?? RoleName;
  if (!subject) return [{ action, resource: PolicyArn ?? '*' }];

  const sort = InstanceProfileName ? 'instanceProfiles' : 'roles';
  const isCreate = name.startsWith('Create');
  const boundary = input.PermissionsBoundary ?? (isCreate ? undefined : peek(cloud, 'roles', RoleName)?.boundary);
  const resource = isCreate ? arnOf(cloud, sort, subject, input.Path) : resourceOf(cloud, sort, subject);
  const keys = {
    ...requestTagKeys(Tags ?? input.TagKeys?.map((Key) => ({ Key }))),
    ...resourceTagKeys('iam', isCreate ? undefined : peek(cloud, sort, subject)?.tags),
    'iam:PolicyARN': PolicyArn,
    'iam:PermissionsBoundary': TELL_BOUNDARY.test(name) ? boundary : undefined,
  };
  const checks: Check[] = [{ action, resource, keys }];
  if (isCreate && Tags) checks.push({ action: action.replace('Create', 'Tag'), resource, keys: requestTagKeys(Tags) });
  if (name === 'AddRoleToInstanceProfile' && RoleName)
    checks.push(passingRole(resourceOf(cloud, 'roles', RoleName), 'ec2'));
  return checks;
}

/** IAM has one endpoint, in this region. */
export const roleChecks = (cloud: Cloud, name: string, input: Input): Check[] =>
  checksOf(cloud, name, input).map((check) => ({
    ...check,
    keys: { ...check.keys, 'aws:RequestedRegion': 'us-east-1' },
  }));

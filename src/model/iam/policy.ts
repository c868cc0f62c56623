/** The IAM policy for a stack, from its manifests alone. */

import { KIND_NAMES } from '../address.js';
import { groupBy, sortedSet, without } from '../collections.js';
import { type Desired, isOfKind, type Stack, specsOf, stackNames } from '../desired.js';
import { claimKey } from '../kinds/balancing/claims.js';
import { BALANCING_PRINCIPAL } from '../kinds/balancing/functions.js';
import { pathOfBalancer } from '../kinds/balancing/listener-rules.js';
import { RECORD_TAG } from '../kinds/balancing/listener-settings.js';
import { requestIn } from '../kinds/certificates/choices.js';
import { validatedNames, validationRecordPattern } from '../kinds/certificates/domains.js';
import { namesDeclaredIn } from '../kinds/dns/declared.js';
import { markerName } from '../kinds/dns/markers.js';
import { MODELS } from '../kinds/index.js';
import { DISK_KEYS_TAG } from '../kinds/machines/disks.js';
import { destinationType } from '../kinds/network/flow-log.js';
import { GUARDDUTY_TAG } from '../managers.js';
import { RUN_TAG, STACK_TAG } from '../ownership.js';
import type { Grant, Need } from './grant.js';
import { GRANTS } from './grants.js';
import { needsOf, secretParametersIn, textsOf, valuesOf } from './needs.js';
import { roleLimits } from './roles.js';
import { shortened } from './shorten.js';
import { POOL_ATTACHMENTS, ROLE_GRANTS } from './writes.js';

type Condition = Record<string, Record<string, string | string[]>>;

interface Statement {
  Sid?: string;
  Effect: 'Allow';
  Action: string[];
  Resource: string[];
  Condition?: Condition | undefined;
}

interface Context {
  desired: Desired;
  needs: Set<Need>;
  grants: Grant[];
  /** The ARN pattern for a service, or for the service of a call, in the stack's region. */
  arn(serviceOrCall: string, resource: string): string;
}

const TAGGING = {
  ec2: 'ec2:CreateTags',
  elbv2: 'elbv2:AddTags',
  elb: 'elb:AddTags',
  autoscaling: 'autoscaling:CreateOrUpdateTags',
  cloudwatch: 'cloudwatch:TagResource',
  acm: 'acm:AddTagsToCertificate',
};

const PASSED_TO_EC2 = { StringLike: { 'iam:PassedToService': 'ec2.amazonaws.com*' } };

const passedTo = (service: string): Condition => ({ StringEquals: { 'iam:PassedToService': service } });

const taggedFor = ({ name }: Stack): Condition => ({ StringEquals: { [`aws:RequestTag/${STACK_TAG}`]: name } });

const belongingTo = (stack: Stack): Condition => ({
  StringEquals: { [`aws:ResourceTag/${STACK_TAG}`]: stackNames(stack) },
});

/** With no keys, DeleteTags removes every tag, and ForAllValues alone would let that through. */
const onlyTagKeys = (operator: 'StringEquals' | 'StringLike', keys: string | string[]): Condition => ({
  [`ForAllValues:${operator}`]: { 'aws:TagKeys': keys },
  Null: { 'aws:TagKeys': 'false' },
});

/** IAM has one name for both generations of load balancing. */
const actionOf = (call: string) => call.replace(/^elb(v2)?\b/, 'elasticloadbalancing');

/** Escapes text from a manifest, so that IAM takes none of it for a wildcard or a variable. */
const literal = (text: string) => text.replace(/[*?$]/g, (sign) => `\${${sign}}`);

/** One statement, or none if there is nothing to allow. */
function allow(Sid: string, calls: string[], resources: string[], Condition?: Condition): Statement[] {
  if (calls.length === 0 || resources.length === 0) return [];
  return [{ Sid, Effect: 'Allow', Action: sortedSet(calls.map(actionOf)), Resource: sortedSet(resources), Condition }];
}

const callsOn = ({ grants }: Context, on: Grant['on']) =>
  grants.flatMap((grant) => (grant.on === on ? grant.calls : []));

const when = ({ needs }: Context, wanted: Need[], item: string) =>
  wanted.some((need) => needs.has(need)) ? [item] : [];

/** `bucket/prefix`, for user data and for kOps' instance groups. */
function storesOf({ resources }: Desired): string[] {
  const kops = valuesOf(resources, 'kops').map((one) => `${textsOf(one, 'stateStore')}/${textsOf(one, 'cluster')}`);
  return [...textsOf(resources, 's3'), ...kops].map((url) => url.slice('s3://'.length));
}

const bucketsAndObjectsOf = (desired: Desired) =>
  storesOf(desired).flatMap((store) => [`arn:*:s3:::${store.split('/')[0]}`, `arn:*:s3:::${store}/*`]);

const parameterArn = (name: string, { arn }: Context) =>
  name.startsWith('arn:') ? literal(name) : arn('ssm', `parameter/${literal(name.replace(/^\/|:.*$/g, ''))}`);

/** A group that leaves its targets as found may have any function. */
function functionsOf({ desired, arn }: Context): string[] {
  return specsOf(desired, 'TargetGroup')
    .filter(({ targetType }) => targetType === 'lambda')
    .flatMap(({ targets }) => (targets ? textsOf(targets, 'function') : arn('lambda', 'function:*')));
}

function reading(context: Context): Statement[] {
  const { desired } = context;
  const { region } = desired.stack;
  const parameters = textsOf(desired.resources, 'ssm').map((name) => parameterArn(name, context));
  const inRegion = region ? { StringEquals: { 'aws:RequestedRegion': region } } : undefined;
  return [
    ...allow('Describe', callsOn(context, 'read'), ['*'], inRegion),
    ...allow('ReadImageParameters', ['ssm:GetParameters'], parameters),
    ...allow('ReadObjects', ['s3:GetObject', 's3:ListBucket'], bucketsAndObjectsOf(desired)),
    ...allow('ReadFunctionPolicies', ['lambda:GetPolicy'], functionsOf(context)),
    ...allow('DescribeGlobally', callsOn(context, 'global read'), ['*']),
  ];
}

function owning(context: Context): Statement[] {
  const { desired, needs, arn } = context;
  const [creates, changes] = [callsOn(context, 'new'), callsOn(context, 'owned')];
  const anywhere = (calls: string[]) => calls.map((call) => arn(call, '*'));
  const isTagged = taggedFor(desired.stack);
  const isTaking = { ...isTagged, Null: { [`aws:ResourceTag/${STACK_TAG}`]: 'true' } };
  const takings = callsOn(context, 'unowned');
  const adoptions = KIND_NAMES.flatMap((kind) => {
    const { ownedBy } = MODELS[kind];
    // Whoever may tag any role could take any, so a role is adopted by its name alone.
    if (!needs.has(`adopted ${kind}`) || typeof ownedBy === 'string' || ownedBy.tags === 'iam') return [];
    return [{ call: TAGGING[ownedBy.tags], type: ownedBy.type }];
  });
  const tagBalancer = when(
    context,
    ['LoadBalancer', 'ClassicLoadBalancer', 'TargetGroup', 'ListenerRules'],
    'elb:AddTags',
  );
  return [
    ...allow('CreateOwned', creates, anywhere(creates), isTagged),
    ...allow('CreateUnowned', takings, anywhere(takings), isTaking),
    ...allow('TagWhileCreating', ['ec2:CreateTags'], [arn('ec2', '*')], { Null: { 'ec2:CreateAction': 'false' } }),
    ...allow('TagBalancingWhileCreating', tagBalancer, anywhere(tagBalancer), {
      Null: { 'elasticloadbalancing:CreateAction': 'false' },
    }),
    ...allow('ChangeOwned', changes, anywhere(changes), belongingTo(desired.stack)),
    ...allow(
      'AdoptUnowned',
      adoptions.map(({ call }) => call),
      adoptions.map(({ call, type }) => arn(call, `${type}/*`)),
      isTaking,
    ),
  ];
}

function locking({ arn }: Context): Statement[] {
  const templates = [arn('ec2', 'launch-template/*')];
  return [
    ...allow('TakeLock', ['ec2:CreateLaunchTemplate'], templates, {
      Null: { [`aws:RequestTag/${RUN_TAG}`]: 'false' },
    }),
    ...allow('KeepLock', ['ec2:CreateTags', 'ec2:DeleteLaunchTemplate'], templates, {
      Null: { [`aws:ResourceTag/${RUN_TAG}`]: 'false' },
    }),
  ];
}

/** What may be someone else's. One statement for each set of types, or a type would be opened to every call. */
function sharing(context: Context): Statement[] {
  const { desired, grants, arn } = context;
  const alike = groupBy(grants, ({ besides }) => besides.join());
  const claimed = [
    ...when(context, ['SecurityGroup', 'SecurityGroupRules', 'opened targets'], 'security-group-rule'),
    ...when(context, ['RouteSet'], 'route-table'),
  ];
  const pools = ['targets', 'instances'].flatMap((field) =>
    textsOf(valuesOf(desired.resources, field), 'autoScalingGroup'),
  );
  return [
    ...[...alike.values()]
      .filter(([{ besides }]) => besides.length > 0)
      .flatMap((some, index) => {
        const [{ service, besides }] = some;
        const calls = some.flatMap((grant) => grant.calls);
        const resources = besides.map((type) => arn(service, `${type}/*`));
        return allow(`Involve${index + 1}`, calls, resources);
      }),
    ...allow(
      'Claim',
      ['ec2:CreateTags', 'ec2:DeleteTags'],
      claimed.map((type) => arn('ec2', `${type}/*`)),
      onlyTagKeys(
        'StringLike',
        stackNames(desired.stack).flatMap((name) => [`trueup:*:${name}`, `trueup:*:${name}:*`]),
      ),
    ),
    ...allow('RemoveGuardDutyEndpoint', callsOn(context, 'GuardDuty'), [arn('ec2', '*')], {
      StringEquals: { [`aws:ResourceTag/${GUARDDUTY_TAG}`]: 'true' },
    }),
    ...allow(
      'AttachPools',
      POOL_ATTACHMENTS.map((action) => `autoscaling:${action}`),
      pools.map((name) => arn('autoscaling', `autoScalingGroup:*:autoScalingGroupName/${literal(name)}`)),
    ),
    ...allow(
      'WriteObjects',
      ['s3:PutObject', 's3:DeleteObject', 's3:GetEncryptionConfiguration'],
      bucketsAndObjectsOf(desired),
    ),
  ];
}

/** What machines name by an ARN of another service, and the disks of adopted instances, which have no owner tag. */
function equipping({ desired, arn }: Context): Statement[] {
  const { resources } = desired;
  const named = [...valuesOf(resources, 'licenses').flat(), ...valuesOf(resources, 'capacityReservation')].map(String);
  const adopted = specsOf(desired, 'Instance').filter(({ lifecycle }) => lifecycle.adopt);
  const keys = adopted.flatMap(({ disks = [] }) => disks.flatMap(({ tags = {} }) => Object.keys(tags)));
  return [
    ...allow(
      'LaunchWithNamed',
      ['ec2:RunInstances', 'ec2:ModifyInstanceCapacityReservationAttributes'],
      named.filter((name) => name.startsWith('arn:')),
    ),
    ...allow(
      'TagAdoptedDisks',
      ['ec2:CreateTags', 'ec2:DeleteTags'],
      keys.length > 0 ? [arn('ec2', 'volume/*')] : [],
      onlyTagKeys('StringEquals', sortedSet([...keys.map(literal), DISK_KEYS_TAG])),
    ),
  ];
}

/** Roles are confined by their path, and by the boundary if each has one. */
function writingRoles(context: Context): Statement[] {
  if (!context.needs.has('Role')) return [];
  const { roles, profiles, boundaries } = roleLimits(context.desired);
  const writes = callsOn(context, 'named').filter((call) => call.startsWith('iam:'));
  const capped = boundaries ? ROLE_GRANTS.map((action) => `iam:${action}`) : [];
  const withheld = boundaries ? ['iam:DeleteRolePermissionsBoundary'] : [];
  return [
    ...allow('ChangeOwnRoles', without(writes, [...capped, ...withheld]), [...roles, ...profiles]),
    ...allow(
      'GrantWithinBoundary',
      capped,
      roles,
      boundaries && { ArnLike: { 'iam:PermissionsBoundary': boundaries } },
    ),
    ...allow('PassOwnRoles', ['iam:PassRole'], roles, PASSED_TO_EC2),
  ];
}

/** Records have no tags, so the role is held to the declared names and their markers. */
function naming({ desired }: Context): Statement[] {
  const declared = namesDeclaredIn(desired.resources);
  const zones = declared.map(({ zone }) => `arn:*:route53:::hostedzone/${zone && 'id' in zone ? zone.id : '*'}`);
  const names = declared.flatMap(({ name }) => [name.replace('*', '\\052'), markerName(name, '*')]);
  return allow('ChangeRecords', ['route53:ChangeResourceRecordSets'], zones, {
    'ForAllValues:StringLike': {
      'route53:ChangeResourceRecordSetsNormalizedRecordNames': sortedSet(names),
      'route53:ChangeResourceRecordSetsActions': ['CREATE', 'DELETE'],
    },
  });
}

/** IAM does not know a listener's load balancer by its tags, so only an ARN confines a guest to one. */
function visiting({ desired, arn }: Context): Statement[] {
  const { stack } = desired;
  const guests = specsOf(desired, 'ListenerRules');
  const listenersOf = (some: typeof guests) =>
    some.map(({ loadBalancer: host }) =>
      arn('elbv2', `listener/${'id' in host ? literal(pathOfBalancer(host.id)) : 'app'}/*`),
    );
  const secured = listenersOf(guests.filter(({ certificates }) => certificates.length > 0));
  return [
    ...allow('AddOwnRules', ['elbv2:CreateRule'], listenersOf(guests), taggedFor(stack)),
    ...allow('ShareCertificates', ['elbv2:AddListenerCertificates', 'elbv2:RemoveListenerCertificates'], secured),
    ...allow(
      'ClaimCertificates',
      ['elbv2:AddTags', 'elbv2:RemoveTags'],
      secured,
      onlyTagKeys(
        'StringLike',
        stackNames(stack).map((name) => claimKey(name, '*')),
      ),
    ),
  ];
}

/** Logins, web ACLs and functions are others' resources, so the role is held to those that the manifests name. */
function guarding(context: Context): Statement[] {
  const { desired, arn } = context;
  const { resources, stack } = desired;
  const ofListeners = ['listener/*', 'listener-rule/*'].flatMap((type) =>
    when(context, ['listener settings'], arn('elbv2', type)),
  );
  const parameters = secretParametersIn(resources).map((name) => parameterArn(name, context));
  const balancers = when(context, ['web ACL'], arn('elbv2', 'loadbalancer/app/*'));
  const acls = textsOf(resources, 'webAcl');
  return [
    ...allow(
      'RecordListenerSettings',
      ['elbv2:AddTags', 'elbv2:RemoveTags'],
      ofListeners,
      onlyTagKeys('StringEquals', RECORD_TAG),
    ),
    ...allow('ReadClientSecrets', ['ssm:GetParameters'], parameters),
    ...allow('UseUserPools', ['cognito-idp:DescribeUserPoolClient'], textsOf(resources, 'userPool')),
    ...allow('AssociateWebAcls', ['wafv2:AssociateWebACL'], acls.length > 0 ? [...acls, ...balancers] : []),
    // This call names no web ACL. The next statement confines it, since WAF changes a load balancer with the caller's rights.
    ...allow('DisassociateWebAcls', ['wafv2:DisassociateWebACL'], when(context, ['web ACL'], '*')),
    ...allow(
      'SetOwnWebAcls',
      ['elbv2:CreateWebACLAssociation', 'elbv2:DeleteWebACLAssociation', 'elbv2:SetWebACL'],
      balancers,
      belongingTo(stack),
    ),
    ...allow('PermitBalancing', ['lambda:AddPermission'], functionsOf(context), {
      StringEquals: { 'lambda:Principal': BALANCING_PRINCIPAL },
    }),
    ...allow('ForbidBalancing', ['lambda:RemovePermission'], functionsOf(context)),
  ];
}

/** The role may ask only for the declared names, and write no record but those that validate them. */
function certifying({ desired: { resources, stack } }: Context): Statement[] {
  const domains = sortedSet(resources.flatMap((declared) => requestIn(declared.spec)?.domains ?? []));
  if (domains.length === 0) return [];
  return [
    ...allow('RequestCertificates', ['acm:RequestCertificate'], ['*'], {
      StringEquals: {
        [`aws:RequestTag/${STACK_TAG}`]: stack.name,
        ...(stack.region && { 'aws:RequestedRegion': stack.region }),
      },
      'ForAllValues:StringEquals': { 'acm:DomainNames': domains },
    }),
    ...allow('ValidateCertificates', ['route53:ChangeResourceRecordSets'], ['arn:*:route53:::hostedzone/*'], {
      'ForAllValues:StringLike': {
        'route53:ChangeResourceRecordSetsNormalizedRecordNames': validatedNames(domains).map(validationRecordPattern),
        'route53:ChangeResourceRecordSetsRecordTypes': 'CNAME',
        'route53:ChangeResourceRecordSetsActions': 'UPSERT',
      },
    }),
  ];
}

/** The roles that pools name. Going back from a service role passes the default one. */
const poolRolesOf = ({ resources }: Desired): string[] => [
  ...textsOf(resources, 'notifyAs'),
  ...textsOf(resources, 'serviceRole'),
  ...valuesOf(resources, 'serviceRole').map(() => 'arn:*:iam::*:role/aws-service-role/*AWSServiceRoleForAutoScaling'),
];

/** What AWS asks of the caller on another service's behalf. */
function delegating(context: Context): Statement[] {
  const launch = when(context, ['AutoScalingGroup'], 'ec2:RunInstances');
  const services = [
    ...when(context, ['LoadBalancer', 'ClassicLoadBalancer'], 'elasticloadbalancing.amazonaws.com'),
    ...when(context, ['AutoScalingGroup'], 'autoscaling.amazonaws.com'),
    ...when(context, ['spot'], 'spot.amazonaws.com'),
  ];
  return [
    ...allow('LaunchMembers', launch, [context.arn('ec2', 'instance/*')], { Null: { 'ec2:LaunchTemplate': 'false' } }),
    ...allow(
      'PassInstanceRoles',
      when(context, ['instance profile'], 'iam:PassRole'),
      ['arn:*:iam::*:role/*'],
      PASSED_TO_EC2,
    ),
    ...allow('PassPoolRoles', ['iam:PassRole'], poolRolesOf(context.desired), passedTo('autoscaling.amazonaws.com')),
    ...allow('CreateLinkedRoles', services.length > 0 ? ['iam:CreateServiceLinkedRole'] : [], ['*'], {
      StringEquals: { 'iam:AWSServiceName': sortedSet(services) },
    }),
  ];
}

/** Flow logs are delivered, and an endpoint's private name is hosted, with the caller's rights. */
function delegatingForNetworks({ desired: { resources } }: Context): Statement[] {
  const logs = resources.flatMap((one) =>
    isOfKind(one, 'FlowLog') ? [one.spec] : (isOfKind(one, 'Vpc') && one.spec.flowLogs) || [],
  );
  const roles = logs.flatMap(({ role }) => (role ? literal(role) : []));
  const isDelivered = logs.some(({ to }) => destinationType(to) !== 'cloud-watch-logs');
  const hasNames = resources.some((one) => isOfKind(one, 'VpcEndpoint') && one.spec.routeTables.length === 0);
  return [
    ...allow('PassFlowLogRoles', ['iam:PassRole'], roles, passedTo('vpc-flow-logs.amazonaws.com')),
    ...allow('DeliverFlowLogs', ['logs:CreateLogDelivery', 'logs:DeleteLogDelivery'], isDelivered ? ['*'] : []),
    ...allow('NameEndpoints', ['route53:AssociateVPCWithHostedZone'], hasNames ? ['arn:*:route53:::hostedzone/*'] : []),
  ];
}

export function policyFor(desired: Desired, { readOnly }: { readOnly?: boolean | undefined } = {}) {
  const needs = needsOf(desired);
  // The read of an instance's protections also shows user data, so a role that only plans does without it.
  if (!readOnly && needs.has('Instance')) needs.add('changed Instance');
  const context: Context = {
    desired,
    needs,
    grants: GRANTS.filter((grant) => grant.needs.some((need) => needs.has(need))),
    // Any account, since images, snapshots and shared subnets belong to others.
    arn: (call, resource) => `arn:*:${actionOf(call).split(':')[0]}:${desired.stack.region ?? '*'}:*:${resource}`,
  };
  const parts = readOnly
    ? [reading]
    : [
        reading,
        owning,
        locking,
        sharing,
        equipping,
        visiting,
        guarding,
        naming,
        certifying,
        writingRoles,
        delegating,
        delegatingForNetworks,
      ];
  return shortened({ Version: '2012-10-17', Statement: parts.flatMap((part) => part(context)) });
}

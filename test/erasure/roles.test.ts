import { alone, documentOf, EC2_TRUST, ownPolicy, ROLE } from '../diff/kinds/identity/fixtures.js';
import { dropped } from './ec2.js';
import { testErasure } from './harness.js';

const nameIn = (arn) => arn.split('/').at(-1);

const statementsIn = (encoded) => JSON.parse(decodeURIComponent(encoded)).Statement;

testErasure('roles', [
  {
    address: ROLE,
    stack: alone,
    furnish(sandbox, id) {
      const iam = (action, input) => void sandbox.call('iam', action, { RoleName: nameIn(id), ...input });
      const Condition = { StringEquals: { 'sts:ExternalId': 'audit' } };
      const auditors = { ...EC2_TRUST, Principal: { AWS: '210987654321' }, Condition };
      const PolicyDocument = documentOf({ Effect: 'Deny', Action: 'iam:*', Resource: '*' });
      iam('UpdateAssumeRolePolicy', { PolicyDocument: documentOf(EC2_TRUST, auditors) });
      iam('UpdateRole', { Description: 'For the shop', MaxSessionDuration: 7200 });
      iam('PutRolePolicy', { PolicyName: 'guard', PolicyDocument });
      iam('PutRolePermissionsBoundary', { PermissionsBoundary: ownPolicy('cap') });
      iam('TagRole', { Tags: [{ Key: 'backup', Value: 'daily' }] });
    },
    describe(sandbox, id) {
      const iam = (action, input = {}) => sandbox.call('iam', action, { RoleName: nameIn(id), ...input });
      const { AssumeRolePolicyDocument, ...role } = iam('GetRole').Role;
      return {
        ...role,
        Trust: statementsIn(AssumeRolePolicyDocument),
        Attached: iam('ListAttachedRolePolicies').AttachedPolicies,
        Inline: iam('ListRolePolicies').PolicyNames.map((PolicyName) => ({
          PolicyName,
          Statements: statementsIn(iam('GetRolePolicy', { PolicyName }).PolicyDocument),
        })),
      };
    },
    renewed: /^Role(Id|Name) /,
    shown: [dropped(/^Inline\[guard\]/, 'the inline policy guard')],
    edits: {
      managedPolicies: { to: ['ReadOnlyAccess'], changes: /^Attached/ },
      statements: [
        { to: [{ actions: 'sqs:*', resources: '*' }], changes: /^Inline\[trueup\]/ },
        { to: [], changes: /^Inline\[trueup\]/ },
      ],
      permissionsBoundary: { to: 'PowerUserAccess', changes: /^PermissionsBoundary/ },
      awsName: { to: 'app', changes: /^RoleName/ },
    },
  },
]);

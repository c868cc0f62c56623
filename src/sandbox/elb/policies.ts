import type * as Elb from '@aws-sdk/client-elastic-load-balancing';
import { type Actions, action } from '../action.js';
import { fromPairs, hasRepeats, lookup, store, type Table, unique } from '../data.js';
import { invalid, misconfigured, refuse, unsupported } from '../errors.js';
import { findClassic, findListener, isSecure } from './resources.js';
import type { ClassicLoadBalancer } from './state.js';

type Policy = ClassicLoadBalancer['policies'][string];

const SSL = 'SSLNegotiationPolicyType';
const PROXY = 'ProxyProtocolPolicyType';
const LB_COOKIE = 'LBCookieStickinessPolicyType';
const APP_COOKIE = 'AppCookieStickinessPolicyType';
const PUBLIC_KEY = 'PublicKeyPolicyType';
const BACKEND_AUTHENTICATION = 'BackendServerAuthenticationPolicyType';
const REFERENCE = 'Reference-Security-Policy';

/** Classic load balancers have none of the TLS 1.3 policies. */
const PREDEFINED = ['2016-08', 'TLS-1-2-2017-01', 'TLS-1-1-2017-01', '2015-05', '2015-03', '2015-02'].map(
  (name) => `ELBSecurityPolicy-${name}`,
);

/** AWS reads a reference back together with the settings that it stands for. These are a few of them. */
export function predefinedPolicy(name: string): Policy {
  if (!PREDEFINED.includes(name)) misconfigured(`The referenced security policy '${name}' is not valid`);
  const settings = {
    'Protocol-TLSv1': String(!name.includes('TLS-1')),
    'Protocol-TLSv1.2': 'true',
    'Server-Defined-Cipher-Order': 'true',
  };
  return { type: SSL, attributes: { [REFERENCE]: name, ...settings } };
}

function readPolicy(balancer: ClassicLoadBalancer, type: string, attributes: Table<string>): Policy {
  if (![SSL, PROXY, LB_COOKIE, APP_COOKIE, PUBLIC_KEY, BACKEND_AUTHENTICATION].includes(type))
    refuse('PolicyTypeNotFound', `There is no policy type '${type}'`);
  if (type === PROXY && !attributes.ProxyProtocol?.match(/^(true|false)$/i))
    misconfigured('The attribute ProxyProtocol must be true or false');
  if (type === BACKEND_AUTHENTICATION && findPolicy(balancer, attributes.PublicKeyPolicyName).type !== PUBLIC_KEY)
    misconfigured('The attribute PublicKeyPolicyName must name a public key policy');
  return type === SSL && attributes[REFERENCE] ? predefinedPolicy(attributes[REFERENCE]) : { type, attributes };
}

function addPolicy(balancer: ClassicLoadBalancer, name: string, policy: Policy): void {
  if (!/^[a-zA-Z0-9-]+$/.test(name)) invalid('A policy name takes only letters, digits and hyphens');
  if (lookup(balancer.policies, name))
    refuse('DuplicatePolicyName', `Policy '${name}' already exists for '${balancer.name}'`);
  store(balancer.policies, name, policy);
}

function findPolicy(balancer: ClassicLoadBalancer, name: string | undefined): Policy {
  return (
    lookup(balancer.policies, name) ??
    refuse('PolicyNotFound', `There is no policy with name ${name} for load balancer ${balancer.name}`)
  );
}

export function renderPolicyNames({ policies }: ClassicLoadBalancer): Elb.Policies {
  const ofTypes = (...types: string[]) => Object.entries(policies).filter(([, { type }]) => types.includes(type));
  return {
    AppCookieStickinessPolicies: ofTypes(APP_COOKIE).map(([PolicyName, { attributes }]) => ({
      PolicyName,
      CookieName: attributes.CookieName,
    })),
    LBCookieStickinessPolicies: ofTypes(LB_COOKIE).map(([PolicyName, { attributes }]) => ({
      PolicyName,
      CookieExpirationPeriod: Number(attributes.CookieExpirationPeriod) || undefined,
    })),
    OtherPolicies: ofTypes(SSL, PROXY, PUBLIC_KEY, BACKEND_AUTHENTICATION).map(([name]) => name),
  };
}

export const policyActions = {
  CreateLoadBalancerPolicy: action(
    ['LoadBalancerName!', 'PolicyName!', 'PolicyTypeName!', 'PolicyAttributes'],
    (cloud, input) => {
      const attributes = fromPairs(
        input.PolicyAttributes?.map((each) => ({ Key: each.AttributeName, Value: each.AttributeValue })),
      );
      const balancer = findClassic(cloud, input.LoadBalancerName);
      addPolicy(balancer, input.PolicyName, readPolicy(balancer, input.PolicyTypeName, attributes));
    },
  ),

  CreateLBCookieStickinessPolicy: action(
    ['LoadBalancerName!', 'PolicyName!', 'CookieExpirationPeriod'],
    (cloud, input) =>
      addPolicy(findClassic(cloud, input.LoadBalancerName), input.PolicyName, {
        type: LB_COOKIE,
        attributes: { CookieExpirationPeriod: String(input.CookieExpirationPeriod ?? 0) },
      }),
  ),

  DescribeLoadBalancerPolicies: action(['LoadBalancerName', 'PolicyNames'], (cloud, input) => {
    const balancer = findClassic(cloud, input.LoadBalancerName ?? unsupported('the listing of sample policies'));
    const names = input.PolicyNames?.length ? input.PolicyNames : Object.keys(balancer.policies);
    const PolicyDescriptions = names.map((PolicyName): Elb.PolicyDescription => {
      const { type, attributes } = findPolicy(balancer, PolicyName);
      const PolicyAttributeDescriptions = Object.entries(attributes).map(([AttributeName, AttributeValue]) => ({
        AttributeName,
        AttributeValue,
      }));
      return { PolicyName, PolicyTypeName: type, PolicyAttributeDescriptions };
    });
    return { PolicyDescriptions };
  }),

  DeleteLoadBalancerPolicy: action(['LoadBalancerName!', 'PolicyName!'], (cloud, input) => {
    const balancer = findClassic(cloud, input.LoadBalancerName);
    const inUse = [
      ...balancer.listeners.map(({ policyNames }) => policyNames),
      ...Object.values(balancer.backendPolicies),
    ].flat();
    if (inUse.includes(input.PolicyName))
      misconfigured(`Cannot delete policy '${input.PolicyName}' while it is in use`);
    delete balancer.policies[input.PolicyName];
  }),

  SetLoadBalancerPoliciesOfListener: action(
    ['LoadBalancerName!', 'LoadBalancerPort!', 'PolicyNames!'],
    (cloud, input) => {
      const balancer = findClassic(cloud, input.LoadBalancerName);
      const listener = findListener(balancer, input.LoadBalancerPort);
      const types = unique(input.PolicyNames).map((name) => findPolicy(balancer, name).type);
      const fitting = [
        ...(isSecure(listener.protocol) ? [SSL] : []),
        ...(listener.protocol.startsWith('HTTP') ? [LB_COOKIE, APP_COOKIE] : []),
      ];
      if (types.some((type) => !fitting.includes(type)) || hasRepeats(types)) {
        misconfigured(`These policies cannot be set together on a ${listener.protocol} listener`);
      }
      listener.policyNames = unique(input.PolicyNames);
    },
  ),

  SetLoadBalancerPoliciesForBackendServer: action(
    ['LoadBalancerName!', 'InstancePort!', 'PolicyNames!'],
    (cloud, { LoadBalancerName, InstancePort, PolicyNames }) => {
      const balancer = findClassic(cloud, LoadBalancerName);
      if (PolicyNames.some((name) => ![PROXY, BACKEND_AUTHENTICATION].includes(findPolicy(balancer, name).type)))
        misconfigured('These policies cannot be set on a backend server');
      if (PolicyNames.length > 0) balancer.backendPolicies[InstancePort] = unique(PolicyNames);
      else delete balancer.backendPolicies[InstancePort];
    },
  ),
} satisfies Actions<Elb.ElasticLoadBalancing>;

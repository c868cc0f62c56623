/** The policies on the two sides of a Classic listener. AWS sets a port's policies whole, so other people's are set again. */

import { isDefined, sortedSet } from '../../../../model/collections.js';
import {
  type ClassicFields,
  type ClassicListener,
  type ClassicPolicies,
  type ClassicPolicy,
  isEncrypted,
} from '../../../../model/kinds/balancing/classic-load-balancer.js';
import { isHttp } from '../../../../model/kinds/balancing/listeners.js';
import type { Resource } from '../../../../model/snapshot.js';
import type { Draft, Relations } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { classicNameOf } from '../targets/registry.js';

type Balancer = Resource<'ClassicLoadBalancer'>;
type Recipe = NonNullable<ClassicPolicy['recipe']>;

/** Marks the policies that trueup made, which are the only ones that it deletes. */
const POLICY_PREFIX = 'trueup-';
const PROXY_POLICY = `${POLICY_PREFIX}proxy-protocol`;
const PROXY_RECIPE: Recipe = { typeName: 'ProxyProtocolPolicyType', attributes: [['ProxyProtocol', 'true']] };
const NO_POLICIES: ClassicPolicies = { defined: {}, onListeners: {}, onBackends: {} };

/** The policies on a listener's port that make it sticky, if its protocol can be. */
export function stickinessOn({ port, protocol }: ClassicListener, balancer: Balancer | undefined): string[] {
  const { defined, onListeners } = balancer?.facts.policies ?? NO_POLICIES;
  return isHttp(protocol) ? (onListeners[port] ?? []).filter((name) => defined[name]?.type !== 'ssl') : [];
}

/** The policies that authenticate the instances behind a listener's port, whichever instance port it leads to. */
function authenticationBehind({ port, instanceProtocol }: ClassicListener, balancer: Balancer | undefined): string[] {
  const { defined, onBackends } = balancer?.facts.policies ?? NO_POLICIES;
  const instancePort = balancer?.fields.listeners.find((one) => one.port === port)?.instancePort;
  const names = instancePort && isEncrypted(instanceProtocol) ? (onBackends[instancePort] ?? []) : [];
  return names.filter((name) => defined[name]?.recipe);
}

/** The policies with the public keys that a policy for authentication names. */
const keysIn = (recipe: Recipe | undefined) =>
  recipe?.attributes.flatMap(([name, value]) => (name === 'PublicKeyPolicyName' ? value : [])) ?? [];

/** The policies that no manifest can describe, and that the successor has no place for. */
export function uninheritedPolicies(predecessor: Balancer, { listeners }: ClassicFields): string[] {
  const { defined } = predecessor.facts.policies;
  const inherited = listeners
    .flatMap((one) => [one.sslPolicy, ...stickinessOn(one, predecessor), ...authenticationBehind(one, predecessor)])
    .filter(isDefined)
    .flatMap((name) => [name, ...keysIn(defined[name]?.recipe)]);
  return Object.keys(defined).filter((name) => defined[name]?.recipe && !inherited.includes(name));
}

/** Drafts the calls on one load balancer's policies, and tracks which are in use so that trueup's others can go. */
export class Policies {
  readonly #balancer: { LoadBalancerName: string };
  readonly #live: ClassicPolicies;
  /** The load balancer whose policies are to be kept: the one that is being replaced, or else this one. */
  readonly #source: Balancer | undefined;
  readonly #made = new Map<string, Draft>();
  readonly #inUse = new Set<string>();

  constructor(private readonly steps: Drafter<'ClassicLoadBalancer'>) {
    this.#balancer = { LoadBalancerName: classicNameOf(steps.id) };
    this.#live = steps.live?.facts.policies ?? NO_POLICIES;
    this.#source = steps.node.predecessor ?? steps.live;
  }

  /** A predecessor has to outlast the copying of its policies, or a run that stops in between would lose them. */
  get #copying(): Relations {
    return { stage: this.steps.node.predecessor && 'join' };
  }

  #stickinessOf(listener: ClassicListener): string[] {
    const own = stickinessOn(listener, this.steps.live);
    return own.length > 0 ? own : stickinessOn(listener, this.#source);
  }

  #authenticationOf(instancePort: number, listeners: ClassicListener[]): string[] {
    const leading = listeners.filter((one) => one.instancePort === instancePort);
    return leading.flatMap((one) => authenticationBehind(one, this.#source));
  }

  /** Returns the step that creates a policy, unless the policy exists. By default it is a copy of the source's. */
  #ensure(PolicyName: string, recipe = this.#source?.facts.policies.defined[PolicyName]?.recipe): Draft[] {
    this.#inUse.add(PolicyName);
    if (recipe && !this.#live.defined[PolicyName] && !this.#made.has(PolicyName)) {
      const PolicyAttributes = recipe.attributes.map(([AttributeName, AttributeValue]) => ({
        AttributeName,
        AttributeValue,
      }));
      const input = { ...this.#balancer, PolicyName, PolicyTypeName: recipe.typeName, PolicyAttributes };
      const after = keysIn(recipe).flatMap((key) => this.#ensure(key));
      const draft = this.steps.call(`create the policy ${PolicyName}`, 'elb:CreateLoadBalancerPolicy', input, {
        after,
      });
      this.#made.set(PolicyName, draft);
    }
    const made = this.#made.get(PolicyName);
    return made ? [made] : [];
  }

  #sslPolicyFor(sslPolicy: string): { name: string; made: Draft[] } {
    const isCustom =
      this.#live.defined[sslPolicy]?.type === 'ssl' || this.#source?.facts.policies.defined[sslPolicy]?.recipe;
    if (isCustom) return { name: sslPolicy, made: this.#ensure(sslPolicy) };
    const name = POLICY_PREFIX + sslPolicy.replace(/[^A-Za-z0-9]/g, '-');
    const recipe: Recipe = {
      typeName: 'SSLNegotiationPolicyType',
      attributes: [['Reference-Security-Policy', sslPolicy]],
    };
    return { name, made: this.#ensure(name, recipe) };
  }

  /** `created` is the step that makes the listener, if it is new. */
  setOnListener(listener: ClassicListener, created?: Draft): void {
    const { port, sslPolicy } = listener;
    const sticky = this.#stickinessOf(listener);
    const ssl = sslPolicy ? this.#sslPolicyFor(sslPolicy) : undefined;
    const PolicyNames = ssl ? [...sticky, ssl.name] : sticky;
    if (PolicyNames.length === 0) return;
    const input = { ...this.#balancer, LoadBalancerPort: port, PolicyNames };
    this.steps.call(`set the policies of listener ${port}`, 'elb:SetLoadBalancerPoliciesOfListener', input, {
      ...(!created && this.#copying),
      after: [created, ...(ssl?.made ?? []), ...sticky.flatMap((name) => this.#ensure(name))],
    });
  }

  updateListener(existing: ClassicListener, wanted: ClassicListener): void {
    const present = this.#live.onListeners[wanted.port] ?? [];
    const lacksStickiness = this.#stickinessOf(wanted).some((name) => !present.includes(name));
    if (lacksStickiness || existing.sslPolicy !== wanted.sslPolicy) this.setOnListener(wanted);
    else for (const name of present) this.#inUse.add(name);
  }

  /** The instance ports that lack a policy which authenticates their instances today. */
  unauthenticatedPorts(listeners: ClassicListener[]): number[] {
    const lacks = (port: number) =>
      this.#authenticationOf(port, listeners).some((name) => !this.#live.onBackends[port]?.includes(name));
    return [...new Set(listeners.map(({ instancePort }) => instancePort))].filter(lacks);
  }

  setOnBackend(
    summary: string,
    InstancePort: number,
    isProxied: boolean,
    listeners: ClassicListener[],
    after: Draft[] = [],
  ): Draft {
    const own = (this.#live.onBackends[InstancePort] ?? []).filter(
      (name) => this.#live.defined[name]?.type !== 'proxy',
    );
    const others = sortedSet([...own, ...this.#authenticationOf(InstancePort, listeners)]);
    const made = [
      ...others.flatMap((name) => this.#ensure(name)),
      ...(isProxied ? this.#ensure(PROXY_POLICY, PROXY_RECIPE) : []),
    ];
    const input = { ...this.#balancer, InstancePort, PolicyNames: isProxied ? [...others, PROXY_POLICY] : others };
    return this.steps.call(summary, 'elb:SetLoadBalancerPoliciesForBackendServer', input, {
      ...(after.length === 0 && this.#copying),
      after: [...made, ...after],
    });
  }

  keepOnBackend(instancePort: number): void {
    for (const name of this.#live.onBackends[instancePort] ?? []) this.#inUse.add(name);
  }

  deleteUnused(after: Draft[]): void {
    for (const PolicyName of Object.keys(this.#live.defined)) {
      if (!PolicyName.startsWith(POLICY_PREFIX) || this.#inUse.has(PolicyName)) continue;
      const input = { ...this.#balancer, PolicyName };
      this.steps.call(`delete the policy ${PolicyName}`, 'elb:DeleteLoadBalancerPolicy', input, { after });
    }
  }
}

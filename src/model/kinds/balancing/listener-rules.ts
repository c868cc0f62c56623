import { addressOf } from '../../address.js';
import type { Id } from '../../id.js';
import { defineKind } from '../../kind.js';
import { notesOf } from '../../ownership.js';
import { reference } from '../../reference.js';
import { defaulted, required } from '../../schema.js';
import type { Tags } from '../../tags.js';
import { flag, list, oneOrMany, port } from '../../values.js';
import { certificateChoice, checkAuto, impliedByAuto } from '../certificates/choices.js';
import { checkDns, DNS_FIELDS, impliedByDns } from '../dns/dns-record.js';
import { checkRepeatedRules, type ListenerRule, listenerRule, type Protocol } from './listeners.js';
import { endpoint, MOST_LISTENER_RULES } from './load-balancer.js';
import { hides } from './overlap.js';

export const SHARED_LISTENERS = 'listeners';

export interface ListenerRulesFields {
  vpc: Id;
  loadBalancer: Id;
  port: number;
  /** In order of priority. */
  rules: ListenerRule[];
  /** Those that it claims and that the listener has, sorted. */
  certificates: string[];
}

export interface ListenerRulesFacts {
  listener: Id;
  protocol: Protocol;
  /** In the same order as in its fields. */
  rules: { arn: Id; priority: number }[];
  /** These two are the load balancer's. */
  dnsName: string;
  hostedZoneId: string;
}

/** AWS knows only single rules. Those of one resource share this note, which stays while a rename retags them one by one. */
export const ruleSetOf = (tags: Tags): string | undefined => notesOf(tags).set;

/** The end of a load balancer's ARN, with which the ARNs of its listeners and rules go on: `app/name/id`. */
export const pathOfBalancer = (arn: string): string => arn.replace(/^.*?:loadbalancer\//, '');

/** The cause and the fix of a refusal. */
export const ownBalancer = (address: string) =>
  [`${address} is this stack's own load balancer.`, 'Declare the rules in its listener.'] as const;

export const listenerRules = defineKind<ListenerRulesFields, ListenerRulesFacts>()({
  summary: "Rules and certificates on a listener of someone else's application load balancer.",
  ownedBy: { tags: 'elbv2', type: 'listener-rule' },
  optionalService: SHARED_LISTENERS,
  place: ({ loadBalancer }) => pathOfBalancer(loadBalancer),
  implies: (spec) => [...impliedByDns(spec), ...impliedByAuto(spec)],
  inVpc: 'implied',
  sharesTraffic: true,
  ignorablePaths: ['rules.forward.weight'],
  fields: {
    loadBalancer: required(reference('LoadBalancer'), 'Its ARN, or a lookup.', { change: 'replace' }),
    port: required(port, 'The port of the listener.', { change: 'replace' }),
    rules: required(
      list(listenerRule, { minItems: 1, maxItems: MOST_LISTENER_RULES }),
      'Tried in order. trueup chooses their priorities.',
    ),
    certificates: defaulted(
      oneOrMany(certificateChoice),
      [],
      "For an `https` listener, beside its owner's. `auto` is one for the `dns` names.",
    ),
    ...DNS_FIELDS,
    openTargets: defaulted(flag, true, "Open the traffic and health check ports on the targets' groups.", {
      change: 'uncompared',
    }),
  },
  check(spec, refuse) {
    if ('name' in spec.loadBalancer)
      refuse('/spec/loadBalancer', ...ownBalancer(addressOf('LoadBalancer', spec.loadBalancer.name)));
    checkRepeatedRules(spec.rules, '/spec', refuse);
    checkDns(spec, refuse);
    checkAuto(spec, refuse);
  },
  warnings: ({ rules }) =>
    rules.flatMap(({ conditions }, index) => {
      const cause = "This rule matches every request, so the listener's own action would answer none.";
      return hides(conditions, {}) ? { at: `/spec/rules/${index}`, cause, fix: 'Give it hosts.' } : [];
    }),
  status: ({ loadBalancer, certificates, ...fields }, { rules }) => ({
    loadBalancer: pathOfBalancer(loadBalancer),
    priorities: rules.map(({ priority }) => String(priority)),
    certificates: certificates.length || undefined,
    logins: fields.rules.filter(({ extras }) => extras?.logins).length || undefined,
  }),
  endpoint: ({ port }, facts) => endpoint({ listeners: [{ protocol: facts.protocol, port }] }, facts),
});

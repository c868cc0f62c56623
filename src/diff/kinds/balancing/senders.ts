/** What sends requests to target groups on the stack's behalf: its own load balancers, and its rules on other people's. */

import type { Id } from '../../../model/id.js';
import {
  actionsOf,
  activeGroupsOf,
  groupsNamedBy,
  type ListenerAction,
} from '../../../model/kinds/balancing/listeners.js';
import type { SubnetMapping } from '../../../model/kinds/balancing/load-balancer.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Graph } from '../../contract/graph.js';
import type { Referent } from '../../contract/references.js';

interface Sender {
  address: string;
  balancer: Id;
  /** The load balancer's. */
  subnets: SubnetMapping[];
  actions: ListenerAction[];
}

/** As they will be once the plan has run. */
export const wantedSenders = (graph: Graph): Sender[] => [
  ...graph.declaredOf('LoadBalancer').flatMap((node) => {
    const { address, id: balancer } = node;
    const wanted = graph.wantedBy(node);
    return wanted ? { address, balancer, subnets: wanted.subnets, actions: wanted.listeners.flatMap(actionsOf) } : [];
  }),
  ...graph.declaredOf('ListenerRules').flatMap((node) => {
    const { loadBalancer, rules = [] } = graph.wantedBy(node) ?? {};
    return graph.inquiry.resources<'LoadBalancer'>(loadBalancer ? [loadBalancer] : []).map(({ id, fields }) => ({
      address: node.address,
      balancer: id,
      subnets: fields.subnets,
      actions: rules.map(({ action }) => action),
    }));
  }),
];

/** The actions that the stack has in AWS now. */
export const liveActions = (graph: Graph): ListenerAction[] => [
  ...graph.candidatesOf('LoadBalancer').flatMap(({ fields }) => fields.listeners.flatMap(actionsOf)),
  ...graph.candidatesOf('ListenerRules').flatMap(({ fields }) => fields.rules.map(({ action }) => action)),
];

const liveActiveGroups = (graph: Graph) => new Set(liveActions(graph).flatMap(activeGroupsOf));

/** Whether the stack's listeners and rules send requests to the group now. */
export const isSentTo = (group: Id, graph: Graph): boolean => graph.index(liveActiveGroups).has(group);

/** Whether it is the stack that makes this load balancer name this target group now. */
export const isStacksAttachment = (balancer: Id, group: Id, graph: Graph): boolean =>
  graph.withId(balancer) !== undefined ||
  graph
    .candidatesOf('ListenerRules')
    .some(({ fields, holds }) => fields.loadBalancer === balancer && holds.includes(group));

/** The load balancer on which someone else's listener or rule names the group. */
export const othersBalancerOf = (group: Pick<Referent<'TargetGroup'>, 'id' | 'live'>, graph: Graph): Id | undefined =>
  group.live?.facts.balancers.find((balancer) => !isStacksAttachment(balancer, group.id, graph));

/** The load balancer that names the group once the plan has run. */
export const balancerServedBy = (group: Referent<'TargetGroup'>, graph: Graph): Id | undefined =>
  wantedSenders(graph).find(({ actions }) => actions.flatMap(groupsNamedBy).includes(group.id))?.balancer ??
  othersBalancerOf(group, graph);

/** Where the steps are a guest's: the load balancer that it has its rules on. */
export function hostOf({ node, id, graph }: Drafter): Id | undefined {
  const guest = node.kind === 'ListenerRules' ? graph.at<'ListenerRules'>(node.address) : undefined;
  return (guest?.candidates.find((one) => one.id === id)?.fields ?? guest?.wanted)?.loadBalancer;
}

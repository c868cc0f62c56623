/** How CloudWatch knows a target group: by its own label, and by that of its load balancer. */
import type { Id } from '../../../../model/id.js';
import { targetGroupsIn } from '../../../../model/kinds/balancing/listeners.js';
import { metricLabel } from '../../../../model/kinds/balancing/targets.js';
import { isPlaceholder, outputOf } from '../../../../model/placeholder.js';
import type { Referent } from '../../../contract/references.js';
import type { Scope } from '../../../contract/scope.js';

export const labelOf = (id: Id): string => (isPlaceholder(id) ? outputOf(id, 'label') : metricLabel(id));

/** The load balancer that forwards to the group once the plan has run. */
export function balancerOf(group: Referent<'TargetGroup'>, { graph }: Scope): Id | undefined {
  const own = graph
    .declaredOf('LoadBalancer')
    .find((node) => graph.wantedBy(node)?.listeners.flatMap(targetGroupsIn).includes(group.id));
  return own?.id ?? group.live?.facts.balancers.find((id) => !graph.withId(id));
}

/** How CloudWatch knows a target group or a load balancer. */
import type { Id } from '../../../../model/id.js';
import { metricLabel } from '../../../../model/kinds/balancing/targets.js';
import { isPlaceholder, outputOf } from '../../../../model/placeholder.js';

export const labelOf = (id: Id): string => (isPlaceholder(id) ? outputOf(id, 'label') : metricLabel(id));

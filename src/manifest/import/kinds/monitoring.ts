import { addressOf } from '../../../model/address.js';
import { filterKeys } from '../../../model/collections.js';
import { dimensionNamesOf, namespaceOf, WATCHED_KINDS } from '../../../model/kinds/monitoring/metrics.js';
import { unless } from '../../write.js';
import type { SpecWriter } from '../writer.js';
import { describedPolicies } from './scaling.js';

export const alarm: SpecWriter<'Alarm'> = ({ fields, facts: { watched, extras } }, writing) => {
  const { refer, find, mention, imported } = writing;
  const { namespace, dimensions, statistic, above, below, atLeast, atMost } = fields;
  // A step policy that a pool's manifest gives names its alarm there.
  const policies = imported('AutoScalingGroup').flatMap((pool) => describedPolicies(pool, writing));
  const notify = fields.notify.filter((action) => !policies.some(({ arn }) => arn === action));
  const spec = { namespace, dimensions, statistic, above, below, atLeast, atMost, notify };
  for (const name of Object.keys(extras)) mention(`A manifest cannot describe its ${name}, which every write keeps.`);

  const [subject] = WATCHED_KINDS.flatMap((kind) => {
    const id = watched[kind];
    return id && refer(id) !== id ? [{ kind, name: refer(id) }] : [];
  });
  if (!subject) return spec;
  const { kind, name } = subject;
  const balancer = watched.LoadBalancer && find('LoadBalancer', watched.LoadBalancer);
  return {
    ...spec,
    of: addressOf(kind, name),
    namespace: unless(namespace, namespaceOf(kind, fields.metric, balancer?.fields.type)),
    dimensions: filterKeys(dimensions, (dimension) => !dimensionNamesOf(kind).includes(dimension)),
  };
};

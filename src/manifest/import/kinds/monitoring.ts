import { addressOf } from '../../../model/address.js';
import { filterKeys } from '../../../model/collections.js';
import { dimensionNamesOf, namespaceOf, WATCHED_KINDS } from '../../../model/kinds/monitoring/metrics.js';
import { unless } from '../../write.js';
import type { SpecWriter } from '../writer.js';

export const alarm: SpecWriter<'Alarm'> = ({ fields, facts: { watched, extras } }, { refer, find, mention }) => {
  const { namespace, dimensions, statistic, above, below, atLeast, atMost, notify } = fields;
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

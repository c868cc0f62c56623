import { addressOf } from '../../../model/address.js';
import { valueOfKey } from '../../../model/collections.js';
import type { Declared } from '../../../model/desired.js';
import { kindOfId } from '../../../model/id.js';
import type { Fields } from '../../../model/kinds/index.js';
import {
  DELIVERY_FIELDS,
  destinationType,
  flowLog as model,
  WATCHABLE,
} from '../../../model/kinds/network/flow-log.js';
import { writeSettings } from '../../../model/setting.js';
import { companionSpec } from '../../contract/declaring.js';
import { defineSlot } from '../../contract/keys.js';
import type { KindDiff } from '../../contract/kind.js';
import { ec2Tags } from '../../contract/ownership.js';
import { tagSpecifications } from '../../contract/tags.js';

const logOf = defineSlot<[of: string, to: string, traffic: string]>('the flow log of', 3);

/** AWS refuses a second flow log that has these three the same. */
const purposeOf = ({ of, to, traffic }: Pick<Fields<'FlowLog'>, 'of' | 'to' | 'traffic'>) => logOf(of, to, traffic);

export function ownFlowLog({ kind, name, address, spec }: Declared<'Vpc'>): Declared[] {
  if (!spec.flowLogs) return [];
  const { tags, lifecycle } = companionSpec(kind, spec);
  const ignore = spec.lifecycle.ignore.includes('flowLogs') ? DELIVERY_FIELDS : [];
  const of = { refersTo: kind, name, at: '/spec/flowLogs' };
  const own = { ...spec.flowLogs, of, tags, lifecycle: { ...lifecycle, ignore } };
  return [{ kind: 'FlowLog', name: `${name}-flows`, address: addressOf('FlowLog', address), spec: own }];
}

export const flowLog: KindDiff<'FlowLog'> = {
  sharing: 'network',
  ownership: ec2Tags,

  resolve({ of, to, traffic }, scope) {
    const { id } = scope.one(of);
    const cause = (rival: string) => `${rival} sends the same records there.`;
    scope.claim(purposeOf({ of: id, to, traffic }), of.at, cause, 'Remove one.');
    return { of: id, to };
  },

  create(wanted, steps) {
    const { of, to } = wanted;
    const kind = steps.graph.withId(of)?.kind ?? kindOfId(of);
    const LogDestinationType = destinationType(to);
    const input = {
      ...writeSettings(model.fields, wanted),
      ResourceType: valueOfKey(WATCHABLE, kind),

      LogDestinationType,
      [LogDestinationType === 'cloud-watch-logs' ? 'LogGroupName' : 'LogDestination']: to,
      TagSpecifications: tagSpecifications(steps.tags, 'vpc-flow-log'),
    } as const;
    steps.create('ec2:CreateFlowLogs', { ...input, ResourceIds: [of] }, { occupies: [purposeOf(wanted)] });
    return {};
  },

  // A successor comes first, so that no record is missed, unless AWS takes the two for the same.
  delete({ id, fields }, steps) {
    const { wanted, id: successor } = steps.node;
    const isBlocking = steps.graph
      .declaredOf('FlowLog')
      .some((one) => !one.current && one.wanted && purposeOf(one.wanted) === purposeOf(fields));
    const uses = wanted?.of === fields.of && !isBlocking ? [successor] : [];
    steps.delete('ec2:DeleteFlowLogs', { FlowLogIds: [id] }, { uses, frees: isBlocking ? [purposeOf(fields)] : [] });
  },

  show: ({ format }) => ({ format: format?.join(' ') }),
};

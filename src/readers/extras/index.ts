/** Finds what resources have that no manifest describes. */
import { groupBy, sortedSetBy } from '../../model/collections.js';
import type { Extra, ExtraTopic } from '../../model/extras.js';
import * as instances from '../kinds/machines/instance-extras.js';
import * as parts from '../kinds/machines/part-extras.js';
import * as networks from '../kinds/network/extras.js';
import type { Reading } from '../reader.js';
import type { Search } from './extra.js';

const answering =
  (...searches: Search[]) =>
  async (ids: string[], reading: Reading): Promise<Extra[][]> => {
    const found = (await Promise.all(searches.map((search) => search(ids, reading)))).flat();
    const byId = groupBy(found, ([id]) => id);
    return ids.map((id) => {
      const findings = (byId.get(id) ?? []).flatMap(([, some]) => some);
      const extras = findings.flatMap((one) => (one ? [typeof one === 'string' ? { noun: one } : one] : []));
      return sortedSetBy(extras, ({ noun }) => noun);
    });
  };

export const EXTRA_READERS: Record<ExtraTopic, ReturnType<typeof answering>> = {
  settings: answering(
    instances.launchSettings,
    instances.ownInterfaces,
    instances.tagsOnParts,
    instances.routesThrough,
    parts.volumes,
    parts.interfaces,
    parts.addresses,
    networks.vpcs,
    networks.defaultGroups,
    networks.mainTables,
    networks.subnets,
    networks.routeTables,
    networks.ruleTags,
    networks.natGateways,
  ),
  cpuSettings: answering(instances.cpuSettings),
  shutdownBehaviour: answering(instances.shutdownBehaviour),
  registrations: answering(instances.registrations),
  flowLogs: answering(networks.flowLogs),
  networkAcls: answering(networks.networkAcls),
  vpcOptions: answering(networks.vpcOptions),
};

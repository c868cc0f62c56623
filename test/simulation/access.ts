/** Holds what a plan says of access to the sandbox's packet walk, before the apply and after it. */
import { misstatements } from '../reach/announcements.js';
import { machinesIn } from '../reach/ends.js';
import { walkEverything } from '../reach/packets.js';
import { Broken } from './promises.js';

/** In each range and on each port that the simulated stacks name, and beyond them all. */
const PROBES = {
  outside: ['203.0.113.9', '192.0.2.1', '10.200.0.1', '100.64.0.1', '100.64.1.1', '100.66.0.1', '172.16.0.1'],
  outsideIpv6: ['2a00:1450::7', '2c0f:f000::7'],
  flows: [
    ...[22, 80, 81, 443, 3306, 5423, 5432, 6379, 7000, 7010, 8080, 8081, 8088, 8090, 9090].map((port) => ({
      protocol: 'tcp',
      port,
    })),
    { protocol: 'udp', port: 53 },
  ],
};

export const walkAll = ({ state }) => walkEverything(state, PROBES);

/** The pools whose new members happen to leave a subnet empty. A plan has to speak for a member in each. */
function sparsePools(before, state) {
  const known = new Set(before.rows.map(({ from }) => from.eni?.id));
  const renewed = machinesIn(state).filter(({ isPooled, eni }) => isPooled && !known.has(eni.id));
  const hasEmptySubnet = ({ members, subnetIds }) =>
    subnetIds.some((subnet) => members.every(({ id }) => state.instances[id]?.subnetId !== subnet));
  const pools = Object.values(state.autoScalingGroups).filter(hasEmptySubnet);
  return renewed
    .map(({ party }) => party)
    .filter((party) => pools.some(({ tags }) => tags['trueup:address']?.value === party));
}

export function checkAccess(plan, before, sandbox) {
  const sparse = sparsePools(before, sandbox.state);
  const isUnseen = (fault) => /cuts nothing|is not real/.test(fault) && sparse.some((pool) => fault.includes(pool));
  const faults = misstatements(plan, { before, after: walkAll(sandbox) }, sandbox.state).filter(
    (one) => !isUnseen(one),
  );
  if (faults.length > 0) throw new Broken(faults[0].split(':')[0], faults.slice(0, 5).join('\n'), plan);
}

/** To the model an attached pool is a target, since AWS registers its next member. The walk sees only those that are registered. */
export const hasUnregisteredMembers = ({ state }) =>
  Object.values(state.autoScalingGroups).some(({ members, targetGroups }) =>
    Object.keys(targetGroups)
      .flatMap((arn) => state.targetGroups[arn] ?? [])
      .some(({ targets }) => members.some(({ id }) => !Object.values(targets).some((target) => target.id === id))),
  );

/** No plan can say which members a pool gives up when it shrinks, and their addresses decide what admits them. */
export const hasLostSubnets = (plan, before, { state }) =>
  plan.changes.some(({ fields }) => fields.some(({ name }) => name === 'size')) &&
  before.rows.some(({ from }) => {
    const kin = from.isPooled ? machinesIn(state).filter(({ party }) => party === from.party) : [];
    return kin.length > 0 && !kin.some(({ zone }) => zone === from.zone);
  });

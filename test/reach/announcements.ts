/** Holds a plan's Access section, and its `downtime`, to the difference between two packet walks. */
import { containsAddress, isIpv6 } from '../../src/sandbox/cidr.js';
import { best, describeRow } from './packets.js';
import { isByInternet, isInvitedByName, isWanted } from './wishes.js';

const isBlock = (name) => /^[\d.:a-f]+\/\d+$/.test(name);

const isListed = (ports, port) =>
  ports === 'all' ||
  ports.split(',').some((run) => {
    const [first, last = first] = run.split('-').map(Number);
    return first <= port && port <= last;
  });

const carries = ({ protocol, ports }, flow) =>
  protocol === 'all' || (protocol === flow.protocol && isListed(ports, flow.port));

/** What holds for the whole internet is told for that alone, and not again for private ranges. */
const isCalled = (name, { party, address, eni }) =>
  name === party || (!eni && (name === 'internet' || (isBlock(name) && containsAddress(name, address))));

const isAbout = (path, { from, to }, flow) => carries(path, flow) && isCalled(path.from, from) && isCalled(path.to, to);

/** The outages that a plan announces, in the form of its paths. */
export const outagesIn = ({ changes }) =>
  changes
    .flatMap(({ reasons }) => [...(reasons.downtime ?? '').matchAll(/cuts ([^;]+?) → ([^;]+) \(([^;()]+)\)/g)])
    .flatMap(([, from, to, lists]) =>
      lists.split(', ').map((list) => {
        const [protocol, ports = 'all'] = list.split(' ');
        return { from, to, protocol, ports };
      }),
    );

const isNewcomer = ({ from }) => !from.eni && from.vpcId !== undefined;

/**
 * A newcomer's address comes and goes with its subnet, which changes nobody's access. Where its whole VPC has gone, it is
 * shut out of whatever has moved to another.
 */
function withLastingNewcomers({ before, after }, state) {
  const addressesIn = ({ rows }) => new Set(rows.filter(isNewcomer).map(({ from }) => from.address));
  const [was, is] = [addressesIn(before), addressesIn(after)];
  const hasLostVpc = (row) => isNewcomer(row) && !state.vpcs[row.from.vpcId] && !is.has(row.from.address);
  const shutOut = before.rows
    .filter((row) => hasLostVpc(row) && after.rows.some(({ to }) => to.party === row.to.party))
    .map((row) => ({
      ...row,
      answers: row.answers.map(() => 'no'),
      tries: row.tries?.map((all) => all.map(() => 'no')),
    }));
  const vpcsBefore = new Set(before.rows.map(({ from }) => from.vpcId));
  const lastsBefore = (row) => !isNewcomer(row) || is.has(row.from.address) || hasLostVpc(row);
  const lastsAfter = (row) => !isNewcomer(row) || was.has(row.from.address) || !vpcsBefore.has(row.from.vpcId);
  return {
    before: { ...before, rows: before.rows.filter(lastsBefore) },
    after: { ...after, rows: [...after.rows.filter(lastsAfter), ...shutOut] },
  };
}

/** For each pair of parties and each flow: the rows of both walks, each with its `answer`. A node that sends nothing has none. */
function pairsIn(plan, walks) {
  const renames = plan.changes.flatMap(({ address, fields }) =>
    fields.filter(({ name }) => name === 'address').map(({ before }) => [before, address]),
  );
  const names = new Map(renames);
  const renamed = (end) => ({ ...end, party: names.get(end.party) ?? end.party });
  const pairs = new Map();
  for (const [side, { rows }] of Object.entries(walks))
    for (const given of rows) {
      const through = names.get(given.through) ?? given.through;
      const row = side === 'before' ? { ...given, from: renamed(given.from), to: renamed(given.to), through } : given;
      const key = `${row.from.party} ${row.to.party} ${row.through}`;
      if (!pairs.has(key)) pairs.set(key, { before: [], after: [] });
      pairs.get(key)[side].push(row);
    }
  return [...pairs.values()].flatMap(({ before, after }) => {
    const rows = [...before, ...after];
    return walks.after.flows.flatMap((flow, at) => {
      if (rows.every(({ answers }) => answers[at] === 'no')) return [];
      const answered = (some) =>
        some.flatMap((row) => (row.tries?.[at] ?? [row.answers[at]]).map((answer) => ({ ...row, answer })));
      return [{ flow, rows, before: answered(before), after: answered(after) }];
    });
  });
}

const bestOf = (rows) => best(rows.map(({ answer }) => answer));
const isWorse = (answer, than) => answer !== than && best([answer, than]) === than;

/** The rows that fare worse than all before them between the same zones. Where there were none, any zones will do. */
function worsened({ before, after }) {
  return after.filter((row) => {
    const kin = before.filter(({ from }) => isIpv6(from.address) === isIpv6(row.from.address));
    const alike = kin.filter(({ from, to }) => from.zone === row.from.zone && to.zone === row.to.zone);
    const earlier = alike.length > 0 ? alike : kin;
    return earlier.length > 0 && earlier.every(({ answer }) => isWorse(row.answer, answer));
  });
}

/** A plan tells some paths by their legs, or by a range that holds their source. */
function isTold(paths, row, flow) {
  const { from, to, through } = row;
  const isLeg = (path) =>
    (path.to === through && isCalled(path.from, from)) || (path.from === through && isCalled(path.to, to));
  if (paths.some((path) => isAbout(path, row, flow) || isLeg(path))) return true;
  return Boolean(from.eni) && !from.balancer && isTold(paths, { ...row, from: { address: from.address } }, flow);
}

/** What is open to a range is told for that range, and for a machine in it only if that machine stays and has changed. */
function isLeftToRanges({ from, to, through, nodes }, walks, state) {
  if (!from.eni || from.balancer || !to.eni) return false;
  if (through) return !isInvitedByName(state, { from, nodes });
  return !Object.values(walks).every(({ rows }) => rows.some((row) => row.from.party === from.party));
}

function untold({ access }, pairs, walks, state) {
  return pairs.flatMap(({ flow, ...sides }) => {
    const [before, after] = [sides.before, sides.after].map((rows) => rows.filter((row) => !isByInternet(row)));
    const [was, is, rows] = [bestOf(before), bestOf(after), [...before, ...after]];
    const paths = isWorse(is, was) ? access.lost : access.gained;
    // A machine that came to a load balancer by way of the internet gains nothing by a shorter way.
    const isSame = was === is || bestOf(sides.before) === bestOf(sides.after);
    if (isSame || rows.some((row) => isTold(paths, row, flow)) || isLeftToRanges(rows.at(-1), walks, state)) return [];
    return [`a change is not told: ${describeRow(rows[0], flow)} goes from ${was} to ${is}`];
  });
}

function unannounced(outages, pairs, state) {
  return pairs.flatMap((pair) =>
    worsened(pair)
      .filter((row) => row.answer === 'no' && isWanted(state, row, pair.flow) && !isTold(outages, row, pair.flow))
      .map((row) => `a wanted path is cut with no downtime: ${describeRow(row, pair.flow)}`),
  );
}

/** The paths that the walks have tried, and of which no pair is as the plan says. */
function unseen(paths, pairs, walks, isSo) {
  const { flows } = walks.after;
  const rows = [...walks.before.rows, ...walks.after.rows];
  const isTried = (name, side) =>
    (!isBlock(name) && !name.startsWith('SecurityGroup/')) || rows.some((row) => isCalled(name, row[side]));
  return paths
    .filter((path) => flows.some((flow) => carries(path, flow)) && isTried(path.from, 'from') && isTried(path.to, 'to'))
    .filter((path) => !pairs.some((pair) => pair.rows.some((row) => isAbout(path, row, pair.flow)) && isSo(pair)));
}

/** `state` is the sandbox's after the apply. Each fault starts with what sort it is, up to a colon. */
export function misstatements(plan, given, state) {
  const walks = withLastingNewcomers(given, state);
  const pairs = pairsIn(plan, walks);
  const outages = outagesIn(plan);
  const isGain = ({ before, after }) => isWorse(bestOf(before), bestOf(after));
  const isLoss = (pair) => isWorse(bestOf(pair.after), bestOf(pair.before)) || worsened(pair).length > 0;
  const isCut = (pair) => worsened(pair).some(({ answer }) => answer === 'no');
  const lineOf = ({ from, to, protocol, ports }) => `${from} → ${to} ${protocol} ${ports}`;
  // One machine's path to itself is not told, whether that machine is an instance or a pool's only member.
  const isApart = ({ from, to }) => from.party !== to.party || (from.isPooled && from.eni.id !== to.eni.id);
  // So a pool that grows from one member had no path to itself that it could lose.
  const wasAlone = ({ before }) => bestOf(before) !== 'no' && !before.some(isApart);
  const present = pairs.filter((pair) => pair.rows.some(isApart) && !wasAlone(pair));
  return [
    ...unannounced(outages, present, state),
    ...unseen(outages, pairs, walks, isCut).map((path) => `a downtime cuts nothing: ${lineOf(path)}`),
    ...untold(plan, present, walks, state),
    ...unseen(plan.access.lost, pairs, walks, isLoss).map((path) => `a loss is not real: ${lineOf(path)}`),
    ...unseen(plan.access.gained, pairs, walks, isGain).map((path) => `a gain is not real: ${lineOf(path)}`),
  ];
}

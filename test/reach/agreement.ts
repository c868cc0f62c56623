/** Holds the model's picture, and a plan's Access section, to what the packet walk saw. Each check gives its faults. */
import { Atlas } from '../../src/reach/atlas.js';
import { allLinks, directLinks } from '../../src/reach/links.js';
import { hostsByParty, placesOfHosts } from '../../src/reach/parties.js';
import { onePort } from '../../src/reach/ports.js';
import { intersect } from '../../src/reach/spans.js';
import { containsAddress } from '../../src/sandbox/cidr.js';
import { FLOWS } from './dice.js';
import { best, describeRow } from './packets.js';

const PORTS = FLOWS.map(({ protocol, port }) => onePort([protocol], port));
const has = (spans, some) => intersect(spans, some).length > 0;

/** A link through a load balancer does not say which node it passes, so the nodes get the addresses that AWS picked. */
function withNodeAddresses(network, rows) {
  const nodes = rows.flatMap((row) => row.nodes ?? []);
  const pinned = (host) => {
    const node = nodes.find(({ party, eni }) => party === network.names[host.owner] && eni.subnetId === host.subnet);
    return node ? { ...host, addresses: [node.address] } : host;
  };
  const hosts = Object.entries(network.hosts).map(([owner, some]) => [owner, some.map(pinned)]);
  return { ...network, hosts: Object.fromEntries(hosts) };
}

/** Gives a function from a row of the walk to the links that stand for it. */
function linker(network, linksOf) {
  const atlas = new Atlas(network);
  const parties = hostsByParty(atlas);
  const placesOf = ({ party, eni }) =>
    eni ? placesOfHosts(atlas, parties.get(party) ?? []) : [{ range: atlas.rangeOf(party) }];
  const isAt = ({ host, range }, { eni, address }, isIpv6) =>
    isIpv6 && eni ? host.subnet === eni.subnetId : has([range], [atlas.rangeOf(address)]);
  const known = new Map();
  return ({ from, to, through }) => {
    const key = `${from.party} ${to.party}`;
    if (!known.has(key)) known.set(key, linksOf(atlas, placesOf(from), placesOf(to)));
    return known
      .get(key)
      .filter((link) => (link.through && atlas.name(link.through)) === through)
      .filter((link) => isAt(link.from, from) && isAt(link.to, to, !through && from.address.includes(':')));
  };
}

export function disagreements(network, rows) {
  const [direct, through] = [linker(network, directLinks), linker(withNodeAddresses(network, rows), allLinks)];
  const walked = new Set(rows.flatMap(({ from, to }) => [from.party, to.party]));
  const phantoms = [...hostsByParty(new Atlas(network)).keys()].filter((party) => !walked.has(party));
  const faults = rows.flatMap((row) => {
    const links = (row.through ? through : direct)(row);
    return FLOWS.flatMap((flow, at) => {
      const ports = PORTS[at];
      const said = best(
        links.map((link) => (has(link.surely, ports) ? 'yes' : has(link.perhaps, ports) ? 'unknown' : 'no')),
      );
      if (said === row.answers[at]) return [];
      const tried = links.filter(({ offered }) => has(offered, ports));
      const hops = tried
        .map((link) => link.hops.map((hop) => `\n    ${hop.explain(ports).text}`).join(''))
        .join('\n    or');
      return [`${describeRow(row, flow)}: the walk says ${row.answers[at]}, the model ${said}${hops}`];
    });
  });
  return [...phantoms.map((party) => `The picture has ${party}, which does not run`), ...faults];
}

/** Whether a plan's name for a party takes in this end. What is open to the whole internet is told only for that. */
const isCalled = (name, { party, address }) =>
  name === party || name === 'internet' || (/^[\d.:a-f]+\/\d+$/.test(name) && containsAddress(name, address));

const isListed = (ports, port) =>
  ports === 'all' ||
  ports.split(',').some((run) => {
    const [first, last = first] = run.split('-').map(Number);
    return first <= port && port <= last;
  });

const carries = ({ protocol, ports }, flow) =>
  protocol === 'all' || (protocol === flow.protocol && isListed(ports, flow.port));

/** The rows of both walks in groups, each with its best answers before and after. */
function changesBy(keyOf, before, after) {
  const groups = new Map();
  for (const [side, rows] of Object.entries({ before, after }))
    for (const row of rows) {
      const key = `${keyOf(row.from)} ${keyOf(row.to)} ${row.through}`;
      if (!groups.has(key)) groups.set(key, { before: [], after: [] });
      groups.get(key)[side].push(row);
    }
  return [...groups.values()].flatMap((group) =>
    FLOWS.flatMap((flow, at) => {
      const [was, is] = [group.before, group.after].map((rows) => best(rows.map(({ answers }) => answers[at])));
      return was === is ? [] : [{ ...group, rows: [...group.before, ...group.after], flow, was, is }];
    }),
  );
}

export function untold({ gained, lost }, before, after) {
  const partiesIn = (rows) => new Set(rows.map(({ from }) => from.party));
  const [old, now] = [partiesIn(before), partiesIn(after)];
  return changesBy(({ party }) => party, before, after).flatMap(({ rows, flow, was, is }) => {
    const [{ from, to, through }] = rows;
    const paths = best([was, is]) === is ? gained : lost;
    const tells = (path, row) => isCalled(path.from, row.from) && isCalled(path.to, row.to);
    // A path through a load balancer is told by whichever leg changes.
    const isLeg = (path) =>
      (path.to === through && isCalled(path.from, from)) || (path.from === through && path.to === to.party);
    if (paths.some((path) => (carries(path, flow) && rows.some((row) => tells(path, row))) || isLeg(path))) return [];
    // A machine that comes or goes is not listed with all that is open to its whole VPC.
    if (!from.balancer && to.eni && !(old.has(from.party) && now.has(from.party))) return [];
    // A machine reaches a public load balancer by way of the internet, and those two legs are told.
    const balancer = to.balancer ?? rows[0].nodes?.[0].balancer;
    const isOutward = (path) => path.from === from.party && path.to === 'internet';
    if (from.eni && balancer?.scheme === 'internet-facing' && paths.some(isOutward)) return [];
    return [`${describeRow(rows[0], flow)} goes from ${was} to ${is}, and the plan does not say so`];
  });
}

/** Gives the outages that a plan announces, as `{ from, to, ports, text }`. */
export const outagesIn = ({ changes }) =>
  changes.flatMap(({ reasons }) =>
    Array.from(
      (reasons.downtime ?? '').matchAll(/cuts ([^;]+?) → ([^;]+) \(([^;()]+)\)/g),
      ([text, from, to, ports]) => ({
        ...{ text, from, to },
        ports: ports.split(', ').map((one) => ({ protocol: one.split(' ')[0], ports: one.split(' ')[1] })),
      }),
    ),
  );

export function falseAlarms(plan, before, after) {
  const cuts = changesBy(({ party, zone }) => `${party} ${zone}`, before, after).filter(({ is }) => is === 'no');
  return outagesIn(plan)
    .filter(({ from, to, ports }) => {
      const isIt = (row) => isCalled(from, row.from) && isCalled(to, row.to);
      return !cuts.some(({ rows, flow }) => ports.some((list) => carries(list, flow)) && rows.some(isIt));
    })
    .map(({ text }) => `The plan says that it ${text}, and the walk sees no such cut`);
}

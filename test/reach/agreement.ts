/** Holds a picture of the network, as the model reads it, to what the packet walk saw. */
import { groupBy } from '../../src/model/collections.js';
import { Atlas } from '../../src/reach/atlas.js';
import { overlaps } from '../../src/reach/hops.js';
import { directLinks, linksThrough } from '../../src/reach/links.js';
import { hostsByParty, placesOfHosts } from '../../src/reach/parties.js';
import { onePort } from '../../src/reach/ports.js';
import { covers } from '../../src/reach/spans.js';
import { best, describeRow } from './packets.js';

/** A link through a load balancer does not say which node it passes, so the nodes get the addresses that AWS picked. */
function withNodeAddresses(network, rows) {
  const nodes = [...new Set(rows.map((row) => row.nodes ?? []))].flat();
  const pinned = (host) => {
    const node = nodes.find(({ party, eni }) => party === network.names[host.owner] && eni.subnetId === host.subnet);
    return node ? { ...host, addresses: [node.address] } : host;
  };
  const hosts = Object.entries(network.hosts).map(([owner, some]) => [owner, some.map(pinned)]);
  return { ...network, hosts: Object.fromEntries(hosts) };
}

/** Gives a function from each of these rows to the links that stand for it. It asks the model once for each destination. */
function linker(network, rows) {
  const atlas = new Atlas(network);
  const parties = hostsByParty(atlas);
  const isAt = ({ range, host }, { address, party, eni }) =>
    covers([range], atlas.rangeOf(address)) && (host ? atlas.name(host.owner) === party : !eni);
  const placesOf = (end) =>
    end.eni
      ? placesOfHosts(atlas, parties.get(end.party) ?? []).filter((place) => isAt(place, end))
      : [{ range: atlas.rangeOf(end.address) }];
  const keyOf = ({ to, through }) => `${to.address} ${through}`;
  const links = new Map();
  for (const [key, some] of groupBy(rows, keyOf)) {
    const [{ to, through }] = some;
    const ends = [some.flatMap(({ from }) => placesOf(from)), placesOf(to)];
    links.set(
      key,
      through ? linksThrough(atlas, parties.get(through)?.[0].owner, ...ends) : directLinks(atlas, ...ends),
    );
  }
  return (row) => links.get(keyOf(row)).filter((link) => isAt(link.from, row.from) && isAt(link.to, row.to));
}

const explain = (links, ports) =>
  links
    .filter(({ offered }) => overlaps(offered, ports))
    .map(({ hops }) => hops.map((hop) => `\n    ${hop.explain(ports).text}`).join(''))
    .join('\n    or');

export function disagreements(network, { rows, flows }) {
  const direct = linker(
    network,
    rows.filter((row) => !row.through),
  );
  const through = linker(
    withNodeAddresses(network, rows),
    rows.filter((row) => row.through),
  );
  const walked = new Set(rows.flatMap(({ from, to }) => [from.party, to.party]));
  const phantoms = [...hostsByParty(new Atlas(network)).keys()].filter((party) => !walked.has(party));
  const faults = phantoms.map((party) => `The picture has ${party}, which does not run`);
  const tried = flows.map(({ protocol, port }) => onePort([protocol], port));
  for (const row of rows) {
    const links = (row.through ? through : direct)(row);
    for (const [at, ports] of tried.entries()) {
      const answerOf = ({ surely, perhaps }) =>
        overlaps(surely, ports) ? 'yes' : overlaps(perhaps, ports) && 'unknown';
      const [seen, said] = [row.answers[at], best(links.map(answerOf))];
      if (said !== seen)
        faults.push(`${describeRow(row, flows[at])}: the walk says ${seen}, the model ${said}${explain(links, ports)}`);
    }
  }
  return faults;
}

/** Tells whether the network is why a target fails its health check. */
import { sortedSet } from '../../model/collections.js';
import { type DiagnosedTarget, type Diagnosis, type FailingTarget, unknownCause } from '../../model/reach.js';
import type { Answer } from '../../model/snapshot.js';
import { Atlas } from '../../reach/atlas.js';
import { describePlace, overlaps } from '../../reach/hops.js';
import { healthCheck, type Link, nodesFor, targetsOf } from '../../reach/links.js';
import type { Graph } from '../contract/graph.js';
import { addForwarding, addGroups, addPrefixLists, groupsIn, outline, unreadParts } from './picture.js';

type Check = NonNullable<Answer<'healthCheck'>>;

function checksOf(atlas: Atlas, target: FailingTarget, { balancers, registry }: Check): Link[] {
  return balancers.flatMap((balancer) => {
    const isCrossZone = registry.isCrossZone ?? atlas.network.balancers[balancer]?.isCrossZone;
    return targetsOf(atlas, { targets: [target] }).flatMap(({ place, port }) =>
      nodesFor(atlas, balancer, { ...registry, isCrossZone }, place).map((node) =>
        healthCheck(atlas, node, place, port, registry),
      ),
    );
  });
}

/** AWS words it "Health checks failed with these codes: [404]". */
const isWrongReply = ({ reason = '' }: FailingTarget) => /these codes|ResponseCodeMismatch/.test(reason);

function diagnoseTarget(graph: Graph, atlas: Atlas, target: FailingTarget, check: Check): Diagnosis {
  const port = check.registry.checkPort ?? target.port;
  const links = checksOf(atlas, target, check);
  // A health check is always TCP, so the port says it all.
  const stopOn = (certainty: 'surely' | 'perhaps') =>
    links
      .flatMap(({ hops, offered }) =>
        hops.filter((hop) => !overlaps(hop[certainty], offered)).map((hop) => ({ hop, offered })),
      )
      .map(({ hop, offered }) => hop.explain(offered).text.replace(`tcp ${port}`, `${port}`))[0];
  const stop = stopOn('perhaps');
  if (stop) return { network: 'blocked', text: `The network is at fault: ${stop}.` };
  const [doubt = stopOn('surely')] = unreadParts(graph);
  if (doubt) return unknownCause(doubt);
  if (links.length === 0) return unknownCause(`No load balancer has a way to ${target.id}`);

  const open = `The path from ${sortedSet(links.map(({ from }) => describePlace(atlas, from))).join(' and ')} is open on ${port}`;
  if (target.state !== 'unhealthy') return { network: 'open', text: `${open}.` };
  const fault = isWrongReply(target) ? 'answers with the wrong status' : 'does not answer';
  return { network: 'open', text: `${open}, and the server ${fault}.` };
}

/** Until the inquiry's questions are answered, the result means nothing. */
export function diagnoseTargets(graph: Graph, failing: FailingTarget[]): DiagnosedTarget[] {
  const checks = failing.map(({ registry }) => graph.inquiry.check('healthCheck', registry));
  const network = outline(graph, sortedSet(checks.flatMap((check) => check?.vpc ?? [])));
  const isDrawn = network && addGroups(network, groupsIn(network), graph);
  if (isDrawn) {
    addPrefixLists(network, graph);
    addForwarding(network, sortedSet(checks.flatMap((check) => check?.balancers ?? [])), graph);
  }
  const atlas = isDrawn && !graph.inquiry.hasQuestions && new Atlas(network);
  return failing.map((target, index) => {
    const check = checks[index];
    const unread = () => unknownCause(unreadParts(graph)[0] ?? 'It could not be read');
    return { ...target, diagnosis: atlas && check ? diagnoseTarget(graph, atlas, target, check) : unread() };
  });
}

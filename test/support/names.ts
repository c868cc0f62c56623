/** Clients that resolve a name. Each may go to any load balancer that some resolver still gives for it. */
import { cachedAnswers, finalAnswers } from '../../src/sandbox/index.js';
import { routingKey } from '../../src/sandbox/nodes.js';
import { addressesBehind } from './excuses.js';
import { forwardsOf, lossAt } from './losses.js';
import { distinct } from './requests.js';
import { servedShare, workingEntrances } from './traffic.js';

const balancersIn = (state) => [...Object.values(state.loadBalancers), ...Object.values(state.classicLoadBalancers)];

/** The load balancer's name that an answer gives, as an alias or a CNAME. Undefined for any other answer. */
const targetOf = ({ type, alias, values }) =>
  alias ?? (type === 'CNAME' && /\.elb\.amazonaws\.com\.?$/.test(values[0]) ? values[0].replace(/\.$/, '') : undefined);

const balancerNamed = (state, target) => balancersIn(state).find(({ dnsName }) => dnsName.toLowerCase() === target);

/** A name for each A record and CNAME, with where it is asked. */
const questionsIn = ({ hostedZones }) =>
  Object.values(hostedZones).flatMap(({ records, vpcIds: [vpcId] }) =>
    Object.values(records)
      .filter(({ Type }) => Type === 'A' || Type === 'CNAME')
      .map(({ Name }) => ({ name: Name.replace('\\052', 'any').slice(0, -1), type: 'A', vpcId })),
  );

/** The same requests, sent to each load balancer of these answers. */
const spreadOver = (state, { question, ...entrance }, answers) =>
  answers.map((answer) => ({ ...entrance, balancer: balancerNamed(state, targetOf(answer))?.name }));

/** Like an entrance, with the `question` that its client asks in place of a load balancer. */
export function entrancesByName(sandbox) {
  const { state } = sandbox;
  const all = questionsIn(state).flatMap((question) =>
    finalAnswers(state, question).flatMap((answer) => {
      const found = balancerNamed(state, targetOf(answer));
      return (found ? workingEntrances(sandbox, { balancer: found.name }) : []).map(({ balancer, ...entrance }) => ({
        ...entrance,
        question,
        request: { ...entrance.request, host: question.name },
      }));
    }),
  );
  return distinct(all);
}

function servedShareByName(sandbox, entrance) {
  const spread = spreadOver(sandbox.state, entrance, finalAnswers(sandbox.state, entrance.question));
  return Math.min(...spread.map((one) => (one.balancer ? servedShare(sandbox, one) : 0)));
}

/** A name brings its clients to every node at once, whether or not that has heard of the listener or the rule yet. */
function unreadiness(state, balancer, entrance) {
  if (balancer.state === 'provisioning') return 'it is still being set up';
  const lagging = state.routings[routingKey(balancer)].filter(({ until }) => state.now < until);
  const isUnknown = lagging.some((routing) => !forwardsOf(state, balancer, routing, entrance)?.length);
  return isUnknown ? 'some of its nodes do not forward the request yet' : undefined;
}

/** That a name was missing may be cached from before it was made, which no run can help. */
function lossByName(state, entrance, knownBy) {
  const { question } = entrance;
  if (finalAnswers(state, question).some(({ type }) => !type)) return `${question.name} does not resolve`;
  for (const target of cachedAnswers(state, question).flatMap((answer) => targetOf(answer) ?? [])) {
    const balancer = balancerNamed(state, target);
    const there = balancer && { ...entrance, balancer: balancer.name };
    const loss = there ? (lossAt(state, there, knownBy) ?? unreadiness(state, balancer, there)) : 'it is gone';
    if (loss) return `resolvers may give ${target} for ${question.name}, and ${loss}`;
  }
}

function addressesBehindName(state, entrance) {
  const spread = spreadOver(state, entrance, finalAnswers(state, entrance.question));
  const markers = Object.values(state.hostedZones)
    .flatMap(({ records }) => Object.values(records))
    .filter(({ Name }) => Name.startsWith('_owner.') && Name.endsWith(`.${entrance.question.name}.`));
  return [
    ...spread.flatMap((one) => addressesBehind(state, one)),
    ...markers.flatMap(({ ResourceRecords }) => ResourceRecords[0].Value.match(/DnsRecord\/[^ "]+/) ?? []),
  ];
}

const BY_NAME = { servedShare: servedShareByName, lossAt: lossByName, addressesBehind: addressesBehindName };
const DIRECT = { servedShare, lossAt, addressesBehind };

/** The oracle's functions for this entrance, whichever way its client finds the load balancer. */
export const oracleFor = (entrance) => (entrance.question ? BY_NAME : DIRECT);

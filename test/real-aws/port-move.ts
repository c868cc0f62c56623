/** What a move to a new port shows of AWS, from when its steps ended and which port answered each request. */
import { finding, secondsBetween, unsettled } from './findings.js';
import { lostAmong } from './requests.js';

const REGISTRATION_SECONDS = 300;

/** Five checks, ten seconds apart. */
const CHECKING_SECONDS = 50;

const reroutes = ({ step }) => /^elbv2:Modify(Listener|Rule)$/.test(step.call ?? '');
const parks = (event) => reroutes(event) && /"Weight":0\b/.test(JSON.stringify(event.step.input));
const isDone = (event) => event?.type === 'done';

function differentPorts(parking) {
  if (isDone(parking)) return finding(true);
  const code = parking.detail.match(/failed with (Invalid\w+|Incompatible\w+|ValidationError)/)?.[1];
  return code ? finding(false, code) : unsettled('the call failed for another reason');
}

function nodesFollow({ requests, answer }, switched, limit) {
  if (!switched) return unsettled('the move did not switch');
  const firstNew = requests.find((one) => one.answer === answer);
  if (!firstNew) return unsettled('the new port never answered');
  const lastOld = requests.findLast((one) => one.answer && one.answer !== answer) ?? switched;
  const lastLost = requests.findLast(({ fault, at }) => fault && at >= switched.at);
  const [first, last] = [firstNew, lastOld].map(({ at }) => secondsBetween(switched.at, at));
  const seen = `after the switch, the new port first answered at ${first} s and the old one last at ${last} s`;
  // A node that is later than trueup allows finds the old port closed, so it shows as a loss and not as an answer.
  if (lastLost && last <= limit)
    return unsettled(`${seen}; the last loss was at ${secondsBetween(switched.at, lastLost.at)} s`);
  return finding(last <= limit, seen);
}

/** `states` are those of the new port's targets when the apply ended. */
export function findingsOfPortMove(name, { followSeconds }, result, states) {
  const parking = result.ended.find(parks);
  const switched = result.ended.findLast((event) => isDone(event) && reroutes(event) && !parks(event));
  const findings = { [`${name}-nodes`]: nodesFollow(result, switched, followSeconds) };
  if (name !== 'network' || !parking) return findings;

  findings['different-ports'] = differentPorts(parking);
  const checked = result.ended.find((event) => isDone(event) && event.step.wait === 'healthy');
  if (isDone(parking) && checked) {
    const seconds = secondsBetween(parking.at, checked.at);
    findings['weight-zero'] = finding(true);
    findings['first-checks'] = finding(
      seconds <= REGISTRATION_SECONDS + CHECKING_SECONDS,
      `healthy after ${seconds} s`,
    );
    if (switched && result.requests.at(-1).answer === result.answer && lostAmong(result.requests).length === 0)
      findings['healthy-targets'] = finding(
        true,
        `switched ${secondsBetween(checked.at, switched.at)} s after healthy`,
      );
  } else if (isDone(parking) && states.length > 0) {
    const seen = `the targets were ${[...new Set(states)].join(' and ')}`;
    findings['weight-zero'] = states.every((state) => state === 'unused') ? finding(false, seen) : unsettled(seen);
  }
  return findings;
}

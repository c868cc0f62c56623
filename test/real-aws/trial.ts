/** The course of `npm run test:aws`. Each part builds the stack anew, and is destroyed however it ends. */
import { render } from '../../src/index.js';
import { HAZARDS } from '../../src/model/plan.js';
import { messageOf } from '../../src/model/problem.js';
import { network } from '../support/stack.js';
import { finding } from './findings.js';
import { leftoversOf } from './inventory.js';
import { findingsOfPortMove } from './port-move.js';
import { runProbes } from './probes/index.js';
import { lostAmong, sendDuring } from './requests.js';
import { NEW_PORT, SERVICES } from './services.js';
import { Site } from './site.js';

export const PARTS = ['calls', ...Object.keys(SERVICES)];

/** A node that is slow to follow loses requests after the apply has ended. */
const LINGER_SECONDS = 210;

/** A new name takes time to resolve, and each new node to answer. */
async function awaitAnswers(site, send) {
  site.log('  Waiting for 30 seconds without a lost request.');
  await site.retrying(async () => {
    const [lost] = lostAmong(await sendDuring(() => site.pause(30), send, site));
    if (lost) throw new Error(`The new service does not answer: ${lost.fault}.`);
  }, 900);
}

async function expectNoChanges(site, manifests, findings) {
  const plan = await site.plan(manifests);
  findings['reads-back'] ??= finding(true);
  if (plan.steps.length === 0) return;
  const differing = plan.changes.map(({ address, fields }) => [address, ...fields.map(({ name }) => name)].join(' '));
  findings['reads-back'] = finding(false, differing.join('; '));
  throw new Error(`The next plan is not empty.\n${render(plan)}`);
}

/** The row's `failure` is sent to strangers, so AWS's own words go to the log alone. */
async function attempt(site, row, failure, work) {
  if (row.failure) return;
  try {
    await work();
  } catch (error) {
    site.log(messageOf(error));
    const codes = new Set(messageOf(error).match(/\b\w+:\w+ failed with [\w.]*\w/g));
    row.failure = site.signal.aborted ? 'interrupted' : [failure, ...codes].join('; ');
  }
}

async function makeChange(site, row, change, manifests, send, findings) {
  const ended = [];
  async function work() {
    await attempt(site, row, 'the apply failed', async () => {
      await change.prepare?.(site, manifests);
      await site.apply(manifests, { allow: change.allow }, ended);
      await site.pause(LINGER_SECONDS);
    });
    await attempt(site, row, 'the next plan was not empty', () => expectNoChanges(site, manifests, findings));
  }
  row.requests = await sendDuring(work, send, site);
  const lastAnswer = row.requests.findLast(({ answer }) => answer)?.answer;
  if (lastAnswer !== change.answer && !site.isInstant) row.failure ??= 'the answers did not follow the change';
  return { ended, requests: row.requests, answer: change.answer };
}

async function tryService(site, name, { rows, findings }) {
  const service = SERVICES[name];
  function begin(change) {
    site.log(`\n${service.title}: ${change}`);
    rows.push({ part: service.title, change });
    return rows.at(-1);
  }
  let { manifests } = service;
  let dnsName = '';
  const send = () => site.send(dnsName);
  let row = begin('Create');
  await attempt(site, row, 'the apply failed', async () => {
    [{ dnsName }] = (await site.apply(manifests)).endpoints;
  });
  await attempt(site, row, 'the next plan was not empty', () => expectNoChanges(site, manifests, findings));
  await attempt(site, row, 'it never answered steadily', () => awaitAnswers(site, send));

  async function tryChange(change) {
    row = begin(change.name);
    manifests = change.edit?.(manifests) ?? manifests;
    const result = await makeChange(site, row, change, manifests, send, findings);
    if (!change.movesPort || site.signal.aborted) return;
    const targets = (await site.resourcesOf(manifests)).flatMap((resource) => resource.targets ?? []);
    const states = targets.filter(({ port }) => port === NEW_PORT).map(({ state }) => state);
    const found = findingsOfPortMove(name, service, result, states);
    Object.assign(findings, found);
    // An unchecked switch is then the only way to time the nodes.
    if (found['weight-zero']?.isSo === false)
      await tryChange({ ...change, name: 'Switch unchecked', allow: ['downtime'] });
  }

  for (const change of service.changes) {
    // moto has no instance refresh, and refuses to deregister a member that its pool has taken out.
    const isSkipped = row.failure || (change.changesPool && site.isInstant);
    if (isSkipped) rows.push({ part: service.title, change: change.name, isSkipped: true });
    else await tryChange(change);
  }
}

async function tryCalls(site, { rows, findings }) {
  site.log('\nSingle calls');
  rows.push({ part: 'Single calls', change: 'Create and probe' });
  await attempt(site, rows.at(-1), 'the apply failed', () => runProbes(site, findings));
}

/** No interruption stops this. Reads lag, so what was made last may take another destroy. */
async function cleanUp(interruptible) {
  const site = new Site({ ...interruptible, signal: undefined });
  site.log('\nCleaning up. Ctrl-C does not stop this.');
  async function destroy() {
    await site.apply(network, { destroy: true, allow: HAZARDS });
    await site.retrying(async () => {
      const left = await leftoversOf(site);
      if (left.length > 0) throw new Error(`These are left: ${left.join(', ')}.`);
    }, 60);
  }
  await destroy().catch(destroy).catch(destroy);
  site.log(`Nothing of ${site.stack} is left.`);
}

/** Gives a row for each change, the findings by their names in docs/aws.md, and whether anything may be left in AWS. */
export async function runTrial(site, parts = PARTS) {
  const results = { rows: [], findings: {}, isClean: true };
  for (const part of PARTS.filter((one) => parts.includes(one))) {
    const whole = { part: 'Any', change: `Finish the part ${part}` };
    const removal = { part: 'Any', change: `Destroy the part ${part}` };
    await attempt(site, whole, 'a read failed', () =>
      part in SERVICES ? tryService(site, part, results) : tryCalls(site, results),
    );
    await attempt(site, removal, 'something is left', () => cleanUp(site));
    results.rows.push(...[whole, removal].filter(({ failure }) => failure));
    results.isClean = !removal.failure;
    if (!results.isClean || site.signal.aborted) break;
  }
  const isFaultless = results.rows.every(({ failure, requests = [] }) => !failure && lostAmong(requests).length === 0);
  return { ...results, hasPassed: isFaultless && !site.signal.aborted };
}

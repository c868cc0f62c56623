/** trueup alone as the fleet and the account grow. moto cannot hold this much, so the sandbox does. */
import { diff } from '../src/diff/index.js';
import { Sandbox } from '../src/sandbox/index.js';
import { makePlan } from '../src/workflows/plan.js';
import { Account } from '../test/support/account.js';
import { jsonFile, readJson, scratchFile } from '../test/support/command.js';
import { asYaml, contestant, trueupCommand, trueupOn } from './contestants.js';
import { fleet } from './fleet.js';
import { measure, note, repeat } from './measure.js';
import { nameOf, SINCE } from './race.js';
import { sandboxServer } from './sandbox-server.js';

const STRANGERS_A_SERVICE = 10;

const manifestsOf = (services) => scratchFile('fleet.yaml', asYaml(fleet(services).documents));

/** The file of a sandbox in which a fleet runs, by the fleet's size, so that no part applies one that another has. */
const applied = new Map();

async function firstApply(services) {
  const file = scratchFile('sandbox.json');
  const run = await measure(trueupCommand(['apply', manifestsOf(services), '--sandbox', file, '--yes']));
  applied.set(services, file);
  return run;
}

export async function firstApplies(services, rounds) {
  note(`${nameOf(services)}: first apply in the sandbox`);
  return { services, ...(await repeat(rounds, () => firstApply(services))) };
}

export async function accountWith(services) {
  if (!applied.has(services)) await firstApply(services);
  return new Account(Sandbox.fromJSON(readJson(applied.get(services))));
}

/** Target groups are the dearest strangers: AWS cannot filter them, so the tags of each have to be read. */
async function amongStrangers(services) {
  const account = await accountWith(services);
  const { sandbox } = account;
  const strangers = services * STRANGERS_A_SERVICE;
  const VpcId = sandbox.call('ec2', 'CreateVpc', { CidrBlock: '172.16.0.0/16' }).Vpc.VpcId;
  for (let index = 0; index < strangers; index++) {
    sandbox.call('elbv2', 'CreateTargetGroup', { Name: `stranger-${index}`, Protocol: 'TCP', Port: 80, VpcId });
  }
  return { account, strangers };
}

/** As in a race, with the sandbox behind the proxy: the command pays for HTTP and XML, and not for the sandbox. */
export async function changedPortAmong(services, rounds) {
  note(`${nameOf(services)} among strangers: one changed port`);
  const { account, strangers } = await amongStrangers(services);
  const trueup = await contestant(sandboxServer(account.sandbox), trueupOn(fleet(services)));
  try {
    trueup.edit('port');
    await trueup.plan({ ...SINCE, limited: false });
    return { services, strangers, ...(await repeat(rounds, () => trueup.plan(SINCE))) };
  } finally {
    trueup.stop();
  }
}

function timed(work) {
  const start = performance.now();
  work();
  return { seconds: (performance.now() - start) / 1000 };
}

export async function scale(services, rounds) {
  note(`${nameOf(services)} among strangers: plans and diffs`);
  const { account, strangers } = await amongStrangers(services);
  const session = await account.session(fleet(services));
  const { snapshot } = await makePlan(session);
  const empty = await makePlan(await new Account().session(fleet(services)));
  const diffOf = async (given) => (await repeat(rounds, () => timed(() => diff(session.desired, given)))).seconds;

  const flags = ['--sandbox', jsonFile(account.sandbox), '--detailed-exitcode'];
  const command = trueupCommand(['plan', manifestsOf(services), ...flags]);
  return {
    services,
    strangers,
    calls: account.sandbox.calls.length,
    ...(await repeat(rounds, () => measure(command))),
    diffSeconds: await diffOf(snapshot),
    creationDiffSeconds: await diffOf(empty.snapshot),
    steps: empty.plan.steps.length,
  };
}

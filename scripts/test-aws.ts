/** Tries trueup, and what it assumes, in an AWS account. See docs/aws.md. */
import { randomBytes } from 'node:crypto';
import { STS } from '@aws-sdk/client-sts';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { SERVICES } from '../src/aws/services.js';
import { confirm, err, out, requireTerminal } from '../src/cli/streams.js';
import { messageOf } from '../src/model/problem.js';
import { renderReport } from '../test/real-aws/report.js';
import { request } from '../test/real-aws/requests.js';
import { REGION, Site } from '../test/real-aws/site.js';
import { PARTS, runTrial } from '../test/real-aws/trial.js';

const stack = `trueup-test-${randomBytes(3).toString('hex')}`;
const DESTROY = `node dist/trueup.js destroy examples/first-service.yaml --stack ${stack} --yes --allow data-loss`;

const CREATES = {
  calls: `two t3.micro instances and two internal load balancers, for a few minutes. It then sends
               200 tagging calls at once, which throttles the account's tagging in the region for some seconds`,
  network: 'two t3.micro instances behind a network load balancer, open to the internet on port 80',
  application: 'a pool of up to two t3.micro instances behind an application load balancer, open in the same way',
};

function accountId(value: string): string {
  if (/^\d{12}$/.test(value)) return value;
  throw new InvalidArgumentError('Give its 12 digits.');
}

const command = new Command('npm run test:aws --')
  .description(
    "change two services under traffic and probe what trueup assumes, in an AWS account, at its owner's cost",
  )
  .addArgument(new Argument('[parts...]', 'the parts to run; by default all').choices(PARTS))
  .requiredOption('--account <id>', 'the account that the credentials must belong to', accountId)
  .option('--stand-in <url>', "for an emulator: gets the requests in place of the load balancer's DNS name")
  .option('-y, --yes', 'do not ask')
  .parse();
const { account, standIn, yes } = command.opts<{ account: string; standIn?: string; yes?: boolean }>();
const parts = command.args.length > 0 ? command.args : PARTS;

/** Who the credentials are, and the host that said so. */
async function identify() {
  const sts = new STS({ region: REGION });
  let host = '';
  const noteHost = (next) => (args) => {
    host = args.request.hostname;
    return next(args);
  };
  sts.middlewareStack.add(noteHost, { step: 'finalizeRequest' });
  return { ...(await sts.getCallerIdentity({})), host };
}

/** An emulator's DNS names look like AWS's, and may be someone's. AWS itself needs the waits that a stand-in skips. */
function checkStandIn(host: string): void {
  const isAws = host.endsWith('.amazonaws.com');
  if (isAws && standIn) throw new Error('--stand-in is for an emulator. Set AWS_ENDPOINT_URL to its address.');
  if (!isAws && !standIn)
    throw new Error(`Calls go to ${host}, and an emulator carries no requests. Pass --stand-in URL, or use AWS.`);
}

async function getConsent(): Promise<void> {
  const { Account, Arn, host } = await identify();
  if (Account !== account)
    throw new Error(`The credentials are for account ${Account}, not ${account}. Nothing was changed.`);
  checkStandIn(host);
  err.write(`Account ${account}, ${REGION}, as ${Arn}

For each part this creates the stack ${stack} in a VPC of its own, changes it and destroys it:
${parts.map((part) => `  ${part.padEnd(11)}  ${CREATES[part]}`).join('\n')}
All three take about two hours, and cost under one US dollar.

It cleans up after a failure or Ctrl-C too. If it is killed outright, run:
  ${DESTROY}
`);
  if (yes) return;
  requireTerminal();
  await confirm('Create all of this?', new AbortController().signal);
}

async function interruption(): Promise<AbortSignal> {
  // Ctrl-C also ends tsx's compiler, so what the cleaning up needs is loaded first.
  await Promise.all(Object.values(SERVICES).map((load) => load()));
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => controller.abort());
  return controller.signal;
}

try {
  await getConsent();
  const site = new Site({
    stack,
    account,
    signal: await interruption(),
    ...(standIn && { isInstant: true, settleSeconds: 0 }),
    send: (dnsName) => request(standIn ?? `http://${dnsName}/`),
    log: (line) => err.write(`${line}\n`),
  });
  const results = await runTrial(site, parts);
  const today = new Date().toISOString().slice(0, 10);
  const where = standIn ? 'an emulator, with a stand-in for its load balancers and --settle 0' : `AWS in ${REGION}`;
  err.write('\nThe report below names no account, resource or address. Please send it in.\n\n');
  out.write(renderReport(results, `${where}, on ${today}`));
  if (!results.isClean) err.write(`\nTo finish cleaning up, run:\n  ${DESTROY}\n`);
  process.exitCode = results.hasPassed ? 0 : 1;
} catch (error) {
  err.write(`${messageOf(error)}\n`);
  process.exitCode = 1;
}

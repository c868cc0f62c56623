/** A tour through the built command, in a temporary folder and the sandbox. */
import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import colors from 'picocolors';
import { Sandbox } from '../src/sandbox/index.js';

const folder = mkdtempSync(join(tmpdir(), 'trueup-demo-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));

function edit(name: string, change: (text: string) => string): void {
  const path = join(folder, name);
  writeFileSync(path, change(readFileSync(path, 'utf8')));
}

const say = (title: string, text: string) => console.log(`\n${colors.bold(colors.cyan(title))}\n${text}`);

/** Shows the command, and the lines of its result that match `shown`. */
function trueup(command: string, { file = 'shop.yaml', shown = /^/, exitCode = 0 } = {}): void {
  const [verb = '', ...flags] = command.split(' ');
  const args = [verb, file, '--sandbox', 'aws.json', ...flags];
  console.log(`\n  ${colors.bold(`$ trueup ${args.join(' ')}`)}`);
  const { status, stdout, stderr } = spawnSync(process.execPath, [resolve('dist/trueup.js'), ...args], {
    cwd: folder,
    encoding: 'utf8',
    env: { ...process.env, [colors.isColorSupported ? 'FORCE_COLOR' : 'NO_COLOR']: '1' },
  });
  if (status !== exitCode) throw new Error(`It exited with ${status}, not ${exitCode}.\n${stdout}${stderr}`);
  const lines = (exitCode === 1 ? stderr : stdout).trimEnd().split('\n');
  const kept = lines.filter((line) => shown.test(stripVTControlCharacters(line)));
  console.log(kept.map((line) => line && `  ${line}`).join('\n'));
}

function openDatabasePort(saved: string): string {
  const sandbox = Sandbox.fromJSON(JSON.parse(saved));
  const Filters = [{ Name: 'tag:trueup:address', Values: ['SecurityGroup/web'] }];
  const { SecurityGroups = [] } = sandbox.call('ec2', 'DescribeSecurityGroups', { Filters });
  sandbox.call('ec2', 'AuthorizeSecurityGroupIngress', {
    GroupId: SecurityGroups[0]?.GroupId,
    IpPermissions: [{ IpProtocol: 'tcp', FromPort: 3306, ToPort: 3306, IpRanges: [{ CidrIp: '0.0.0.0/0' }] }],
  });
  return JSON.stringify(sandbox);
}

function breakRelease(saved: string): string {
  const sandbox = Sandbox.fromJSON(JSON.parse(saved));
  sandbox.hooks.failRequests({ userData: 'release 2' }, 0.2);
  return JSON.stringify(sandbox);
}

const HEADLINES = /^(?! )/;
const RESULT = /^Done/;

copyFileSync('examples/first-service.yaml', join(folder, 'shop.yaml'));
console.log('shop.yaml is examples/first-service.yaml: a network, two machines and a load balancer.');
console.log('--sandbox puts an embedded AWS in place of the real one. Long results are cut to their headlines.');

say('1. Build it', 'The security group of the load balancer, and its way into the machines, are derived.');
trueup('apply --yes', { shown: HEADLINES });

say('2. Plan again', 'There is no state file: trueup finds its resources by their tags.');
trueup('plan --detailed-exitcode');

say('3. Drift', 'Someone opens port 3306 of the machines to the world, by hand. The plan sees it, and exits with 2.');
edit('aws.json', openDatabasePort);
trueup('plan --detailed-exitcode', { exitCode: 2 });
trueup('apply --yes', { shown: RESULT });

say(
  '4. Move the service from port 8080 to 9090',
  'AWS cannot change the port of a target group. The old one serves until its successor is healthy, and stays\nuntil the load balancer has stopped sending to it. In the sandbox those minutes pass at once.',
);
edit('shop.yaml', (text) => text.replace('port: 8080', 'port: 9090'));
trueup('plan --steps');
trueup('apply --yes', { shown: RESULT });
trueup('plan --detailed-exitcode', { shown: /^No / });

say(
  '5. One line that would cause an outage',
  'market.yaml is examples/three-tiers.yaml: a pool and a database in private subnets. Someone tidies away their\nroute to the NAT gateway. The plan says who would be cut off, and apply refuses.',
);
const file = 'market.yaml';
copyFileSync('examples/three-tiers.yaml', join(folder, file));
trueup('apply --yes', { file, shown: RESULT });
edit(file, (text) => text.replace('routes: [{ to: 0.0.0.0/0, via: { natGateway: main } }]', 'routes: []'));
trueup('plan', { file });
trueup('apply --yes', { file, exitCode: 1 });

say(
  '6. A bad deploy takes itself back',
  'production.yaml is examples/production.yaml: a service with a name, a certificate, a role and canary deploys.\nRelease 2 passes its health check, and fails a fifth of its requests. It never gets more than 5% of them.',
);
const production = { file: 'production.yaml' };
copyFileSync('examples/production.yaml', join(folder, production.file));
trueup('apply --env prod --yes', { ...production, shown: RESULT });
edit('aws.json', breakRelease);
trueup('plan --env prod --set release=2', { ...production, shown: HEADLINES });
trueup('apply --env prod --set release=2 --yes', { ...production, exitCode: 1, shown: /^(?!\[)/ });
trueup('plan --env prod --detailed-exitcode', { ...production, shown: /^No / });

console.log('\nNext: docs/getting-started.md');

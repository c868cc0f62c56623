/** Single calls, each of which tries one row of docs/aws.md in a small stack with no traffic. */
import { managedTags } from '../../../src/model/ownership.js';
import { messageOf } from '../../../src/model/problem.js';
import { toAwsTags } from '../../../src/model/tags.js';
import { firstService, Stack } from '../../support/stack.js';
import { codeOf, unsettled } from '../findings.js';
import { QUESTION_PROBES } from './questions.js';
import { READ_PROBES } from './reads.js';
import { throttling } from './throttling.js';
import { WRITE_PROBES } from './writes.js';

const { image, type } = firstService.spec('Instance/web-a');

const manifests = Stack.named('probes', { vpc: 'main' })
  .with('Vpc/main', { cidr: '10.0.0.0/16' })
  .with('RouteTable/main')
  .with('Subnet/main', { cidr: '10.0.0.0/24', zone: 'us-east-1a' })
  .with('Subnet/small-a', { cidr: '10.0.1.0/28', zone: 'us-east-1a' })
  .with('Subnet/small-b', { cidr: '10.0.2.0/28', zone: 'us-east-1b' })
  .with('SecurityGroup/main', { ingress: [{ ports: 22, from: ['10.0.0.0/16'] }] })
  .with('TargetGroup/one', { protocol: 'tcp', port: 8080 })
  .with('TargetGroup/two', { protocol: 'tcp', port: 8080 });

const PROBES = { ...READ_PROBES, ...WRITE_PROBES, ...QUESTION_PROBES };

/** What a probe works with. All that it creates is tagged as the stack's, so that the stack's destroy removes it. */
async function benchIn(site) {
  await site.apply(manifests);
  const ids = Object.fromEntries((await site.resourcesOf(manifests)).map(({ address, id }) => [address, id]));
  const ownerTags = (address) => toAwsTags(managedTags({ stack: site.stack, address }, {}, {}));
  const owned = (ResourceType, address) => ({ TagSpecifications: [{ ResourceType, Tags: ownerTags(address) }] });
  const { Parameter } = await site.client('ssm').getParameter({ Name: image.ssm });
  const machine = { ImageId: Parameter.Value, InstanceType: type };
  return { site, ec2: site.ec2, elbv2: site.elbv2, ids, machine, ownerTags, owned };
}

export async function runProbes(site, findings) {
  const bench = await benchIn(site);
  function giveUp(error) {
    site.signal.throwIfAborted();
    site.log(`  ${messageOf(error)}`);
    return unsettled(`the probe failed with ${codeOf(error)}`);
  }
  for (const [name, probe] of Object.entries(PROBES)) {
    site.signal.throwIfAborted();
    site.log(`  probing  ${name}`);
    findings[name] = await probe(bench).catch(giveUp);
  }
  // Last, since AWS slows the calls that follow.
  site.log('  probing  throttling');
  const [codes, effect = codes] = await throttling(bench).catch((error) => [giveUp(error)]);
  Object.assign(findings, { 'throttling-codes': codes, 'throttled-calls': effect });
}

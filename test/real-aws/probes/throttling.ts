/** Tags the stack's own resources faster than AWS allows, and looks for the tags that it refused. */
import { AwsError } from '../../../src/aws/errors.js';
import { codeOf, finding, unsettled } from '../findings.js';

/** A resource takes 50. AWS lets 100 of EC2's tagging calls through at once, and 20 of load balancing's. */
const TAGS_EACH = 40;

const TAGGERS = {
  ec2: {
    addresses: ['Subnet/main', 'Subnet/small-a', 'Subnet/small-b', 'RouteTable/main'],
    add: (client, id, Tags) => client.createTags({ Resources: [id], Tags }),
    read: async (client, id) => (await client.describeTags({ Filters: [{ Name: 'resource-id', Values: [id] }] })).Tags,
  },
  elbv2: {
    addresses: ['TargetGroup/one'],
    add: (client, id, Tags) => client.addTags({ ResourceArns: [id], Tags }),
    read: async (client, id) => (await client.describeTags({ ResourceArns: [id] })).TagDescriptions[0].Tags,
  },
};

/** By its look alone, and not by trueup's list of codes, which is what is being tried. */
const looksThrottled = (error) =>
  error.$metadata?.httpStatusCode === 429 || /throttl|rate exceeded|request limit/i.test(`${codeOf(error)} ${error}`);

/** Gives the findings on the codes, and on whether a throttled call had an effect. */
export async function throttling({ site, ids }) {
  const refused = [];
  for (const [service, { addresses, add }] of Object.entries(TAGGERS)) {
    const client = site.client(service, { maxAttempts: 1 });
    const calls = addresses.flatMap((address) =>
      Array.from({ length: TAGS_EACH }, (_, index) => ({ service, id: ids[address], Key: `burst-${index}` })),
    );
    const send = (call) =>
      add(client, call.id, [{ Key: call.Key, Value: 'x' }]).catch((error) => {
        if (looksThrottled(error)) refused.push({ ...call, error });
      });
    await Promise.all(calls.map(send));
  }
  if (refused.length === 0) return [unsettled('no call was throttled')];

  await site.pause(30);
  const keys = new Map();
  for (const { service, id } of refused) {
    if (!keys.has(id)) keys.set(id, new Set((await TAGGERS[service].read(site[service], id)).map(({ Key }) => Key)));
  }
  const effective = refused.filter(({ id, Key }) => keys.get(id).has(Key));
  const isKnown = refused.every(({ error }) => new AwsError('', error).isThrottled);
  return [
    finding(isKnown, [...new Set(refused.map(({ error }) => codeOf(error)))].join(', ')),
    finding(effective.length === 0, `${effective.length} of ${refused.length} throttled calls had an effect`),
  ];
}

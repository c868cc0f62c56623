/** Accounts that trueup did not build, and importing them. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import * as assert from 'uvu/assert';
import { bareStack, parseManifests } from '../../src/manifest/load.js';
import { differs } from '../../src/model/json.js';
import { comparableSet } from '../../src/model/kinds/dns/record-sets.js';
import { Sandbox } from '../../src/sandbox/index.js';
import { importVpc } from '../../src/workflows/import.js';
import { Account } from './account.js';
import { scratchFile } from './command.js';
import { Stack } from './stack.js';

/** The account as if something other than trueup had built it. */
export function disowned({ sandbox }) {
  const withoutOwners = (_, value) => {
    if (Array.isArray(value)) return value.filter((item) => !String(item?.Key).startsWith('trueup:'));
    if (value?.constructor !== Object) return value;
    return Object.fromEntries(Object.entries(value).filter(([key]) => !key.startsWith('trueup:')));
  };
  const saved = JSON.parse(JSON.stringify(sandbox), withoutOwners);
  const { launchTemplates, hostedZones } = saved.state;
  for (const { records } of Object.values(hostedZones))
    for (const [key, { Name }] of Object.entries(records)) if (Name.startsWith('_owner.')) delete records[key];
  for (const { id, name } of Object.values(launchTemplates))
    if (name.startsWith('trueup-uses-')) delete launchTemplates[id];
  return new Account(Sandbox.fromJSON(saved));
}

const built = new Map();

/** An account, for this test alone, that holds what these stacks made and no trace of them. */
export async function fleetOf(...stacks) {
  const key = stacks.map(({ text }) => text).join();
  if (!built.has(key)) built.set(key, disowned(await Account.running(...stacks)));
  return built.get(key).copy();
}

export const vpcIn = ({ sandbox }) => sandbox.call('ec2', 'DescribeVpcs', {}).Vpcs[0].VpcId;

/** Imports, and gives the result with the files as a stack. It must have written nothing to AWS. */
export async function imported(account, { stack = 'shop', out = scratchFile('imported'), ...options } = {}) {
  const start = account.sandbox.calls.length;
  const { aws } = await account.session({ load: () => bareStack({ stack }) });
  const result = await importVpc(aws, { vpc: vpcIn(account), stack, out, ...options });
  assert.not(account.sandbox.calls.slice(start).some(({ write }) => write));
  const sources = () =>
    readdirSync(out)
      .filter((name) => name.endsWith('.yaml'))
      .map((file) => ({ file, text: readFileSync(join(out, file), 'utf8'), baseDir: out }));
  const text = sources()
    .map((source) => source.text)
    .join('---\n');
  const manifests = Object.assign(new Stack(loadAll(text)), { load: () => parseManifests(sources()) });
  const left = result.leftAsFound.map(({ kind, address = kind, field, reason }) =>
    [address, field, reason].filter(Boolean).join(' | '),
  );
  return { ...result, out, text, manifests, left };
}

const TAGGING = /:((Create|CreateOrUpdate|Add)Tags|TagRole|TagResource|AddTagsToCertificate)$/;

/** A record's marker is written in a batch that puts the record back as it was. */
function onlyMarks({ call, input }) {
  if (call !== 'route53:ChangeResourceRecordSets') return TAGGING.test(call);
  const setsTo = (action) =>
    input.ChangeBatch.Changes.filter(({ Action }) => Action === action)
      .map(({ ResourceRecordSet }) => comparableSet(ResourceRecordSet))
      .filter(({ Name }) => !Name.startsWith('_owner.'));
  return setsTo('UPSERT').length === 0 && !differs(setsTo('DELETE'), setsTo('CREATE'));
}

/** Imports and applies. That must adopt each resource, write only tags, markers and the stack's note, and leave an empty plan. */
export async function adopted(account, options = {}) {
  const result = await imported(account, options);
  const { plan } = await account.apply(result.manifests);
  assert.equal(
    plan.changes.flatMap(({ action, address }) => (address.startsWith('Stack/') ? [] : `${action} ${address}`)),
    result.resources.map(({ address }) => `adopt ${address}`),
  );
  assert.equal(
    plan.steps.filter((step) => step.call && !step.address.startsWith('Stack/') && !onlyMarks(step)),
    [],
  );
  return result;
}

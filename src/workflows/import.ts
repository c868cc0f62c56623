/** Writes manifests that adopt a VPC, and proves with the real diff that applying them writes nothing but tags. */

import { lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Aws } from '../aws/aws.js';
import { Inquiry } from '../diff/contract/inquiry.js';
import { Adoption, type Draft } from '../manifest/import/adoption.js';
import { bareStack, parseManifests } from '../manifest/load.js';
import { addressOf } from '../model/address.js';
import { groupBy } from '../model/collections.js';
import { type Extra, extraTopicsOf } from '../model/extras.js';
import type { Id } from '../model/id.js';
import type { ImportResult, Inventory } from '../model/inventory.js';
import type { Plan, Shown } from '../model/plan.js';
import { codeOf, TrueupError } from '../model/problem.js';
import { describeTags } from '../model/reference.js';
import { isResourceOf, type Resource } from '../model/snapshot.js';
import type { Tags } from '../model/tags.js';
import { readInventory } from '../readers/inventory.js';
import { Survey } from '../readers/survey.js';
import { planFrom } from './plan.js';

interface ImportOptions {
  vpc: Id;
  stack: string;
  /** The folder to write into. */
  out: string;
  /** Import only the resources that carry all of these tags. */
  tags?: Tags | undefined;
}

interface Fault {
  address: string;
  field: string | undefined;
  reason: string;
}

const TAG_CALL = /:((Create|CreateOrUpdate|Add)Tags|Tag[A-Z])/;

const shown = (value: Shown | undefined) => [value ?? 'nothing'].flat().join(', ');

function faultsIn({ stack, changes, steps }: Plan): Fault[] {
  const stepsOf = groupBy(steps, ({ address }) => address);
  return changes.flatMap(({ address, fields }) => {
    const write = stepsOf.get(address)?.find((step) => 'call' in step && !TAG_CALL.test(step.call));
    // The Stack's own steps only keep its note of optional services.
    if (!write || address === addressOf('Stack', stack)) return [];
    const differences = fields.map(({ name, before, after }) => ({
      address,
      field: name.split(/[. ]/)[0],
      reason: `A manifest would change ${name} from ${shown(before)} to ${shown(after)}.`,
    }));
    const own = differences.filter(({ field }) => field !== 'tags');
    // A marker stands for tags, and is written by the same call as anything else.
    if (write.address.startsWith('DnsRecord/')) return own.filter(({ field }) => field !== 'address');
    return own.length > 0 ? own : [{ address, field: undefined, reason: `An apply would ${write.summary}.` }];
  });
}

/** What keeps a draft from being valid, or from planning to tags alone. */
async function check({ manifests: texts, userData }: Draft, survey: Survey): Promise<Fault[]> {
  try {
    const manifests = parseManifests(
      Array.from(texts, ([file, text]) => ({ file, text, baseDir: '.', unwritten: userData })),
    );
    const { plan } = await planFrom(manifests, await survey.ask([]), {}, (questions) => survey.ask(questions));
    return faultsIn(plan);
  } catch (error) {
    if (!(error instanceof TrueupError && error.problems.some(({ address }) => address))) throw error;
    return error.problems.flatMap(({ address, at, cause }) =>
      address ? [{ address, field: at?.split('/')[2], reason: cause }] : [],
    );
  }
}

/** Drafts again until no fault is left. Each round gives up a field or a resource, so the loop ends. */
async function refine(adoption: Adoption, survey: Survey, stack: string): Promise<Draft> {
  for (;;) {
    const draft = adoption.draft();
    const faults = groupBy(await check(draft, survey), ({ address }) => address);
    if (faults.size === 0) return draft;
    if ([...faults].filter(([address, own]) => adoption.concede(address, own)).length > 0) continue;
    const addresses = [...faults.keys()].join(', ');
    throw new TrueupError({
      cause: `The stack "${stack}" already has ${addresses}, which applying this import would remove.`,
      fix: 'Import under another --stack name. What this stack owns is then skipped.',
    });
  }
}

function extrasOf(resource: Resource, inquiry: Inquiry): Extra[] {
  const request = isResourceOf(resource, 'Instance') && resource.facts.spotRequest;
  const isPersistent = request && inquiry.check('spotRequest', request)?.isStanding;
  return [
    ...extraTopicsOf(resource.kind).flatMap((topic) => inquiry.check(topic, resource.id) ?? []),
    ...(isPersistent ? [{ noun: 'its persistent spot request', field: 'spot.persistent' }] : []),
  ];
}

/** The first search only gathers the questions. The warnings say which reads were denied. */
async function findExtras({ resources }: Inventory, survey: Survey) {
  const inquiry = new Inquiry(await survey.ask([]));
  const find = () => new Map(resources.map((resource) => [resource.id, extrasOf(resource, inquiry)]));
  find();
  const { blocked } = inquiry;
  if ('questions' in blocked) inquiry.snapshot = await survey.ask(blocked.questions);
  return { byId: find(), warnings: inquiry.warnings };
}

/** Writes all the files or none, and overwrites nothing. */
function writeFiles(out: string, { manifests, userData }: Draft): string[] {
  const files = [...manifests, ...userData].map(([name, content]) => ({ file: join(out, name), content, name }));
  const written: string[] = [];
  try {
    const present = files.filter(({ file }) => lstatSync(file, { throwIfNoEntry: false }));
    const problem = { cause: 'This exists, and import overwrites nothing.', fix: 'Give --out a new folder.' };
    if (present.length > 0) throw new TrueupError(present.map(({ file }) => ({ position: { file }, ...problem })));
    for (const { file, content, name } of files) {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, content, { flag: 'wx', mode: userData.has(name) ? 0o600 : 0o666 });
      written.push(file);
    }
    return written;
  } catch (error) {
    for (const file of written) rmSync(file);
    if (error instanceof TrueupError) throw error;
    const cause = `Cannot write the manifests here (${codeOf(error)}).`;
    throw new TrueupError({ position: { file: out }, cause, fix: 'Give --out a folder that you can write to.' });
  }
}

export async function importVpc(aws: Aws, { vpc, stack, out, tags = {} }: ImportOptions): Promise<ImportResult> {
  const { region } = aws;
  const [{ account }, inventory] = await Promise.all([aws.identity(), readInventory(aws, vpc)]);
  if (!inventory) {
    const cause = `There is no VPC ${vpc} in account ${account}, ${region}.`;
    throw new TrueupError({ cause, fix: 'Check the id, --region and --profile.' });
  }
  const survey = new Survey(aws, bareStack({ stack, region }).desired);
  const extras = await findExtras(inventory, survey);
  const adoption = new Adoption(inventory, extras.byId, { stack, account, region }, tags);
  const draft = await refine(adoption, survey, stack);
  const { resources, leftAsFound, warnings, userData } = draft;
  if (resources.length === 0) {
    const narrowed = Object.keys(tags).length > 0 ? ` with the tags ${describeTags(tags)}` : '';
    throw new TrueupError([
      ...leftAsFound.map(({ kind, id, reason }) => ({ cause: `${kind} ${id}: ${reason}` })),
      { cause: `${vpc} holds nothing${narrowed} to import.`, fix: 'No file was written.' },
    ]);
  }
  const secrets = `${join(out, 'user-data')} holds the machines' user data. Look for secrets in it before you commit it.`;
  return {
    formatVersion: 1,
    stack,
    account,
    region,
    files: writeFiles(out, draft),
    resources,
    leftAsFound,
    warnings: [...warnings, ...inventory.warnings, ...extras.warnings, ...(userData.size > 0 ? [secrets] : [])],
  };
}

/** Tries permissions first, so that a missing one cannot leave a machine terminated with no successor. */

import type { Aws } from '../aws/aws.js';
import { AwsError, asSentence } from '../aws/errors.js';
import { mapStrings, stringsIn } from '../model/json.js';
import { isPlaceholder, placeholdersIn } from '../model/placeholder.js';
import { type CallStep, forwardSteps, type Plan } from '../model/plan.js';
import { type Problem, TrueupError } from '../model/problem.js';
import { isCallTo } from './policy.js';
import { policyFor } from './services/index.js';
import { write } from './write.js';

const DESTROYS = /:(Terminate|Stop|Release|Delete(?!Tags))/;
/** No earlier step can mend these. Other errors, such as an address in use, can be gone when the call is made. */
const LASTING_ERRORS = /^Invalid(AMIID|KeyPair|Snapshot)\./;

/** AWS judges the permission before it looks at the request, and user data plays no part in that. */
async function dryRun({ address, call, input }: CallStep, aws: Aws): Promise<Problem[]> {
  const request = mapStrings({ ...input, DryRun: true }, (text) => (text.startsWith('<secret:') ? undefined : text));
  const error = await write(aws, call, request).catch((thrown) => thrown);
  if (!(error instanceof AwsError)) return [];
  if (LASTING_ERRORS.test(error.code))
    return [{ address, cause: asSentence(error), fix: 'Nothing was changed. Correct it, and apply again.' }];
  if (error.code !== 'UnauthorizedOperation') return [];
  const cause = `These credentials may not call ${call}, which this plan needs.`;
  return [{ address, cause, fix: 'Nothing was changed. Grant it, and apply again.' }];
}

/** A policy may allow calls on these ids only once the plan has tagged them. */
function idsToAdopt(calls: CallStep[], { changes }: Plan): Set<string> {
  const adopted = new Set(changes.flatMap(({ action, address }) => (action === 'adopt' ? address : [])));
  const adopting = calls.filter(({ address }) => adopted.has(address));
  return new Set(adopting.flatMap((step) => (isCallTo(step, 'ec2:CreateTags') ? step.input.Resources : [])));
}

/** If the plan both destroys and creates, tries its EC2 calls with `DryRun`, as far as their ids exist. */
export async function checkPermissions(plan: Plan, aws: Aws): Promise<void> {
  const calls = forwardSteps(plan).filter((step) => 'call' in step);
  const destroys = calls.some(({ call }) => DESTROYS.test(call));
  const creates = calls.some(({ produces, call }) => produces || call === 'ec2:StartInstances');
  if (!destroys || !creates) return;
  const untagged = idsToAdopt(calls, plan);
  const ready = calls.filter(
    ({ call, input }) =>
      policyFor(call).dryRun &&
      !placeholdersIn(input).some(isPlaceholder) &&
      !stringsIn(input).some((id) => untagged.has(id)),
  );
  const problems = (await Promise.all(ready.map((step) => dryRun(step, aws)))).flat();
  if (problems.length > 0) throw new TrueupError(problems);
}

/** A missing permission must not leave a machine terminated and its successor unborn. */
import type { CreateTagsRequest } from '@aws-sdk/client-ec2';
import type { Aws } from '../aws/aws.js';
import { AwsError } from '../aws/errors.js';
import type { Input } from '../aws/services.js';
import type { Action } from '../model/actions.js';
import { mapStrings, stringsIn } from '../model/json.js';
import { isPlaceholder, placeholdersIn } from '../model/placeholder.js';
import type { CallStep, Plan } from '../model/plan.js';
import { type Problem, TrueupError } from '../model/problem.js';
import { policyFor } from './services/index.js';
import { write } from './write.js';

const DESTROYS = /:(Terminate|Stop|Release|Delete(?!Tags))/;
/** Other errors, such as an address in use, can be gone by the time that the call is made. */
const NO_STEP_MENDS = /^Invalid(AMIID|KeyPair|Snapshot)\./;

/** AWS judges the permission before it looks at the request, and user data plays no part in that. */
async function rehearse({ address, call, input }: CallStep, aws: Aws): Promise<Problem[]> {
  const request = mapStrings({ ...input, DryRun: true }, (text) => (text.startsWith('<secret:') ? undefined : text));
  const error = await write(aws, call, request as Input<Action>).catch((thrown) => thrown);
  if (!(error instanceof AwsError)) return [];
  if (NO_STEP_MENDS.test(error.code))
    return [
      { address, cause: error.message.replace(/\.?$/, '.'), fix: 'Nothing was changed. Correct it, and apply again.' },
    ];
  if (error.code !== 'UnauthorizedOperation') return [];
  return [
    {
      address,
      cause: `These credentials may not call ${call}, which this plan needs.`,
      fix: 'Nothing was changed. Grant it, and apply again.',
    },
  ];
}

/** A policy may allow calls on these ids only once the plan has tagged them. */
function idsToAdopt({ steps, changes }: Plan): Set<string> {
  const adopted = new Set(changes.flatMap(({ action, address }) => (action === 'adopt' ? address : [])));
  const taggings = steps.filter(
    (step) => 'call' in step && step.call === 'ec2:CreateTags' && adopted.has(step.address),
  );
  return new Set(taggings.flatMap(({ input }) => (input as CreateTagsRequest).Resources ?? []));
}

/** If the plan both destroys and creates, tries its EC2 calls with `DryRun`, as far as their ids exist. */
export async function checkPermissions(plan: Plan, aws: Aws): Promise<void> {
  const calls = plan.steps.filter((step) => 'call' in step);
  if (
    !calls.some(({ call }) => DESTROYS.test(call)) ||
    !calls.some(({ produces, call }) => produces || call === 'ec2:StartInstances')
  )
    return;
  const untagged = idsToAdopt(plan);
  const ready = calls.filter(
    ({ call, input }) =>
      policyFor(call).dryRun &&
      !placeholdersIn(input).some(isPlaceholder) &&
      !stringsIn(input).some((id) => untagged.has(id)),
  );
  const problems = (await Promise.all(ready.map((step) => rehearse(step, aws)))).flat();
  if (problems.length > 0) throw new TrueupError(problems);
}

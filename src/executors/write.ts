/** Sends one write, and turns two misleading answers of AWS into the errors that they stand for. */
import type { DeleteLaunchTemplateVersionsResponseErrorItem, UnsuccessfulItem } from '@aws-sdk/client-ec2';
import type { Aws, SendOptions } from '../aws/aws.js';
import { AwsError, isDenial } from '../aws/errors.js';
import type { Input, Output } from '../aws/services.js';
import type { Action } from '../model/actions.js';
import { findMissing } from './lookups.js';

/** How long IAM may go on refusing a resource for its tags, once reads show the resource. */
export const TAG_LAG_SECONDS = 60;

/** Some EC2 calls succeed whatever becomes of their resources, and list the failures in the reply. */
function failureIn(call: Action, reply: object): AwsError | undefined {
  const lists = Object.entries(reply).filter(([key]) => key.startsWith('Unsuccessful'));
  const [failed]: (UnsuccessfulItem & DeleteLaunchTemplateVersionsResponseErrorItem)[] = lists.flatMap(
    ([, items]) => items ?? [],
  );
  const { Code, Message } = failed?.Error ?? failed?.ResponseError ?? {};
  return failed && new AwsError(call, { Code, message: Message });
}

/**
 * IAM judges a call before the service sees it, and a condition on a tag cannot match a resource that is gone or too new
 * to be known. So under a policy such as `iam-policy` prints, AWS says "denied" where it would say "not found".
 */
async function explainDenial(aws: Aws, call: Action, input: object, error: unknown): Promise<never> {
  // If the lookup fails too, the denial is all that is known.
  const missing = isDenial(error) ? await findMissing(aws, call, input).catch(() => undefined) : undefined;
  throw missing ?? error;
}

export async function write<A extends Action>(
  aws: Aws,
  call: A,
  input: Input<A>,
  options?: SendOptions,
): Promise<Output<A>> {
  const reply = await aws.call(call, input, options).catch((error) => explainDenial(aws, call, input, error));
  const failure = failureIn(call, reply);
  if (failure) throw failure;
  return reply;
}

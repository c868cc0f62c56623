/** Makes one call of a plan, for as long as its errors mean "not yet". */
import { backoffMs } from '../aws/clock.js';
import { AwsError } from '../aws/errors.js';
import type { Input } from '../aws/services.js';
import type { Action } from '../model/actions.js';
import { digest } from '../model/json.js';
import { type Job, StepError, stopwatch } from './job.js';
import { isAmong, type Outputs, type Policy } from './policy.js';
import { policyFor } from './services/index.js';
import { TAG_LAG_SECONDS, write } from './write.js';

const MOST_LOST_REPLIES = 6;
const MOST_TOKENS = 200;
const LAG_SECONDS = 300;
const SEARCH_SECONDS = 90;
const LONGEST_PAUSE_MS = 10_000;

export interface CallJob extends Job {
  /** This run has just put the owner tags on something, and IAM may not know them yet. */
  hasNewTags: boolean;
  /** An attempt went unanswered, so it may have had its effect. */
  onLostReply(): void;
  warn(text: string): void;
}

const isDenial = (error: unknown) => error instanceof AwsError && error.isDenied;

// Load balancing and Auto Scaling say some of this only in words.
const isNotFound = ({ code, message }: AwsError) =>
  /NotFound|^InvalidSecurityGroup$|^InvalidSubnet$|^InvalidTarget$/.test(code) ||
  (code === 'ValidationError' && /not found|does not exist|may not be valid/i.test(message)) ||
  /One or more security groups/.test(message);

/** A new resource can be missing from reads for a while, so one look proves nothing. */
async function search(policy: Policy<unknown>, input: unknown, job: Job): Promise<Outputs | undefined> {
  const { elapsed } = stopwatch(job);
  for (let attempt = 0; ; attempt++) {
    const found = await policy.find?.(job.aws, input);
    if (found || job.retries === false || elapsed() >= SEARCH_SECONDS) return found;
    job.report('looking for what an earlier attempt may have made');
    await job.aws.clock.sleep(backoffMs(attempt, LONGEST_PAUSE_MS), { signal: job.signal });
  }
}

async function withHolders(error: AwsError, id: string | undefined, job: Job): Promise<Error> {
  const holders = id ? await job.describeHolders?.(id).catch(() => undefined) : undefined;
  return holders?.length ? new StepError(`${error.message} It is held by ${holders.join(', ')}.`) : error;
}

async function callPatiently(call: Action, input: object, job: CallJob): Promise<Outputs> {
  const { aws, signal, beforeWrite } = job;
  const policy = policyFor(call);
  const { token, notYet = [] } = policy;
  const lasting = typeof token === 'object' ? token : undefined;
  const { hasTime } = stopwatch(job);
  let sinceDenied: ReturnType<typeof stopwatch> | undefined;
  let hasLostReply = false;
  let lostInARow = 0;
  let spentTokens = 0;

  for (let attempt = 0; spentTokens < MOST_TOKENS; attempt++) {
    const ClientToken = token && digest([call, input, lasting ? spentTokens : job.runId], 48);
    const request = (ClientToken ? { ...input, ClientToken } : input) as Input<Action>;
    const reply = await write(aws, call, request, { beforeSend: beforeWrite, signal }).catch((error) => {
      if (error instanceof AwsError) return error;
      throw error;
    });
    if (reply instanceof AwsError ? isAmong(reply, lasting?.spent) : lasting?.isSpent?.(reply, input)) {
      spentTokens++;
      continue;
    }
    if (!(reply instanceof AwsError)) return policy.outputs?.(reply, input, aws) ?? {};

    const isEcho = hasLostReply && isAmong(reply, policy.doneOnResend);
    if (isAmong(reply, policy.done) || (isEcho && !policy.find)) return policy.outputs?.({}, input, aws) ?? {};
    const passing = [notYet].flat().find(({ errors }) => isAmong(reply, errors));
    const isExpected = passing !== undefined;
    const isLost = reply.isUncertain && !isExpected;
    if (isLost) job.onLostReply();
    if (isEcho || isAmong(reply, policy.exists) || (isLost && policy.duplicates)) {
      const found = await search(policy, input, job);
      if (found) return found;
    }
    hasLostReply ||= isLost;
    lostInARow = isLost ? lostInARow + 1 : 0;
    if (reply.isDenied) sinceDenied ??= stopwatch(job);
    const mayPass =
      (isLost && lostInARow < MOST_LOST_REPLIES) ||
      (isExpected && hasTime(passing.seconds)) ||
      (job.hasNewId && isNotFound(reply) && hasTime(LAG_SECONDS)) ||
      (job.hasNewTags && reply.isDenied && sinceDenied?.hasTime(TAG_LAG_SECONDS));
    if (!mayPass || job.retries === false)
      throw await withHolders(reply, isExpected ? policy.deletes?.(input) : undefined, job);
    job.report(`retrying after ${reply.code}`);
    await aws.clock.sleep(backoffMs(attempt - spentTokens, LONGEST_PAUSE_MS), { signal });
  }
  throw new StepError(`${call} answered ${MOST_TOKENS} client tokens in a row with a resource that is gone.`);
}

async function callInAnyForm(call: Action, input: object, job: CallJob): Promise<Outputs> {
  try {
    return await callPatiently(call, input, job);
  } catch (denial) {
    const forms = isDenial(denial) ? await policyFor(call).ifDenied?.(job.aws, input) : undefined;
    for (const form of forms ?? []) {
      try {
        const outputs = await callPatiently(call, form.input as object, job);
        if (form.warning) job.warn(form.warning);
        return outputs;
      } catch (error) {
        if (!isDenial(error)) throw error;
      }
    }
    throw denial;
  }
}

export function performCall(call: Action, input: object, job: CallJob): Promise<Outputs> {
  const { advice = [] } = policyFor(call);
  return callInAnyForm(call, input, job).catch((error) => {
    const [, fix] = advice.find(([match]) => error instanceof AwsError && isAmong(error, [match])) ?? [];
    throw fix ? new StepError(`${error.message.replace(/\.?$/, '.')} ${fix}`) : error;
  });
}

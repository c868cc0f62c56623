/** Runs a plan's steps, each as soon as those before it are done. */
import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { Aws } from '../aws/aws.js';
import { mapStrings } from '../model/json.js';
import { sourceOf } from '../model/kinds/balancing/client-secrets.js';
import { asBytes, fillPlaceholders, outputOf, placeholdersIn, producerOf } from '../model/placeholder.js';
import type { Plan, Secrets, Step } from '../model/plan.js';
import { messageOf } from '../model/problem.js';
import type { Outcome, Progress } from '../model/progress.js';
import { performCall } from './call.js';
import { type Job, StepError, type StepOptions, StepTimeout } from './job.js';
import type { Outputs } from './policy.js';
import { createPolls } from './polls.js';
import { checkPermissions } from './preflight.js';
import type { Made } from './unlisted.js';
import { performWait } from './waits.js';

interface RunOptions extends StepOptions, Pick<Job, 'beforeWrite' | 'describeHolders' | 'diagnose'> {
  /** Once this aborts no step starts, waits end, and calls under way finish. */
  signal: AbortSignal;
  onProgress?: ((event: Progress) => void) | undefined;
}

/** AWS's errors sometimes quote the request. */
function scrub(message: string, secrets: Secrets): string {
  return [...secrets].reduce((text, [placeholder, secret]) => {
    if (sourceOf(placeholder)) return text.replaceAll(secret, '<client secret>');
    const forms = [secret, Buffer.from(secret, 'base64').toString()].filter(Boolean);
    return forms.reduce((rest, form) => rest.replaceAll(form, '<user data>'), text);
  }, message);
}

/**
 * `created` maps each placeholder to its value, but for resources that a wait saw fail or that were undone. `isInDoubt` says that a create
 * went unanswered and that its result was never found.
 */
export async function execute(plan: Plan, secrets: Secrets, aws: Aws, options: RunOptions) {
  const { signal, onProgress } = options;
  const outcome: Outcome = { done: [], failed: [], skipped: [], warnings: [] };
  const created = new Map<string, string>();
  const made: Made[] = [];
  const failedToAppear = new Set<string>();
  const unanswered = new Set<Step>();
  const isAdopting = plan.changes.some(({ action }) => action === 'adopt');
  const shared = { ...options, aws, polls: createPolls(aws), runId: randomUUID() };
  setMaxListeners(0, signal);

  function fill(placeholder: string): string {
    const value = created.get(placeholder) ?? secrets.get(placeholder);
    if (value === undefined) throw new StepError(`AWS's reply gave nothing for ${placeholder}.`);
    return value;
  }

  function fillText(text: string): string | Buffer {
    const whole = producerOf(text);
    return secrets.has(whole) && text === asBytes(whole)
      ? Buffer.from(fill(whole), 'base64')
      : fillPlaceholders(text, fill);
  }

  async function perform(step: Step): Promise<Outputs> {
    const job: Job = {
      ...shared,
      hasNewId: placeholdersIn(step.input).some((placeholder) => created.has(placeholder)),
      report: (detail, secondsLeft) =>
        onProgress?.({ type: 'waiting', step, detail, ...(secondsLeft && { secondsLeft }) }),
    };
    const filled = <T>(input: T) => mapStrings(input, fillText);
    if ('wait' in step) return performWait(step.wait, filled(step.input), step.advisory ?? false, job);
    const input = filled(step.input);
    const outputs = await performCall(step.call, input, {
      ...job,
      hasNewTags: job.hasNewId || isAdopting,
      onLostReply: () => step.produces && unanswered.add(step),
      warn: (text) => outcome.warnings.push(`${step.address}: ${text}`),
    });
    unanswered.delete(step);
    made.push({ call: step.call, input, outputs });
    return outputs;
  }

  function keep({ produces }: Step, outputs: Outputs): void {
    for (const [name, value] of Object.entries(outputs))
      if (produces && value) created.set(name === 'id' ? produces : outputOf(produces, name), value);
  }

  /** Resolves to whether the steps after this one may start. */
  async function run(step: Step, earlier: (Promise<boolean> | undefined)[]): Promise<boolean> {
    const { id, address, summary } = step;
    if ((await Promise.all(earlier)).includes(false) || signal.aborted) return false;
    const start = aws.clock.now();
    onProgress?.({ type: 'started', step });
    try {
      keep(step, await perform(step));
    } catch (error) {
      const detail = scrub(messageOf(error), secrets);
      if (signal.aborted && (error === signal.reason || (error instanceof Error && error.name === 'AbortError'))) {
        onProgress?.({ type: 'failed', step, detail: 'stopped' });
        return false;
      }
      if (!(error instanceof StepTimeout && 'advisory' in step)) {
        if ('wait' in step && error instanceof StepError && !(error instanceof StepTimeout))
          for (const placeholder of placeholdersIn(step.input)) failedToAppear.add(placeholder);
        outcome.failed.push({ step: id, address, summary, error: detail });
        onProgress?.({ type: 'failed', step, detail });
        return false;
      }
      outcome.warnings.push(`${address}: ${detail}`);
    }
    outcome.done.push(id);
    onProgress?.({ type: 'done', step, seconds: (aws.clock.now() - start) / 1000 });
    return true;
  }

  await checkPermissions(plan, aws);
  const results = new Map<number, Promise<boolean>>();
  const hasFailed = (id: number) => results.get(id)?.then(() => outcome.failed.some(({ step }) => step === id));
  for (const step of plan.steps) {
    const earlier = step.after.map((id) => results.get(id));
    results.set(step.id, run(step, step.undoes ? [hasFailed(step.undoes), ...earlier] : earlier));
  }
  await Promise.all(results.values());

  const ended = new Set([...outcome.done, ...outcome.failed.map(({ step }) => step)]);
  const isDue = ({ undoes }: Step) => !undoes || outcome.failed.some(({ step }) => step === undoes);
  outcome.skipped = plan.steps.filter((step) => isDue(step) && !ended.has(step.id)).map(({ id }) => id);
  outcome.done.sort((left, right) => left - right);
  outcome.failed.sort((left, right) => left.step - right.step);
  if (signal.aborted && outcome.skipped.length > 0) outcome.stopped = messageOf(signal.reason);
  const undone = plan.steps
    .filter(({ id, undoes }) => undoes && ended.has(id))
    .flatMap(({ input }) => placeholdersIn(input));
  for (const placeholder of [...failedToAppear, ...undone.map(producerOf)]) created.delete(placeholder);
  return { outcome, created, made, isInDoubt: unanswered.size > 0 };
}

import { countOf, sortedSet } from '../model/collections.js';
import { forwardSteps } from '../model/plan.js';
import { type Applied, succeeded, takenBack } from '../model/progress.js';
import { warningLines } from './problem-text.js';
import { type Colors, inert, PLAIN, paragraphs, section, widthOf } from './terminal.js';

const MOST_SKIPPED_LINES = 20;

export function renderFailure({ plan, outcome }: Applied, colors: Colors = PLAIN): string {
  const { done, failed, stopped } = outcome;
  const skipped = plan.steps.filter(({ id }) => outcome.skipped.includes(id));
  const more = skipped.length - MOST_SKIPPED_LINES;
  const undoing = plan.steps.filter(({ id, undoes }) => undoes && done.includes(id));
  const isTakenBack =
    takenBack({ plan, outcome }).length > 0 && !failed.some(({ step }) => plan.steps[step - 1]?.undoes);
  const count = `${done.length - undoing.length} of ${countOf(forwardSteps(plan), 'step')}`;
  return paragraphs(
    failed.flatMap(({ address, summary, error }) => [
      `${colors.red('Failed:')} ${inert(`${address}: ${summary}`)}`,
      `  ${inert(error)}`,
    ]),
    stopped ? [inert(stopped)] : [],
    section(
      'Taken back:',
      undoing.flatMap((step) => ('call' in step ? `${step.address}: ${step.summary}` : [])),
    ),
    section(
      'Skipped:',
      isTakenBack
        ? sortedSet(skipped.map(({ address }) => `the rest of ${address}`))
        : [
            ...skipped.slice(0, MOST_SKIPPED_LINES).map(({ address, summary }) => `${address}: ${summary}`),
            ...(more > 0 ? [`and ${more} more`] : []),
          ],
    ),
    [
      isTakenBack
        ? 'The change was taken back. Mend it or put the previous manifests back, and apply again.'
        : `${count} done, and they stay done: run the same command again to go on from here.`,
    ],
  );
}

export function renderResult({ outcome, endpoints }: Applied, colors: Colors = PLAIN): string {
  const width = widthOf(endpoints.map(({ address }) => address));
  const text = paragraphs(
    warningLines(outcome.warnings, colors),
    succeeded(outcome) && outcome.done.length > 0 ? [colors.green(`Done: ${countOf(outcome.done, 'step')}.`)] : [],
    endpoints.map(
      ({ address, dnsName, listeners }) =>
        `${inert(address).padEnd(width)}  ${colors.bold(inert(dnsName))}  ${listeners.join(', ')}`,
    ),
  );
  return text.trim() ? `\n${text}` : '';
}

/** A plan's steps, and what people should know of them before they say yes. */
import { groupBy } from '../model/collections.js';
import { forwardSteps, isSettling, isWaitFor, type Plan, type Step, settlingTimeOf } from '../model/plan.js';
import type { Waits } from '../model/waits.js';
import { type Colors, inert, PLAIN, widthOf } from './terminal.js';

/** Several waits may have the same steps to take their change back, and those are listed once. */
function undoChains({ steps }: Plan): { guards: (number | undefined)[]; chain: Step[] }[] {
  const byGuard = groupBy(
    steps.filter(({ undoes }) => undoes),
    ({ undoes }) => undoes,
  );
  const alike = groupBy(byGuard, ([, chain]) => JSON.stringify(chain.map(({ summary, input }) => [summary, input])));
  return Array.from(alike.values(), (some) => ({ guards: some.map(([guard]) => guard), chain: some[0][1] }));
}

export function stepLines(plan: Plan, colors: Colors = PLAIN, settleSeconds?: number): string[] {
  const steps = forwardSteps(plan);
  const idWidth = String(steps.length).length;
  const addressWidth = widthOf(steps.map(({ address }) => address));
  function lineOf(step: Step): string {
    const notes = [
      'call' in step && step.call,
      isSettling(step) && `${settleSeconds ?? step.input.seconds} s`,
      !step.undoes && step.after.length > 0 && `after ${step.after.join(', ')}`,
    ].filter(Boolean);
    const mark = step.undoes ? '↩' : `${step.id}.`;
    const line = `${mark.padStart(idWidth + 1)} ${inert(step.address).padEnd(addressWidth)}  ${inert(step.summary)}`;
    return notes.length > 0 ? `${line}  ${colors.dim(`[${notes.join('; ')}]`)}` : line;
  }
  return [
    ...steps.map(lineOf),
    ...undoChains(plan).flatMap(({ guards, chain }) => [`If step ${guards.join(' or ')} fails:`, ...chain.map(lineOf)]),
  ];
}

/** What apply does with a resource while it watches it. */
function describeWatching(address: string, { steps }: Plan): string {
  const own = steps.filter((step) => step.address === address);
  const stops = own.flatMap((step): Waits['canaryPassed'][] => (isWaitFor(step, 'canaryPassed') ? [step.input] : []));
  const shares = stops.map(({ share }) => `${share}%`).join(', then ');
  return stops[0]
    ? `Apply gives the new ${inert(address)} ${shares} of the traffic, watches it for ${stops[0].bake} s at each step, and takes it back if it fails.`
    : `Apply watches ${inert(address)}, and takes its change back if that fails.`;
}

export function timeLines(plan: Plan, settleSeconds?: number): string[] {
  const seconds = settlingTimeOf(plan, settleSeconds);
  const watched = new Set(plan.steps.flatMap(({ undoes }) => (undoes && plan.steps[undoes - 1]?.address) || []));
  return [
    ...Array.from(watched, (address) => describeWatching(address, plan)),
    ...(seconds > 0 ? [`Apply waits ${seconds} s in all for traffic to settle.`] : []),
  ];
}

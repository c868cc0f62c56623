import type { Change, ChangeAction, Plan } from '../model/plan.js';
import { accessLines } from './access.js';
import { warningLines } from './problem-text.js';
import { rowsOf, SIGNS, summarize } from './rows.js';
import { stepLines, timeLines } from './steps.js';
import { type Colors, heading, inert, PLAIN, paragraphs, widthOf } from './terminal.js';

export interface TextOptions {
  /** Also list the calls and waits. */
  steps?: boolean | undefined;
  /** The length of every wait for traffic to settle, where a flag replaces the plan's. */
  settleSeconds?: number | undefined;
  colors?: Colors | undefined;
}

const TINTS = {
  create: 'green',
  adopt: 'cyan',
  update: 'yellow',
  replace: 'magenta',
  release: 'cyan',
  delete: 'red',
} as const satisfies Record<ChangeAction, keyof Colors>;

function changeLines(change: Change, addressWidth: number, colors: Colors): string[] {
  const { address, action, hazards, reasons } = change;
  const rows = rowsOf(change).map((row) => ({ ...row, name: inert(row.name), value: inert(row.value) }));
  const nameWidth = widthOf(rows.map(({ name }) => name));
  const title = `${SIGNS[action]} ${inert(address).padEnd(addressWidth)}  ${action}`;
  return [
    colors.bold(colors[TINTS[action]](title)),
    ...rows.map(({ sign, name, value, forcesReplacement }) => {
      const tint = { '+': colors.green, '-': colors.red, ' ': String }[sign];
      return (
        tint(`  ${sign} ${name.padEnd(nameWidth)}  ${value}`) +
        (forcesReplacement ? colors.magenta('  forces replacement') : '')
      );
    }),
    ...hazards.map((hazard) => colors.red(`  ! ${hazard}: ${inert(reasons[hazard] ?? hazard)}`)),
  ];
}

function accessSection(plan: Plan, colors: Colors): string[] {
  const lines = accessLines(plan).map((line) => colors[line.startsWith('+') ? 'green' : 'red'](`  ${inert(line)}`));
  return lines.length > 0 ? [colors.bold('Access'), ...lines] : [];
}

export function renderPlanText(plan: Plan, { steps, settleSeconds, colors = PLAIN }: TextOptions = {}): string {
  const addressWidth = widthOf(plan.changes.map(({ address }) => address));
  return paragraphs(
    [colors.dim(heading(plan))],
    // The warnings below repeat the caution, for whoever sees only the end of a long plan.
    warningLines(plan.caution ? [plan.caution] : [], colors),
    plan.changes.flatMap((change) => changeLines(change, addressWidth, colors)),
    accessSection(plan, colors),
    steps ? stepLines(plan, colors, settleSeconds) : [],
    timeLines(plan, settleSeconds),
    warningLines(plan.warnings, colors),
    [colors.bold(summarize(plan))],
  );
}

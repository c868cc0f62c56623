/** The results as the tables and the chart of docs/performance.md. */
const table = (head, rows) =>
  [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

const time = (seconds) => `${seconds.toFixed(seconds < 10 ? 2 : seconds < 100 ? 1 : 0)} s`;

const cost = ({ seconds, megabytes, calls }) =>
  `${time(seconds)}, ${Math.round(megabytes)} MB, ${calls.toLocaleString('en')} calls`;

export const speedUp = ({ trueup, tofu }) => tofu.seconds / trueup.seconds;

export const raceTable = (results) =>
  table(
    ['', 'trueup', 'OpenTofu (parallelism)', 'Times as fast', 'Runs'],
    Object.entries(results).map(([name, row]) => [
      name,
      cost(row.trueup),
      `${cost(row.tofu)} (${row.tofu.parallelism})`,
      speedUp(row).toFixed(1),
      [...new Set([row.trueup, row.tofu].map(({ runs = 1 }) => runs))].join(' and '),
    ]),
  );

export const growthTable = (rows) =>
  table(
    ['Services', 'CPU time of a first apply', 'Memory', 'Runs'],
    rows.map((row) => [row.services, time(row.cpuSeconds), `${Math.round(row.megabytes)} MB`, row.runs]),
  );

export const crowdTable = (rows) =>
  table(
    ['Services', "Strangers' target groups", 'One changed port, `--since`', 'Throttled calls', 'Runs'],
    rows.map((row) => [row.services, row.strangers.toLocaleString('en'), cost(row), row.throttled, row.runs]),
  );

export const scaleTable = (rows) =>
  table(
    ['Services', "Strangers' target groups", 'Plan with no change', 'Its diff', 'Diff of a first apply'],
    rows.map((row) => [
      row.services,
      row.strangers.toLocaleString('en'),
      cost(row),
      time(row.diffSeconds),
      `${time(row.creationDiffSeconds)}, ${row.steps.toLocaleString('en')} steps`,
    ]),
  );

export const accessTable = (rows) =>
  table(
    ['Change', 'Without the analysis', 'With it', 'Slower by'],
    rows.map(({ name, plain, analysed }) => [
      name,
      ...[plain, analysed].map(({ seconds, calls }) => `${time(seconds)}, ${calls.toLocaleString('en')} calls`),
      `${Math.round(100 * (analysed.seconds / plain.seconds - 1))}%`,
    ]),
  );

/** Each pair of bars has its own scale. */
export function chart(results) {
  const plans = Object.entries(results).filter(([name]) => name.startsWith('Plan'));
  const bar = (y, name, seconds, longest, colour) => {
    const width = Math.round((440 * seconds) / longest);
    return `<text x="16" y="${y + 14}">${name}</text><rect x="96" y="${y}" width="${width}" height="18" rx="2" fill="${colour}"/><text x="${104 + width}" y="${y + 14}">${time(seconds)}</text>`;
  };
  const groups = plans.map(([name, { trueup, tofu }], index) => {
    const y = 26 + index * 86;
    const longest = Math.max(trueup.seconds, tofu.seconds);
    return `<text x="16" y="${y}" font-weight="bold">${name}</text>${bar(y + 10, 'trueup', trueup.seconds, longest, '#1a7f37')}${bar(y + 34, 'OpenTofu', tofu.seconds, longest, '#8c959f')}`;
  });
  const height = plans.length * 86 + 10;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="610" height="${height}" font-family="sans-serif" font-size="13" fill="#1f2328"><title>Seconds for a plan with no change</title>
<rect width="610" height="${height}" fill="#fff"/>
${groups.join('\n')}
</svg>
`;
}

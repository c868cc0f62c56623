import { writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { createInterface } from 'node:readline/promises';
import { codeOf, TrueupError } from '../model/problem.js';
import { colorsFor, renderJson } from '../report/terminal.js';

/** The reader has gone, as after `| head`. That is no failure, and must not end an apply midway. */
const isClosedPipe = (error: unknown) => codeOf(error) === 'EPIPE' || codeOf(error) === 'ECONNRESET';

let hasLostOutput = false;
process.on('exit', () => {
  if (hasLostOutput) process.exitCode = 1;
});

/** Lets the command go on, and makes it exit 1 whatever else it finds. */
function failAtExit(): void {
  hasLostOutput = true;
}

function channel(stream: NodeJS.WriteStream & { fd: number }, onFileFailure: (code: string | undefined) => void) {
  const { NO_COLOR, FORCE_COLOR = '0', TERM } = process.env;
  const hasColor = !NO_COLOR && (FORCE_COLOR !== '0' || (stream.isTTY === true && TERM !== 'dumb'));
  const { fd } = stream;
  stream.on('error', (error) => isClosedPipe(error) || failAtExit());
  function write(text: string): void {
    if (stream instanceof Socket) return void stream.write(text);
    // Node's stream for a file reports no error when only a part of the text fits on the disk.
    try {
      writeFileSync(fd, text);
    } catch (error) {
      onFileFailure(codeOf(error));
    }
  }
  return { write, colors: colorsFor(hasColor) };
}

/** For results. A result that cannot be written ends the command, so that no apply runs a plan that nobody could see. */
export const out = channel(process.stdout, (code) => {
  const fix = code === 'ENOSPC' ? 'Free some space on that disk.' : 'Check the file that it goes to.';
  throw new TrueupError({ cause: `Cannot write to standard output (${code}).`, fix });
});

/** For warnings, errors and progress. */
export const err = channel(process.stderr, failAtExit);

/** Writes a command's result in the format that `--format` asks for. */
export const printResult = ({ format }: { format: string }, json: unknown, text: string): void =>
  out.write(format === 'json' ? renderJson(json) : text);

/** Reads that are still under way, and no longer wanted, must not keep the process alive. */
export function exitOnceWritten(): void {
  process.stdout.write('', () => process.stderr.write('', () => process.exit()));
}

export function requireTerminal(): void {
  if (process.stdin.isTTY) return;
  throw new TrueupError({ cause: 'There is no terminal to ask on.', fix: 'Pass --yes to go ahead without asking.' });
}

/** Throws unless the answer is yes. */
export async function confirm(question: string, signal: AbortSignal): Promise<void> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<undefined>((resolve) => terminal.once('close', () => resolve(undefined)));
  const answer = await Promise.race([
    terminal.question(`\n${question} Type yes to go on: `, { signal }).catch(() => undefined),
    closed,
  ]);
  terminal.close();
  if (answer === undefined) err.write('\n');
  if (!/^y(es)?$/i.test(answer?.trim() ?? 'no')) throw new TrueupError({ cause: 'Nothing was changed.' });
}

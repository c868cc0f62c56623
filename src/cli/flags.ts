/** The flags that several commands share. */

import { type Command, InvalidArgumentError, Option } from 'commander';
import { bareStack, loadManifests, type Manifests, type Overrides } from '../manifest/load.js';
import { parseDuration } from '../model/duration.js';
import { asId, type Id, looksLikeId } from '../model/id.js';
import { TrueupError } from '../model/problem.js';
import { type Steering, steeringOf } from '../model/saved-plan.js';
import { LOCK_WAIT_SECONDS } from '../model/waits.js';
import { inert } from '../report/terminal.js';
import type { ConnectOptions } from '../workflows/connect.js';
import type { Session } from '../workflows/session.js';
import { err } from './streams.js';

export interface ManifestFlags extends Overrides {
  format: string;
  baseDir?: string;
}

export interface AwsFlags extends ManifestFlags {
  profile?: string;
  sandbox?: string;
}

export const repeatable = (value: string, earlier: string[] = []): string[] => [...earlier, ...value.split(',')];

export function seconds(value: string): number {
  const given = /^\d+(\.\d+)?$/.test(value) ? Number(value) : parseDuration(value);
  if (given !== undefined) return given;
  throw new InvalidArgumentError('Give a number of seconds, or a duration such as 5m.');
}

export const regionFlag = (description: string): Option =>
  new Option('--region <region>', description).argParser((region) => region.toLowerCase());

/** An unset shell variable must not send a run to the default account. */
export function nonEmpty(value: string): string {
  if (value) return value;
  throw new InvalidArgumentError('It is empty.');
}

export function vpcId(value: string): Id {
  if (value.startsWith('vpc-') && looksLikeId(value)) return asId(value);
  throw new InvalidArgumentError('Give an id such as vpc-0123456789abcdef0.');
}

/** Commander's own error would quote the argument, which may be meant for user data. */
function assignment(pair: string, earlier: Overrides['set'] = {}): Overrides['set'] {
  const [, name, value] = /^\s*([^=]+?)\s*=(.*)$/s.exec(pair) ?? [];
  if (name) return { ...earlier, [name]: value };
  throw new TrueupError({ cause: '--set takes NAME=VALUE.', fix: 'Write it as in --set size.max=12.' });
}

export const formatFlag = (...formats: string[]): Option =>
  new Option('--format <format>', 'how to print the result').choices(['text', 'json', ...formats]).default('text');

export const example = (...lines: string[]): string =>
  `\n${lines.length > 1 ? 'Examples' : 'Example'}:\n${lines.map((line) => `  $ trueup ${line}`).join('\n')}`;

export const readsManifests = (command: Command, paths = '<path...>'): Command =>
  command
    .argument(paths, 'YAML or JSON files, folders of them, or - for standard input')
    .option('--env <name>', "which of the Stack's environments to use")
    .option('--set <name=value>', "give one of the Stack's values (repeatable)", assignment)
    .option('--stack <name>', "use this name in place of the Stack's")
    .addOption(regionFlag("use this region in place of the Stack's"))
    .option('--base-dir <dir>', 'where file names in standard input start from');

export const talksToAws = (command: Command): Command =>
  command
    .option('--profile <name>', 'the AWS profile to use', nonEmpty)
    .option('--sandbox <file>', 'use the embedded AWS, kept in this file, with no network', nonEmpty);

export const steersPlan = (command: Command): Command =>
  command
    .option('--since <git-ref>', 'read only what the changes since that commit can touch', nonEmpty)
    .option('--only <address>', 'only this change, and what must precede it (repeatable)', repeatable)
    .option('--replace <address>', 'replace this resource even if it fits (repeatable)', repeatable)
    .option('--upgrade-images', 'resolve image lookups afresh')
    .option('--skip-canary', 'move all traffic to a new pool as soon as it is healthy')
    .option('--ignore-alarm <name>', 'deploy although this one of rollout.alarms fires (repeatable)', repeatable);

/** The flags of a command that may write, which waits for other writers to a sandbox file. */
export const forWriting = <Flags extends AwsFlags & { lockWait?: number }>(flags: Flags, signal?: AbortSignal) => ({
  ...flags,
  writing: {
    seconds: flags.lockWait ?? LOCK_WAIT_SECONDS,
    signal,
    onWait: (text: string) => err.write(`${inert(text)}\n`),
  },
});

/** Runs before the work, so that a refused `--out` costs no read. */
export async function checkOut(flags: AwsFlags & { out?: string; snapshot?: string }, { files = [] }: Manifests) {
  if (flags.out === undefined) return;
  const { checkOutput } = await import('../workflows/files.js');
  await checkOutput(flags.out, [...files, flags.sandbox, flags.snapshot]);
}

/** The SDK and the engine load here, so that `validate` and `--help` start without them. */
export async function inSession<T>(
  paths: string[],
  flags: ManifestFlags & ConnectOptions,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const [manifests, { withSession }] = await Promise.all([
    loadManifests(paths, flags),
    import('../workflows/connect.js'),
  ]);
  return withSession(manifests, flags, work);
}

export interface SteeringFlags extends Steering {
  since?: string;
}

/** Like `inSession`, for a command that takes the flags of `steersPlan`. */
export async function inSteeredSession<T>(
  paths: string[],
  flags: ManifestFlags & ConnectOptions & SteeringFlags,
  work: (session: Session, steering: Steering) => Promise<T>,
): Promise<T> {
  const { since } = flags;
  if (since === undefined) return inSession(paths, flags, (session) => work(session, steeringOf(flags)));
  const { changedSince, refuseStreams } = await import('../workflows/since.js');
  refuseStreams(paths);
  const onWhole = (reason: string) => err.write(`Reading the whole stack: ${inert(reason)}.\n`);
  return inSession(paths, flags, async (session) =>
    work(session, steeringOf({ ...flags, changed: await changedSince(since, paths, session, flags, onWhole) })),
  );
}

/** The same as `inSession` for a command that reads no manifests. */
export async function inBareSession<T>(
  flags: Overrides & ConnectOptions,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const { withSession } = await import('../workflows/connect.js');
  return withSession(bareStack(flags), flags, work);
}

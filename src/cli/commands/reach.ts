import { Command, InvalidArgumentError, Option } from 'commander';
import { loadManifests } from '../../manifest/load.js';
import { canonicalProtocol, hasPorts, isIcmp } from '../../model/kinds/security/rules.js';
import { TrueupError } from '../../model/problem.js';
import type { ReachQuery } from '../../model/reach.js';
import { renderReach } from '../../report/reach-text.js';
import { type AwsFlags, example, formatFlag, inSession, nonEmpty, readsManifests, talksToAws } from '../flags.js';
import { out, printResult } from '../streams.js';

interface Flags extends AwsFlags, ReachQuery {
  snapshot?: string;
}

function portNumber(value: string): number {
  if (/^\d+$/.test(value) && Number(value) <= 65_535) return Number(value);
  throw new InvalidArgumentError('Give one port, from 0 to 65535.');
}

function protocolName(value: string): string {
  const isNumber = /^\d+$/.test(value) && Number(value) <= 255;
  const name = canonicalProtocol(isNumber ? String(Number(value)) : value);
  if (name === '-1') return 'all';
  if (isNumber || hasPorts(name) || isIcmp(name)) return name;
  throw new InvalidArgumentError('Give tcp, udp, icmp, icmpv6, all or a protocol number.');
}

function queryOf({
  from,
  to,
  port,
  protocol = port === undefined ? 'all' : 'tcp',
  planned = false,
}: Flags): ReachQuery {
  if (!from && !to)
    throw new TrueupError({ cause: 'There is nothing to ask about.', fix: 'Give --to PARTY, --from PARTY or both.' });
  if (port !== undefined && !hasPorts(protocol))
    throw new TrueupError({ cause: 'Only tcp and udp have ports.', fix: 'Remove --port or --protocol.' });
  return { from, to, protocol, port, planned };
}

export const reach = talksToAws(readsManifests(new Command('reach')))
  .description('say who can open a connection to what, and what lets it pass or stops it')
  .option('--from <party>', 'internet, a CIDR, an IP address, an address in the stack or an AWS id', nonEmpty)
  .option('--to <party>', 'the same; with both ends the answer is given hop by hop', nonEmpty)
  .option('--port <number>', 'only this port', portNumber)
  .option('--protocol <protocol>', 'only this protocol; tcp by default with --port, and else all', protocolName)
  .option('--planned', 'answer for the state after the plan')
  .addOption(new Option('--snapshot <file>', 'answer from a snapshot, with no AWS').conflicts(['sandbox', 'profile']))
  .addOption(formatFlag())
  .addHelpText(
    'after',
    example(
      'reach stack/ --to Instance/db',
      'reach stack/ --from AutoScalingGroup/app --planned',
      'reach stack/ --from internet --to LoadBalancer/front --port 443',
    ),
  )
  .action(async (paths: string[], flags: Flags) => {
    const query = queryOf(flags);
    const { reachInSnapshot, reachLive } = await import('../../workflows/reach.js');
    const result = await (flags.snapshot === undefined
      ? inSession(paths, flags, (session) => reachLive(session, query))
      : reachInSnapshot(await loadManifests(paths, flags), flags.snapshot, query));
    printResult(flags, result, renderReach(result, out.colors));
  });

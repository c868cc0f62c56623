/** The commands that report or record what AWS has. */
import { Command } from 'commander';
import { countOf } from '../../model/collections.js';
import { TrueupError } from '../../model/problem.js';
import { renderStacks, renderStatus } from '../../report/status-text.js';
import { heading, inert } from '../../report/terminal.js';
import {
  type AwsFlags,
  checkOut,
  example,
  formatFlag,
  inBareSession,
  inSession,
  readsManifests,
  regionFlag,
  talksToAws,
} from '../flags.js';
import { err, out, printResult } from '../streams.js';

export const status = talksToAws(readsManifests(new Command('status'), '[path...]'))
  .description('show ids, DNS names, addresses and target health')
  .addOption(formatFlag())
  .addHelpText('after', example('status stack/ --format json', 'status --stack shop-prod'))
  .action(async (paths: string[], flags: AwsFlags) => {
    const isByName = paths.length === 0;
    if (isByName && (flags.stack === undefined || flags.env !== undefined || flags.set)) {
      const fix = 'Give their paths, or else --stack NAME alone. "trueup stacks" lists the names.';
      throw new TrueupError({ cause: 'There are no manifests to say which stack is meant.', fix });
    }
    const { readStatus } = await import('../../workflows/status.js');
    const result = await (isByName ? inBareSession(flags, readStatus) : inSession(paths, flags, readStatus));
    printResult(flags, result, renderStatus(result, out.colors));
    if (isByName && result.resources.length === 0)
      err.write('It owns nothing here. "trueup stacks" lists those that do.\n');
  });

export const stacks = talksToAws(new Command('stacks').addOption(regionFlag("the region; by default the SDK's")))
  .description("list the region's stacks")
  .addOption(formatFlag())
  .addHelpText('after', example('stacks --region us-east-1'))
  .action(async (flags: AwsFlags) => {
    const { listStacks } = await import('../../workflows/status.js');
    const result = await inBareSession(flags, listStacks);
    printResult(flags, result, renderStacks(result, out.colors));
  });

export const snapshot = talksToAws(readsManifests(new Command('snapshot')))
  .description('save what plan and reach would read, for their --snapshot')
  .requiredOption('--out <file>', 'where to save it')
  .addOption(formatFlag())
  .addHelpText('after', example('snapshot stack/ --out snapshot.json'))
  .action(async (paths: string[], flags: AwsFlags & { out: string }) => {
    const { takeSnapshot, writeSnapshotFile } = await import('../../workflows/snapshot.js');
    const taken = await inSession(paths, flags, async (session) => {
      await checkOut(flags, session);
      return takeSnapshot(session);
    });
    await writeSnapshotFile(flags.out, taken);
    const { stack, account, region, time } = taken;
    const ids = Object.keys(taken.resources);
    const result = { formatVersion: 1, stack, account, region, time, file: flags.out, resources: ids.length };
    printResult(flags, result, `${heading(taken)}: saved ${countOf(ids, 'resource')} to ${inert(flags.out)}.\n`);
  });

/** The commands that report or record what AWS has. */
import { Command } from 'commander';
import { countOf } from '../../model/collections.js';
import { renderStatus } from '../../report/status-text.js';
import { heading, inert } from '../../report/terminal.js';
import { type AwsFlags, checkOut, example, formatFlag, inSession, readsManifests, talksToAws } from '../flags.js';
import { out, printResult } from '../streams.js';

export const status = talksToAws(readsManifests(new Command('status')))
  .description('show ids, DNS names, addresses and target health')
  .addOption(formatFlag())
  .addHelpText('after', example('status stack/ --format json'))
  .action(async (paths: string[], flags: AwsFlags) => {
    const { readStatus } = await import('../../workflows/status.js');
    const result = await inSession(paths, flags, readStatus);
    printResult(flags, result, renderStatus(result, out.colors));
  });

export const snapshot = talksToAws(readsManifests(new Command('snapshot')))
  .description('save what a plan would read, for plan --snapshot')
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

import { Command } from 'commander';
import { loadManifests } from '../../manifest/load.js';
import { renderMermaid } from '../../report/mermaid.js';
import { example, formatFlag, type ManifestFlags, readsManifests } from '../flags.js';
import { printResult } from '../streams.js';

export const graph = readsManifests(new Command('graph'))
  .description('draw the paths from clients to targets in Mermaid, with no access to AWS')
  .addOption(formatFlag())
  .addHelpText('after', example('graph stack/ > paths.mmd'))
  .action(async (paths: string[], flags: ManifestFlags) => {
    const { tracePaths } = await import('../../workflows/graph.js');
    const traced = tracePaths((await loadManifests(paths, flags)).desired);
    printResult(flags, traced, renderMermaid(traced));
  });

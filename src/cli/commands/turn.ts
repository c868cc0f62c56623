import { Command } from 'commander';
import { HAZARDS } from '../../model/plan.js';
import { example, readsManifests, talksToAws } from '../flags.js';
import { applyManifests, type WriteFlags, writesToAws } from '../writing.js';

const turnCommand = (turn: 'down' | 'up', description: string): Command =>
  writesToAws(talksToAws(readsManifests(new Command(`turn${turn}`))))
    .description(description)
    .addHelpText('after', example(`turn${turn} stack/ --yes`))
    .action((paths: string[], flags: WriteFlags) =>
      applyManifests(paths, flags, { question: `Turn these groups ${turn}?`, implied: HAZARDS }, { turn }),
    );

export const turndown = turnCommand('down', "shrink the stack's Auto Scaling groups now");

export const turnup = turnCommand('up', 'restore the groups that were turned down');

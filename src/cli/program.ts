import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { apply, destroy, turndown, turnup } from './commands/apply.js';
import { convert } from './commands/convert.js';
import { importCommand } from './commands/import.js';
import { snapshot, stacks, status } from './commands/inspect.js';
import { graph, iamPolicy, render, validate } from './commands/offline.js';
import { plan } from './commands/plan.js';
import { reach } from './commands/reach.js';
import { unlock } from './commands/unlock.js';
import { watch } from './commands/watch.js';
import { example } from './flags.js';
import { out } from './streams.js';

const OUTPUT = { writeOut: out.write };

export const program = new Command('trueup')
  .description(manifest.description)
  .configureOutput(OUTPUT)
  .version(manifest.version)
  .addHelpText('after', example('apply stack/ --sandbox sandbox.json'));

for (const command of [
  validate,
  render,
  plan,
  apply,
  destroy,
  status,
  stacks,
  reach,
  snapshot,
  graph,
  importCommand,
  convert,
  iamPolicy,
  watch,
  turndown,
  turnup,
  unlock,
]) {
  command.configureOutput(OUTPUT);
  program.addCommand(command.showHelpAfterError(`Run "trueup ${command.name()} --help" for its flags.`));
}

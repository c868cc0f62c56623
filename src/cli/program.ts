import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { apply } from './commands/apply.js';
import { convert } from './commands/convert.js';
import { destroy } from './commands/destroy.js';
import { graph } from './commands/graph.js';
import { iamPolicy } from './commands/iam-policy.js';
import { importCommand } from './commands/import.js';
import { plan } from './commands/plan.js';
import { snapshot } from './commands/snapshot.js';
import { status } from './commands/status.js';
import { turndown, turnup } from './commands/turn.js';
import { unlock } from './commands/unlock.js';
import { validate } from './commands/validate.js';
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
  plan,
  apply,
  destroy,
  status,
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

import { Command, InvalidArgumentError } from 'commander';
import type { Id } from '../../model/id.js';
import type { Tags } from '../../model/tags.js';
import { renderImport } from '../../report/import-text.js';
import { renderWarnings } from '../../report/problem-text.js';
import {
  type AwsFlags,
  example,
  formatFlag,
  inBareSession,
  nonEmpty,
  regionFlag,
  talksToAws,
  vpcId,
} from '../flags.js';
import { err, printResult } from '../streams.js';

function tag(pair: string, earlier: Tags = {}): Tags {
  const [, key, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
  if (!key || value === undefined) throw new InvalidArgumentError('Give KEY=VALUE, or KEY=* for any value.');
  if (Object.hasOwn(earlier, key)) throw new InvalidArgumentError('Every tag must match, so give each key once.');
  return { ...earlier, [key]: value };
}

export const importCommand = talksToAws(
  new Command('import')
    .description('write manifests that adopt what a VPC holds')
    .requiredOption('--vpc <id>', 'the VPC to read', vpcId)
    .requiredOption('--stack <name>', 'the name of the new stack')
    .requiredOption('--out <dir>', 'the folder to write into; no file is overwritten', nonEmpty)
    .option('--tag <key=value>', 'only what carries this tag (repeatable)', tag)
    .addOption(regionFlag("the VPC's region; by default the SDK's")),
)
  .addOption(formatFlag())
  .addHelpText('after', example('import --vpc vpc-0123456789abcdef0 --stack shop --out stack/'))
  .action(async (flags: AwsFlags & { vpc: Id; stack: string; out: string; tag?: Tags }) => {
    const { importVpc } = await import('../../workflows/import.js');
    const result = await inBareSession(flags, ({ aws }) => importVpc(aws, { ...flags, tags: flags.tag }));
    printResult(flags, result, renderImport(result));
    err.write(renderWarnings(result.warnings));
  });

import { execFileSync } from 'node:child_process';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { SEALED_ENV } from './support/command.js';

const test = suite('the demo');

test('builds the service, mends drift, moves the port and is stopped before an outage', () => {
  const shown = execFileSync(process.execPath, ['--import', 'tsx', 'scripts/demo.ts'], {
    env: SEALED_ENV,
    encoding: 'utf8',
  });
  assert.match(
    shown,
    /\.elb\.[\s\S]*No changes[\s\S]*- ingress +tcp 3306[\s\S]*wait for healthy targets[\s\S]*No changes/,
  );
  assert.match(shown, /- AutoScalingGroup\/app, Instance\/db → internet +all[\s\S]*Nothing was changed/);
});

test.run();

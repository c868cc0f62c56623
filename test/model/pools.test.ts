/** What `validate` refuses in a pool's manifest. */
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { bare, POOL } from '../diff/kinds/pools/fixtures.js';

const test = suite("a pool's manifest");

const load = (spec) =>
  bare.with('Alarm/busy', { namespace: 'Shop', metric: 'Queue', above: 1 }).with(POOL, spec).load();
const nightly = { down: '0 20 * * 1-5', up: '0 7 * * 1-5' };
const at = (cron, more = {}) => ({ schedules: [{ name: 'peak', cron, max: 20, ...more }] });
const needs = { vcpus: { min: 2 }, memory: { min: 1 } };

const REFUSED = [
  [{ size: 2, ...at('0 9 * * *') }, 'A fixed size leaves nothing to scale'],
  [at(undefined), 'It never runs'],
  [at('0 9 * * *', { max: undefined }), 'It changes nothing'],
  [at('0 9 * * *', { min: 13, max: undefined }), 'its sizes break the limits'],
  [at('0 9 * * *', { name: 'trueup-down' }), 'does not start with "trueup-"'],
  [at(undefined, { start: '2031-02-30T10:00Z' }), 'There is no such time'],
  [at(undefined, { start: '2031-02-03T10:00' }), 'a time with its offset'],
  [at(undefined, { start: '2031-02-03T10:00Z', end: '2031-02-03T10:30+01:00' }), 'It ends before it starts'],
  [{ ...at(nightly.up), turndown: nightly }, 'at the same moment'],
  [{ ...at('0 9 * * *'), turndown: nightly }, /could wake the group.*Sat/],
  [{ ...at('0 9 * * 1-5', { timeZone: 'Asia/Tokyo' }), turndown: nightly }, 'could wake the group'],
  [{ ...at('0 9 * * 1-5'), turndown: { down: nightly.down } }, 'could wake the group'],
  [{ warmPool: { state: 'running', min: 1 }, turndown: nightly }, 'would run while the group is down'],
  [{ warmPool: {}, mix: { spotPercent: 1 } }, 'no warm pool beside spot'],
  [{ warmPool: {}, mix: { types: { type: 't3.micro', weight: 1 } } }, 'no warm pool beside spot members or weights'],
  [{ mix: { types: [{ type: 't3.micro', weight: 1 }, 't3.large'] } }, 'Give t3.large one too'],
  [{ mix: { types: 't3.micro', requirements: needs } }, 'types or requirements'],
  [{ mix: { requirements: { ...needs, only: 'm*', except: 't*' } } }, 'only or except'],
  [{ mix: { requirements: { ...needs, vcpus: { min: 4, max: 2 } } } }, 'No type fits this range'],
  [{ scaling: { cpu: 50, metric: { metric: 'cpu', target: 40 } } }, 'Two policies track cpu'],
  [{ scaling: { metric: { metric: 'Queue', target: 1 } } }, 'has to track exactly one thing'],
  [{ scaling: { metric: { math: [{ id: 'a' }], target: 1 } } }, 'The term a has to be one thing'],
  [{ scaling: { metric: { name: 'trueup-cpu', metric: 'cpu', target: 1 } } }, 'trueup-cpu is taken'],
  [{ scaling: { predictive: { metric: 'requests', target: 1 } } }, 'Requests are counted in a target group'],
  [{ scaling: { predictive: { target: 1, maxBuffer: 0 } } }, 'turndown: false'],
  [{ scaling: { steps: { alarm: 'bsuy', add: 1 } } }, 'Did you mean "busy"?'],
  [{ scaling: { steps: { alarm: 'busy', add: 1, resizeTo: 3 } } }, 'in exactly one way'],
  [{ scaling: { steps: { alarm: 'busy', add: [5, 0].map((past) => ({ past, amount: 1 })) } } }, 'Give them in order'],
  [{ hooks: [{ name: 'a', on: 'launch', notify: 'arn:aws:sns:us-east-1:123456789012:t' }] }, 'only together'],
  [{ maintenance: { minHealthyPercent: 0, maxHealthyPercent: 101 } }, 'at most 100 between'],
  [{ maxLifetime: '1h' }, /86,?400/],
  [{ terminationPolicies: 'Oldest' }, 'OldestInstance'],
  [{ terminationPolicies: ['Default', 'arn:aws:lambda:us-east-1:123456789012:function:f'] }, 'only in the first place'],
  [{ rollout: { checkpoints: [50, 20] } }, 'Give them in order'],
  [{ rollout: { checkpointDelay: 60 } }, 'no checkpoint'],
  [{ rollout: { canary: {} }, suspend: 'Launch' }, 'A canary cannot grow'],
];

for (const [spec, words] of REFUSED) {
  test(`${JSON.stringify(spec)} is refused`, () => {
    let message = 'it was accepted';
    try {
      load(spec);
    } catch (error) {
      message = error.message;
    }
    assert.match(message, words, message);
  });
}

test('a schedule that runs only by day, or cannot wake the pool, goes with a turndown', () => {
  for (const spec of [at('0 9 * * 1-5'), at('0 9 * * *', { min: 4, max: undefined })])
    assert.not.throws(() => load({ ...spec, turndown: nightly }));
});

test.run();

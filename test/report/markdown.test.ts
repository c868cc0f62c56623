import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { renderPlanMarkdown } from '../../src/report/plan-markdown.js';
import { Account, serving } from '../support/account.js';
import { firstService, network } from '../support/stack.js';

const test = suite('plans in Markdown');

const outsideCode = (text) =>
  text.replace(/^```\w+\n[\s\S]*?\n```$/gm, '').replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, '');

test('the summary and the hazards come first, and the details are folded', async () => {
  const stack = firstService.with('SecurityGroup/ssh', { ingress: [{ ports: 22, from: '0.0.0.0/0' }] });
  const plan = await (await serving()).plan(stack);
  assert.fixture(
    renderPlanMarkdown(plan),
    [
      `<!-- trueup plan shop 123456789012 us-east-1 ${plan.digest} -->`,
      '### Plan for `shop`\n',
      '**1 to create, in 2 steps. Hazards: exposure.**\n',
      `Account \`123456789012\`, \`us-east-1\`, digest \`${plan.digest}\`\n`,
      '#### Hazards\n',
      '- **exposure** `SecurityGroup/ssh`: `opens SecurityGroup/ssh to the internet (tcp 22)`\n',
      '#### Access\n',
      '```diff\n+ internet → SecurityGroup/ssh  tcp 22\n```\n',
      '<details><summary>1 change</summary>\n',
      '```diff',
      '+ SecurityGroup/ssh  create',
      '    vpc      Vpc/main',
      '    ingress  tcp 22 from 0.0.0.0/0',
      '    egress   all traffic to 0.0.0.0/0',
      '    tags     team=payments',
      '```\n',
      '</details>\n',
    ].join('\n'),
  );
  assert.match(
    renderPlanMarkdown(plan, { steps: true }),
    /<summary>2 steps<\/summary>[^<]+ec2:AuthorizeSecurityGroupIngress/,
  );
});

test("users' text stays text", async () => {
  const text = 'x\n```\n</details><img src=x> @team `` [a](b) `';
  const plan = await new Account().plan(network.with('Vpc/main', { tags: { note: text } }));
  const [first, ...others] = plan.changes;
  const changes = [{ ...first, address: text, hazards: ['downtime'], reasons: { downtime: text } }, ...others];
  const markdown = renderPlanMarkdown({ ...plan, changes, warnings: [text] }, { steps: true });
  assert.is(markdown.match(/@team/g).length, 5);
  assert.not.match(outsideCode(markdown), /@team|<img|\[a\]/);
});

test('a large plan is cut to fit a comment, says so, and keeps its hazards', async () => {
  const plan = await new Account().plan(network);
  const wide = { ...plan.changes[0], fields: [{ name: 'tags', after: '字'.repeat(5000) }] };
  const changes = [
    ...Array(2000).fill(wide),
    { ...wide, hazards: ['data-loss'], reasons: { 'data-loss': 'deletes it' } },
  ];
  const markdown = renderPlanMarkdown({ ...plan, changes }, { steps: true });
  assert.ok(Buffer.byteLength(markdown) < 65_000);
  assert.match(markdown, /Cut to fit a comment.* \d+ lines of changes, \d+ lines of steps/);
  assert.match(markdown, '**data-loss**');
  assert.ok(markdown.endsWith('```\n\n</details>\n'));
});

test.run();

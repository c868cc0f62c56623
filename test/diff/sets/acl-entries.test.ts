import fc from 'fast-check';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { diffAclEntries } from '../../../src/diff/sets/acl-entries.js';
import { containsAddress } from '../../../src/sandbox/cidr.js';

const test = suite('the entries of a network ACL');

const tcp = (fromPort, toPort = fromPort) => ({ protocol: 'tcp', fromPort, toPort });
const ALL = { protocol: '-1', fromPort: -1, toPort: -1 };
const allow = (cidr, traffic = tcp(443)) => ({ isAllowed: true, cidr, ...traffic });
const deny = (cidr, traffic = tcp(443)) => ({ isAllowed: false, cidr, ...traffic });
const numbered = (rules, step = 100) => rules.map((rule, index) => ({ ...rule, number: (index + 1) * step }));

const callsOf = (existing, wanted) =>
  diffAclEntries(existing, wanted).edits.map(
    ({ old, next, isUnsafe }) => `${old && next ? '~' : next ? '+' : '-'}${(next ?? old).number}${isUnsafe ? '!' : ''}`,
  );

const CIDRS = ['0.0.0.0/0', '10.0.0.0/8', '10.1.0.0/16', '10.1.1.0/24', '10.2.0.0/16', '::/0', '2001:db8::/32'];
const ICMP = [-1, 3].map((fromPort) => ({ protocol: 'icmp', fromPort, toPort: -1 }));
const TRAFFIC = [ALL, tcp(443), tcp(80), tcp(80, 443), tcp(400, 500), { ...tcp(443), protocol: 'udp' }, ...ICMP];

const PACKETS = ['9.9.9.9', '10.9.0.1', '10.1.0.1', '10.1.1.1', '10.2.0.1', '2600::1', '2001:db8::1'].flatMap(
  (address) =>
    Object.entries({ tcp: [22, 80, 90, 410, 443, 450], udp: [53, 443], icmp: [3, 8] }).flatMap(([protocol, numbers]) =>
      numbers.map((number) => ({ address, protocol, number })),
    ),
);

function matches({ cidr, protocol, fromPort, toPort }, packet) {
  if (!containsAddress(cidr, packet.address) || !['-1', packet.protocol].includes(protocol)) return false;
  return fromPort < 0 || (fromPort <= packet.number && packet.number <= Math.max(fromPort, toPort));
}

const verdicts = (rules) => PACKETS.map((packet) => rules.find((rule) => matches(rule, packet))?.isAllowed ?? false);

const rule = fc
  .tuple(fc.boolean(), fc.constantFrom(...CIDRS), fc.constantFrom(...TRAFFIC))
  .map(([isAllowed, cidr, traffic]) => ({ isAllowed, cidr, ...traffic }));

/** The wanted list is an edit of the existing one, as a person would make it. */
const change = (minLength, maxLength) =>
  fc.array(rule, { minLength, maxLength, size: 'max' }).chain((old) =>
    fc.record({
      existing: fc.constantFrom(1, 2, 100).map((step) => numbered(old, step)),
      wanted: fc
        .tuple(
          fc.oneof(fc.subarray(old), fc.shuffledSubarray(old)),
          fc.array(fc.tuple(fc.nat(20), rule), { maxLength: 6 }),
        )
        .map(([kept, added]) => added.reduce((all, [at, one]) => all.toSpliced(at % (all.length + 1), 0, one), kept)),
    }),
  );

const ipv4In = (rules) => rules.filter(({ cidr }) => cidr.includes('.')).length;

/** Gives whether every edit was claimed to be safe. */
function play({ existing, wanted }) {
  const { edits, entries } = diffAclEntries(existing, wanted);
  const [before, after] = [verdicts(existing), verdicts(wanted)];
  const isSafe = edits.every(({ isUnsafe }) => !isUnsafe);
  let present = existing;
  for (const { old, next } of edits) {
    present = present.filter((entry) => entry !== old);
    if (next)
      assert.ok(next.number >= 1 && next.number <= 32766 && present.every(({ number }) => number !== next.number));
    present = [...present, ...(next ? [next] : [])].sort((left, right) => left.number - right.number);
    assert.ok(ipv4In(present) <= Math.max(20, ipv4In(existing), ipv4In(wanted)), 'over the quota');
    const wrong = verdicts(present).findIndex((verdict, at) => verdict !== before[at] && verdict !== after[at]);
    if (isSafe) assert.is(PACKETS[wrong], undefined);
  }
  assert.equal(present, entries);
  assert.equal(
    present.map(({ number, ...rest }) => rest),
    wanted,
  );
  assert.equal(diffAclEntries(present, wanted).edits, []);
  return isSafe;
}

test('with room, every packet has its old or its new verdict after every call', () => {
  fc.assert(fc.property(change(0, 7), play), { seed: 1, numRuns: 300 });
});

test('a full ACL stays within its quota, and is safe unless it says otherwise', () => {
  fc.assert(
    fc.property(change(24, 30), (one) => void play(one)),
    { seed: 1, numRuns: 40 },
  );
});

test('new entries are numbered by hundreds, and a later one takes the middle of a gap', () => {
  const [first, second] = [allow('10.0.0.0/8'), allow('::/0')];
  assert.equal(callsOf([], [first, second]), ['+100', '+200']);
  assert.equal(callsOf(numbered([first, second]), [first, deny('2001:db8::/32'), second]), ['+150']);
});

test('a wider range is one replacement, and a move creates before it deletes', () => {
  const [web, banned] = [allow('10.1.0.0/16'), deny('10.1.1.0/24')];
  assert.equal(callsOf(numbered([web]), [allow('10.0.0.0/8')]), ['~100']);
  assert.equal(callsOf(numbered([banned, web]), [web, banned]), ['+50', '-200']);
});

test('neighbours make way where no number is free', () => {
  const [first, second] = [allow('10.1.0.0/16'), allow('10.2.0.0/16')];
  assert.equal(callsOf(numbered([first, second], 1), [first, deny('10.0.0.0/8', ALL), second]), ['+100', '+200', '-2']);
});

test('a full ACL swaps unrelated entries in place, and says when no order is safe', () => {
  const full = Array.from({ length: 18 }, (_, index) => allow(`192.0.${index}.0/24`));
  const [wide, narrow] = [allow('10.0.0.0/8'), deny('10.1.0.0/16', ALL)];
  assert.equal(callsOf(numbered([...full, wide, narrow]), [...full, wide, allow('172.16.0.0/12')]), ['~2000']);
  assert.match(callsOf(numbered([...full, wide, narrow]), [...full, narrow, wide]).join(), '!');
});

test.run();

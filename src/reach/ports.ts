/** Sets of protocols and ports. Each protocol has a run of 65,536 numbers; for ICMP those are the type and the code. */
import { differs } from '../model/json.js';
import { canonicalProtocol, hasPorts, isIcmp, type Traffic } from '../model/kinds/security/rules.js';
import { covers, intersect, type Span, type Spans, subtract, unite } from './spans.js';

export type Ports = Spans<number>;

const PORTS = 65_536;
const PROTOCOLS = 256;
const CODES = 256;

const NUMBERS: Record<string, number> = { icmp: 1, tcp: 6, udp: 17, icmpv6: 58 };

export const EVERYTHING: Ports = [[0, PROTOCOLS * PORTS]];
export const NOTHING: Ports = [];

export function portsOf({ protocol, fromPort, toPort }: Traffic): Ports {
  if (protocol === '-1') return EVERYTHING;
  const base = (NUMBERS[protocol] ?? Number(protocol)) * PORTS;
  if (fromPort < 0 || !(hasPorts(protocol) || isIcmp(protocol))) return [[base, base + PORTS]];
  if (hasPorts(protocol)) return [[base + fromPort, base + toPort + 1]];
  const type = base + fromPort * CODES;
  return [toPort < 0 ? [type, type + CODES] : [type + toPort, type + toPort + 1]];
}

export const wholeProtocols = (...protocols: string[]): Ports =>
  unite(...protocols.map((protocol) => portsOf({ protocol, fromPort: -1, toPort: -1 })));

/** What a NAT gateway carries. */
export const THROUGH_NAT = wholeProtocols('tcp', 'udp', 'icmp');

export const onePort = (protocols: readonly string[], port: number): Ports =>
  unite(...protocols.map((protocol) => portsOf({ protocol, fromPort: port, toPort: port })));

const ECHO_REPLIES: Record<string, number> = { icmp: 0, icmpv6: 129 };

/** TCP and UDP are answered on the client's ephemeral ports, ICMP by an echo reply, and any other protocol in kind. */
const REPLIES = Object.keys(NUMBERS).map((protocol) => {
  const echo = ECHO_REPLIES[protocol];
  const ports = echo === undefined ? { fromPort: 1024, toPort: PORTS - 1 } : { fromPort: echo, toPort: 0 };
  return { whole: wholeProtocols(protocol), reply: portsOf({ protocol, ...ports }) };
});

const ANSWERED_IN_KIND = subtract(EVERYTHING, wholeProtocols(...Object.keys(NUMBERS)));

/** The protocols whose replies a stateless filter lets through: all of them, and at least some. */
export function repliedTo(allowed: Ports): { surely: Ports; perhaps: Ports } {
  const protocolsWhere = (passes: (reply: Ports) => boolean) =>
    unite(
      intersect(allowed, ANSWERED_IN_KIND),
      ...REPLIES.filter(({ reply }) => passes(reply)).map(({ whole }) => whole),
    );
  return {
    surely: protocolsWhere((reply) => subtract(reply, allowed).length === 0),
    perhaps: protocolsWhere((reply) => intersect(allowed, reply).length > 0),
  };
}

/** As a plan and its JSON give it. `ports` is `all`, or a list such as `80,8000-8100`; for ICMP it lists types. */
export interface PortList {
  protocol: string;
  ports: string;
}

/** Where a set has nearly everything, naming each protocol would take 250 lines. */
const MOST_LISTED_PROTOCOLS = 8;

function listIn(number: number, ports: Ports): PortList[] {
  const base = number * PORTS;
  const whole: Span<number> = [base, base + PORTS];
  const protocol = canonicalProtocol(String(number));
  const unit = isIcmp(protocol) ? CODES : 1;
  const runs = intersect(ports, [whole]).map(([start, end]) =>
    [start, end - 1].map((one) => Math.floor((one - base) / unit)),
  );
  if (runs.length === 0) return [];
  const listed = runs.map(([first, last]) => (first === last ? first : `${first}-${last}`));
  return [{ protocol, ports: covers(ports, whole) ? 'all' : [...new Set(listed)].join(',') }];
}

export function listPorts(ports: Ports): PortList[] {
  const isAll = EVERYTHING.every((span) => covers(ports, span));
  // People say that all goes out through a NAT gateway.
  if (isAll || !differs(ports, THROUGH_NAT)) return [{ protocol: 'all', ports: 'all' }];
  const lists = Array.from({ length: PROTOCOLS }, (_, number) => listIn(number, ports)).flat();
  if (lists.length <= MOST_LISTED_PROTOCOLS) return lists;
  return [...lists.filter(({ protocol }) => protocol in NUMBERS), { protocol: 'other', ports: 'all' }];
}

export function describePorts(ports: Ports): string {
  const describe = ({ protocol, ports }: PortList) =>
    ({ all: 'all', other: 'other protocols' })[protocol] ??
    `${protocol in NUMBERS ? protocol : `protocol ${protocol}`} ${ports}`;
  return listPorts(ports).map(describe).join(', ') || 'nothing';
}

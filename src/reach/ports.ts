/** Sets of protocols and ports. Each protocol has a run of 65,536 numbers; for ICMP those are the type and the code. */
import { canonicalProtocol, hasPorts, isIcmp, type Traffic } from '../model/kinds/security/rules.js';
import { covers, intersect, type Span, type Spans, unite } from './spans.js';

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

export const onePort = (protocols: readonly string[], port: number): Ports =>
  unite(...protocols.map((protocol) => portsOf({ protocol, fromPort: port, toPort: port })));

/** What answers each protocol: the client's ephemeral ports for TCP and UDP, an echo reply for ICMP, and else the same. */
const REPLIES = Array.from({ length: PROTOCOLS }, (_, number) => {
  const protocol = canonicalProtocol(String(number));
  const whole: Span<number> = [number * PORTS, (number + 1) * PORTS];
  const echo = { protocol, fromPort: protocol === 'icmp' ? 0 : 129, toPort: 0 };
  const [reply = whole] = portsOf(isIcmp(protocol) ? echo : { protocol, fromPort: 1024, toPort: PORTS - 1 });
  return { whole, reply };
});

/** The protocols whose replies a stateless filter lets through: all of them, and at least some. */
export function repliedTo(allowed: Ports): { surely: Ports; perhaps: Ports } {
  const protocolsWhere = (passes: (reply: Span<number>) => boolean) =>
    unite(REPLIES.filter(({ reply }) => passes(reply)).map(({ whole }) => whole));
  return {
    surely: protocolsWhere((reply) => covers(allowed, reply)),
    perhaps: protocolsWhere((reply) => intersect(allowed, [reply]).length > 0),
  };
}

/** As a plan and its JSON give it. `ports` is `all`, or a list such as `80,8000-8100`; for ICMP it lists types. */
export interface PortList {
  protocol: string;
  ports: string;
}

/** Where a set has nearly everything, naming each protocol would take 250 lines. */
const MOST_LISTED_PROTOCOLS = 8;

function listIn({ whole }: { whole: Span<number> }, ports: Ports): PortList[] {
  const [base] = whole;
  const protocol = canonicalProtocol(String(base / PORTS));
  const unit = isIcmp(protocol) ? CODES : 1;
  const runs = intersect(ports, [whole]).map(([start, end]) =>
    [start, end - 1].map((one) => Math.floor((one - base) / unit)),
  );
  if (runs.length === 0) return [];
  const listed = runs.map(([first, last]) => (first === last ? first : `${first}-${last}`));
  return [{ protocol, ports: covers(ports, whole) ? 'all' : [...new Set(listed)].join(',') }];
}

export function listPorts(ports: Ports): PortList[] {
  if (EVERYTHING.every((span) => covers(ports, span))) return [{ protocol: 'all', ports: 'all' }];
  const lists = REPLIES.flatMap((protocol) => listIn(protocol, ports));
  if (lists.length <= MOST_LISTED_PROTOCOLS) return lists;
  return [...lists.filter(({ protocol }) => protocol in NUMBERS), { protocol: 'other', ports: 'all' }];
}

export function describePorts(ports: Ports): string {
  const describe = ({ protocol, ports }: PortList) =>
    ({ all: 'all', other: 'other protocols' })[protocol] ??
    `${protocol in NUMBERS ? protocol : `protocol ${protocol}`} ${ports}`;
  return listPorts(ports).map(describe).join(', ') || 'nothing';
}

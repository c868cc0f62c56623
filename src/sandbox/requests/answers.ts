/**
 * The simulated requests of application load balancers, and how they are answered. None is ever made or stored: they
 * are worked out on demand from what the nodes knew at the time, and from the hooks.
 */
import { lookup, sum, unique } from '../data.js';
import { matches } from '../health.js';
import type { ServicePeriod } from '../node-state.js';
import { softwareOf } from '../nodes.js';
import type { AnswerMatch, RequestFault, SandboxState } from '../state.js';
import { MINUTE } from '../timings.js';
import { groupsIn, sharesAt } from './shares.js';

const DEFAULT_REQUESTS_PER_SECOND = 100;

/** Some requests that met the same end. Their number need not be whole. */
export interface Answers {
  /** The target group's ARN. */
  group: string;
  count: number;
  /** `unanswered` requests were sent to a target, and `unrouted` ones found none. */
  outcome: 'success' | 'error' | 'unanswered' | 'unrouted';
  /** How long the target took, if it answered. */
  seconds?: number;
}

/** The same for one request, where `count` is the chance. */
type Chance = Omit<Answers, 'group'>;

const SOUND_TARGET: Chance[] = [
  { outcome: 'success', seconds: 0.02, count: 0.8 },
  { outcome: 'success', seconds: 0.05, count: 0.18 },
  { outcome: 'success', seconds: 0.1, count: 0.02 },
];

function withFault(chances: Chance[], { share, seconds, unanswered }: RequestFault): Chance[] {
  const struck = (chance: Chance): Chance => {
    if (unanswered || chance.outcome === 'unanswered') return { outcome: 'unanswered', count: chance.count };
    return seconds === undefined ? { ...chance, outcome: 'error' } : { ...chance, seconds };
  };
  return chances.flatMap((chance) => [
    { ...chance, count: chance.count * (1 - share) },
    { ...struck(chance), count: chance.count * share },
  ]);
}

const isActive = ({ from, until = Infinity, everyOtherMinute }: RequestFault, time: number): boolean =>
  from <= time && time < until && !(everyOtherMinute && Math.floor(time / MINUTE) % 2 === 1);

function isPicked(state: SandboxState, match: AnswerMatch, targetGroup: string, service: ServicePeriod): boolean {
  const software = softwareOf(state, targetGroup, service);
  return matches(match, { id: service.id, targetGroup, ports: [service.port], software });
}

const servingAt = ({ services }: SandboxState, group: string, time: number): ServicePeriod[] =>
  (lookup(services, group) ?? []).filter(({ from, until }) => from <= time && time < (until?.requests ?? Infinity));

/** A group's requests spread evenly over its targets in service. */
function chancesIn(state: SandboxState, group: string, time: number): Chance[] {
  const serving = servingAt(state, group, time);
  if (serving.length === 0) return [{ outcome: 'unrouted', count: 1 }];
  const faults = state.hooks.requestFaults.filter((fault) => isActive(fault, time));
  return serving
    .flatMap((service) =>
      faults.filter(({ match }) => isPicked(state, match, group, service)).reduce(withFault, SOUND_TARGET),
    )
    .map((chance) => ({ ...chance, count: chance.count / serving.length }));
}

/** The moments at which a load balancer's requests began, and at which their course may have changed. */
function historyOf(state: SandboxState, balancer: string) {
  const routings = lookup(state.routings, balancer) ?? [];
  const services = unique(routings.flatMap(groupsIn)).flatMap((group) => lookup(state.services, group) ?? []);
  const moments = [
    ...routings.map(({ until }) => until),
    ...services.flatMap(({ from, until }) => [from, until?.requests]),
    ...[...state.hooks.requestFaults, ...state.hooks.requestRates].map(({ from }) => from),
    ...state.hooks.requestFaults.map(({ until }) => until),
  ];
  // Clients come once there is something to serve them.
  const start = services.reduce((earliest, { from }) => Math.min(earliest, from), Infinity);
  return { routings, start, changes: unique(moments.filter((moment) => moment !== undefined)) };
}

/** Cuts a span of time wherever something changes. */
function stretchesOf(changes: number[], from: number, until: number): { from: number; until: number }[] {
  if (from >= until) return [];
  const starts = [from, ...changes.filter((at) => from < at && at < until).sort((left, right) => left - right)];
  return starts.map((start, index) => ({ from: start, until: starts[index + 1] ?? until }));
}

const rateAt = ({ hooks }: SandboxState, arn: string, time: number): number =>
  hooks.requestRates.findLast(({ from, balancer = arn }) => from <= time && balancer === arn)?.perSecond ??
  DEFAULT_REQUESTS_PER_SECOND;

/**
 * Gives a function for the requests that a load balancer, by ARN, got in a span within one minute. Each listener and
 * rule that forwards takes an equal part of them.
 */
export function answersOf(state: SandboxState, balancer: string): (from: number, until: number) => Answers[] {
  const { routings, start, changes } = historyOf(state, balancer);
  return (first, last) =>
    stretchesOf(changes, Math.max(first, start), last).flatMap(({ from, until }) => {
      const time = (from + until) / 2;
      const routes = sharesAt(routings, time);
      const perRoute = (rateAt(state, balancer, time) * (until - from)) / 1000 / routes.length;
      return routes
        .flatMap((shares) => Object.entries(shares))
        .flatMap(([group, share]) =>
          chancesIn(state, group, time).map((chance) => ({ ...chance, group, count: chance.count * share * perRoute })),
        );
    });
}

/**
 * The greatest share, from 0 to 1, that the matching targets have ever had of the requests of any one listener or rule.
 * It covers every application load balancer, or the one with this ARN, and whatever has been deleted since.
 */
export function greatestShareOf(state: SandboxState, match: AnswerMatch, balancer?: string): number {
  const partOf = (group: string, time: number) => {
    const serving = servingAt(state, group, time);
    return serving.filter((service) => isPicked(state, match, group, service)).length / (serving.length || 1);
  };
  const arns = balancer ? [balancer] : Object.keys(state.routings).filter((key) => key.includes(':loadbalancer/app/'));
  const found = arns.flatMap((arn) => {
    const { routings, start, changes } = historyOf(state, arn);
    return stretchesOf(changes, start, state.now)
      .flatMap(({ from, until }) => [from, until - 1])
      .flatMap((time) =>
        sharesAt(routings, time).map((shares) =>
          sum(Object.entries(shares).map(([group, share]) => share * partOf(group, time))),
        ),
      );
  });
  return Number(Math.max(0, ...found).toFixed(6));
}

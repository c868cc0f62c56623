/** The checks. They read the sandbox's state and the calls that reached it, and take nothing on trueup's word but its plan. */

import { isDeepStrictEqual } from 'node:util';
import { diff, diffPart } from '../../src/diff/index.js';
import { renderPlanText } from '../../src/report/plan-text.js';
import { healthOf } from '../../src/sandbox/health.js';
import { isValidationRecord } from '../support/certificates.js';
import { lineOf } from '../support/dns.js';
import { REVERSED_KINDS } from '../support/kinds.js';
import { tagOf } from './drift.js';
import { certificate } from './stacks.js';

/** `what` stays the same while a case is shrunk. */
export class Broken extends Error {
  constructor(
    readonly what,
    detail = '',
    plan?,
  ) {
    super([what, detail, plan && renderPlanText(plan, { steps: true })].filter(Boolean).join('\n'));
  }
}

const GAP = /<(?:new|secret):[^<>]+>/;

/** They let a call be resent, and are not in a plan. */
const TOKENS = ['ClientToken', 'IdempotencyToken'];

/** Whether what was sent is what was planned, with anything in the place of an id that did not exist yet. */
function fits(planned, sent) {
  if (typeof planned === 'string' && GAP.test(planned)) {
    const pieces = planned.split(GAP).map((piece) => piece.replace(/[^\w]/g, '\\$&'));
    return new RegExp(`^${pieces.join('.+')}$`, 's').test(String(sent));
  }
  if (sent instanceof Date) return Date.parse(planned) === sent.getTime();
  if (typeof planned !== 'object' || typeof sent !== 'object') return planned === sent;
  return Object.keys({ ...planned, ...sent }).every((key) => TOKENS.includes(key) || fits(planned[key], sent[key]));
}

export function checkOnlyPlannedWrites({ plan, writes }) {
  const steps = plan?.steps ?? [];
  const sent = new Set();
  const isDue = ({ after }) => after.every((id) => (steps[id - 1].call ? sent.has(id) : isDue(steps[id - 1])));
  for (const { call, input } of writes) {
    const matching = steps.filter((step) => step.call === call && fits(step.input, input));
    if (matching.length === 0) throw new Broken(`unplanned write: ${call}`, JSON.stringify(input), plan);
    const due = matching.filter(isDue);
    if (due.length === 0) throw new Broken(`write out of order: ${call}`, JSON.stringify(input), plan);
    for (const { id } of due) sent.add(id);
  }
}

export function checkNoReadTwice({ planningReads }) {
  const twice = planningReads.find((read, index) => planningReads.indexOf(read) < index);
  if (twice) throw new Broken(`read made twice: ${twice.split(' ')[0]}`, twice);
}

const TABLES = [
  ...['vpcs', 'subnets', 'internetGateways', 'routeTables', 'securityGroups', 'securityGroupRules', 'addresses'],
  ...['networkInterfaces', 'natGateways', 'volumes', 'instances', 'launchTemplates', 'autoScalingGroups'],
  ...['loadBalancers', 'targetGroups', 'classicLoadBalancers', 'prefixLists', 'alarms'],
  ...['egressOnlyGateways', 'networkAcls', 'vpcEndpoints', 'flowLogs'],
  ...['certificates', 'roles', 'instanceProfiles'],
];

const isGoing = ({ state, deleting, deletedAt }) =>
  deleting || deletedAt || /^(shutting-down|terminated|delet)/.test(state ?? '');

/** What is born with a machine, or launched by a pool, carries its parent's address. */
function isPart(table, row) {
  const kind = { volumes: 'Volume', networkInterfaces: 'NetworkInterface', instances: 'Instance' }[table];
  return kind && !tagOf(row, 'trueup:address')?.startsWith(`${kind}/`);
}

/** Each address has one resource, and only the addresses of the manifests have any. */
export function checkOneOfEach({ state }, { desired }) {
  const declared = desired.resources.map(({ address }) => address);
  const found = TABLES.flatMap((table) => Object.values(state[table]).filter((row) => !isPart(table, row)))
    .filter((row) => tagOf(row, 'trueup:stack') === desired.stack.name && !isGoing(row))
    .map((row) => tagOf(row, 'trueup:address'))
    .filter(Boolean);
  const kindOf = (address) => address.split('/')[0];
  const doubled = found.find((address, index) => found.indexOf(address) < index);
  if (doubled) throw new Broken(`doubled: ${kindOf(doubled)}`, doubled);
  // A companion's address ends in its parent's.
  const leaked = found.find((address) => !declared.some((one) => address.endsWith(one)));
  if (leaked) throw new Broken(`left over: ${kindOf(leaked)}`, leaked);
  const missing = declared.find(
    (one) => !found.includes(one) && !/^(RouteSet|SecurityGroupRules|ListenerRules|DnsRecord)\//.test(one),
  );
  if (missing) throw new Broken(`missing: ${kindOf(missing)}`, missing);
}

const withoutClaims = (tags) => Object.entries(tags).filter(([key]) => !/^trueup:.*\bshop(?!-2)\b/.test(key));

/** Without what a manifest may ask for in someone else's resource, or what follows from using it. */
function essenceOf(row) {
  const { leases, ruleIds, targetGroups, classicLoadBalancers, reconcileAt, users, routes, listeners, tags, ...rest } =
    row;
  return {
    ...rest,
    routes: routes?.filter(({ destination }) => !destination.startsWith('100.64.')),
    listeners: listeners?.map((listener) => ({
      ...listener,
      rules: listener.rules.filter((rule) => !tagOf(rule, 'trueup:stack')?.endsWith('shop')),
      // Only the simulated stack asks for this one.
      extraCertificates: listener.extraCertificates.filter((arn) => arn !== certificate('1')),
      tags: withoutClaims(listener.tags),
    })),
    tags: withoutClaims(tags),
  };
}

export function checkStrangers(found, { state }) {
  for (const table of TABLES)
    for (const [id, row] of Object.entries(found[table])) {
      const [before, now] = [row, state[table][id]].map((one) => one && JSON.stringify(essenceOf(one)));
      if (before !== now) throw new Broken(`stranger changed: ${table}`, `${before}\n${now}`);
    }
  for (const { id, records } of Object.values(found.hostedZones))
    for (const [key, set] of Object.entries(records))
      if (!isDeepStrictEqual(state.hostedZones[id].records[key], set))
        throw new Broken('stranger changed: records', key);
}

/** Only new validation records may be left. */
export function checkInventory(found, sandbox) {
  const inventory = sandbox.inventory();
  for (const { id, records } of Object.values(inventory.hostedZones))
    for (const [key, set] of Object.entries(records))
      if (isValidationRecord(lineOf(set)) && !found.hostedZones[id].records[key]) delete records[key];
  for (const [table, rows] of Object.entries(inventory))
    for (const id of Object.keys({ ...rows, ...found[table] }))
      if (!isDeepStrictEqual(rows[id], found[table][id]))
        throw new Broken(
          `not as found after destroy: ${table}`,
          `${JSON.stringify(found[table][id])}\n${JSON.stringify(rows[id])}`,
        );
}

/** No machine ails here, so a target fails its checks only if a port is shut. */
export function checkTargetsHealthy({ state }, plan) {
  const registries = [...Object.values(state.targetGroups), ...Object.values(state.classicLoadBalancers)];
  for (const { name, targets, instances } of registries)
    for (const target of Object.values(targets ?? instances))
      if (healthOf(target, state.now).state === 'unhealthy' && state.instances[target.id]?.state === 'running')
        throw new Broken('a target stays unhealthy', `${target.id} in ${name}`, plan);
}

/** Gives whether there was an entrance to judge. */
export function checkTraffic(watch, plans) {
  const { judged, lost } = watch.verdict(plans);
  const [{ entrance, cause } = {}] = lost;
  if (!entrance) return judged.length > 0;
  const shown = plans.slice(0, -1).map((plan) => renderPlanText(plan, { steps: true }));
  const what = `requests lost ${cause.replace(/i-\w+|shop-[\w-]+|\d+/g, 'X')}`;
  throw new Broken(what, [cause, JSON.stringify(entrance), ...shown].join('\n'), plans.at(-1));
}

/** No plan depends on the order in which the passes take the kinds. */
export function checkAnyOrder({ desired }, planned, options) {
  const { plan, ...blocked } = (options.only || options.changed ? diffPart : diff)(
    desired,
    planned.snapshot,
    options,
    REVERSED_KINDS,
  );
  if (isDeepStrictEqual(plan, planned.plan)) return planned;
  const other = plan ? renderPlanText(plan, { steps: true }) : JSON.stringify(blocked);
  throw new Broken('the order of the kinds changes the plan', other, planned.plan);
}

/** What a stack's manifests call for, in the terms that grants are given by. */

import { KIND_NAMES } from '../address.js';
import { isRecord, sortedSet } from '../collections.js';
import type { Desired } from '../desired.js';
import { valueAt } from '../json.js';
import { choicesIn, isLookup } from '../kinds/certificates/choices.js';
import { MODELS, settingsOfKind } from '../kinds/index.js';
import { referencesIn } from '../reference.js';
import { kindsIn } from '../services.js';
import type { Need } from './grant.js';

/** Every value of a field of this name, however deep. Users' own keys are not fields. */
export function valuesOf(value: unknown, field: string): unknown[] {
  if (Array.isArray(value)) return value.flatMap((item) => valuesOf(item, field));
  if (!isRecord(value)) return [];
  return Object.entries(value).flatMap(([key, item]) => {
    if (key === field) return item === undefined ? [] : [item];
    return ['tags', 'attributes', 'headers', 'query', 'dimensions'].includes(key) ? [] : valuesOf(item, field);
  });
}

export const textsOf = (value: unknown, field: string): string[] =>
  sortedSet(valuesOf(value, field).filter((item) => typeof item === 'string'));

export const secretParametersIn = (value: unknown): string[] =>
  textsOf(
    valuesOf(value, 'clientSecret').filter((source) => valueAt(source, 'store') === 'ssm'),
    'name',
  );

export function needsOf({ resources, access }: Desired): Set<Need> {
  const needs = new Set<Need>(['always']);
  for (const { refersTo } of referencesIn(access)) needs.add(`named ${refersTo}`);
  for (const kind of resources.flatMap(kindsIn)) {
    needs.add(kind);
    if (MODELS[kind].optionalService) needs.add('optional service');
  }
  for (const { kind, spec } of resources) {
    const has = (field: string) => valuesOf(spec, field).some(Boolean);
    const usesForeignTemplate = referencesIn(spec).some(
      (one) => String(one.refersTo) === 'LaunchTemplate' && !('name' in one),
    );
    const copiesMachine = usesForeignTemplate || has('copyFrom');
    const [opensTargets = has('allowFrom')] = valuesOf(spec, 'openTargets');
    if (spec.lifecycle.adopt) needs.add(`adopted ${kind}`);
    if (has('allowFrom')) needs.add('SecurityGroup');
    for (const { refersTo } of referencesIn(spec)) needs.add(`named ${refersTo}`);
    if (opensTargets && kind !== 'VpcEndpoint') needs.add('opened targets');
    if (has('elasticIp') && (kind === 'Instance' || kind === 'NetworkInterface')) needs.add('addressed machine');
    if (kind === 'AutoScalingGroup' && has('canary')) needs.add('canary');
    if (kind === 'AutoScalingGroup' && has('alarms')) needs.add('gate alarms');
    if ('ipv6' in spec || 'secondaryCidrs' in spec) needs.add(kind === 'Vpc' ? 'VPC ranges' : 'subnet range');
    if ('ipv6Addresses' in spec) needs.add('IPv6 addresses');
    if ('ipv6Addresses' in spec && spec.lifecycle.adopt && kind !== 'NetworkInterface')
      needs.add('adopted IPv6 addresses');
    if (choicesIn(spec).some(isLookup)) needs.add('certificate lookup');
    if (usesForeignTemplate || has('placement') || has('capacityReservation')) needs.add('placed machine');
    if (kind === 'Instance' && spec.lifecycle.adopt && has('spot')) needs.add('adopted spot');
    if (kind === 'LoadBalancer' && has('settings')) needs.add('listener settings');
    if (valuesOf(spec, 'webAcl').length > 0) needs.add('web ACL');
    if (secretParametersIn(spec).length > 0) needs.add('secret parameter');
    if (textsOf(spec, 'targetType').includes('lambda')) needs.add('function target');
    if (copiesMachine) needs.add('copied machine');
    if (copiesMachine || has('instanceProfile')) needs.add('instance profile');
    if (copiesMachine || has('spot') || has('spotPercent')) needs.add('spot');
  }
  for (const kind of KIND_NAMES.filter((one) => needs.has(one))) {
    for (const [name] of settingsOfKind(kind).filter(([, { aws }]) => aws.isGrantedIfGiven))
      if (resources.some(({ spec }) => valueAt(spec, name) !== undefined)) needs.add(`${kind} with ${name}`);
  }
  if (needs.has('Instance') && needs.has('spot')) needs.add('spot instance');
  return needs;
}

/** The sandbox over HTTP, for the four services that speak the Query protocol. The SDK's schemas give the wire's names. */
import * as autoscaling from '@aws-sdk/client-auto-scaling';
import * as ec2 from '@aws-sdk/client-ec2';
import * as elb from '@aws-sdk/client-elastic-load-balancing';
import * as elbv2 from '@aws-sdk/client-elastic-load-balancing-v2';
import * as sts from '@aws-sdk/client-sts';
import { NormalizedSchema } from '@smithy/core/schema';
import { xmlError } from './wire.js';

const SDKS = { autoscaling, ec2, elb, elbv2, sts };

const SERVICES_BY_VERSION = {
  '2011-01-01': 'autoscaling',
  '2016-11-15': 'ec2',
  '2012-06-01': 'elb',
  '2015-12-01': 'elbv2',
  '2011-06-15': 'sts',
};

/** `Filter.1.Name=x` as `{ Filter: { 1: { Name: 'x' } } }`. */
function treeOf(parameters) {
  const tree = {};
  for (const [key, value] of parameters) {
    const path = key.split('.');
    const last = path.pop();
    path.reduce((parent, name) => (parent[name] ??= {}), tree)[last] = value;
  }
  return tree;
}

function inputOf(schema, given) {
  if (schema.isListSchema())
    return Object.values(given.member ?? given).map((item) => inputOf(schema.getValueSchema(), item));
  if (!schema.isStructSchema()) return schema.isStringSchema() ? given : JSON.parse(given);
  const members = [...schema.structIterator()].flatMap(([name, member]) => {
    const { xmlName = name, ec2QueryName = xmlName[0].toUpperCase() + xmlName.slice(1) } = member.getMergedTraits();
    return ec2QueryName in given ? [[name, inputOf(member, given[ec2QueryName])]] : [];
  });
  return Object.fromEntries(members);
}

const element = (name, content) => `<${name}>${content}</${name}>`;

function xmlOf(schema, value) {
  const child = (member, name, item) => element(member.getMergedTraits().xmlName ?? name, xmlOf(member, item));
  if (schema.isListSchema()) return value.map((item) => child(schema.getValueSchema(), 'member', item)).join('');
  if (schema.isStructSchema())
    return [...schema.structIterator()]
      .map(([name, member]) => (value[name] === undefined ? '' : child(member, name, value[name])))
      .join('');
  return value instanceof Date
    ? value.toISOString()
    : String(value).replace(/[<&>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

/** What the proxy stands before, in place of moto. */
export const sandboxServer = (sandbox) => async (request) => {
  const { Action, Version, ...given } = treeOf(new URLSearchParams(request.body.toString()));
  const service = SERVICES_BY_VERSION[Version];
  if (!service) return xmlError(request.service, 400, 'UnsupportedByTheBenchmark');
  const [input, output] = SDKS[service][`${Action}$`].slice(4).map(NormalizedSchema.of);
  try {
    const xml = xmlOf(output, sandbox.call(service, Action, inputOf(input, given)));
    const body = element(`${Action}Response`, service === 'ec2' ? xml : element(`${Action}Result`, xml));
    return { status: 200, headers: { 'content-type': 'text/xml' }, body };
  } catch (error) {
    if (!error.Code) throw error;
    return xmlError(service, error.$metadata.httpStatusCode, error.Code);
  }
};

import type * as Ssm from '@aws-sdk/client-ssm';
import { type Actions, action } from './action.js';
import type { Cloud } from './cloud.js';
import { lookup, store, unique } from './data.js';
import { refuse, unsupported } from './errors.js';

export function setParameter(cloud: Cloud, name: string, value: string): void {
  const { parameters } = cloud.state;
  store(parameters, name, { value, version: (lookup(parameters, name)?.version ?? 0) + 1, modifiedAt: cloud.now });
}

function render(cloud: Cloud, Name: string): Ssm.Parameter | undefined {
  const found = lookup(cloud.state.parameters, Name);
  return (
    found && {
      Name,
      Type: 'String',
      Value: found.value,
      Version: found.version,
      LastModifiedDate: new Date(found.modifiedAt),
    }
  );
}

export const ssmActions = {
  DescribeParameters: action(['ParameterFilters!', 'NextToken'], (cloud, { ParameterFilters = [] }) => {
    const [{ Key, Option = 'Equals', Values = [] } = { Key: '' }, second] = ParameterFilters;
    if (Key !== 'Name' || Option !== 'Equals' || second) unsupported('any filter of parameters but one on Name');
    const found = unique(Values).flatMap((name) => render(cloud, name) ?? []);
    return { Parameters: found.map(({ Value, ...metadata }) => metadata) };
  }),

  GetParameter: action(['Name!', 'WithDecryption'], (cloud, { Name }) => ({
    Parameter: render(cloud, Name) ?? refuse('ParameterNotFound', `Parameter ${Name} not found.`),
  })),

  GetParameters: action(['Names!', 'WithDecryption'], (cloud, { Names }) => {
    if (Names.length === 0 || Names.length > 10) refuse('ValidationException', 'Names must have 1 to 10 members.');
    return {
      Parameters: unique(Names).flatMap((name) => render(cloud, name) ?? []),
      InvalidParameters: unique(Names).filter((name) => !render(cloud, name)),
    };
  }),
} satisfies Actions<Ssm.SSM>;

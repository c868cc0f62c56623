/** Every key pair exists unless a hook has removed it, so that any manifest can be tried. */
import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { refuse, unsupported } from '../errors.js';

const exists = (cloud: Cloud, name: string) => !cloud.state.hooks.missingKeyPairs.includes(name);

export function checkKeyPair(cloud: Cloud, name: string | undefined): void {
  if (name && !exists(cloud, name)) refuse('InvalidKeyPair.NotFound', `The key pair '${name}' does not exist`);
}

export const keyPairActions = {
  DescribeKeyPairs: action(['Filters'], (cloud, { Filters = [] }) => {
    const values = Filters.find(({ Name }) => Name === 'key-name')?.Values ?? unsupported('listing every key pair');
    const names = values.map((value) => value.replace(/\\(.)/g, '$1'));
    return { KeyPairs: names.filter((name) => exists(cloud, name)).map((KeyName) => ({ KeyName })) };
  }),
} satisfies Actions<Ec2.EC2>;

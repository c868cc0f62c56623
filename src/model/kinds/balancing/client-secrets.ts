/**
 * The client secret of an OIDC login. A manifest and a plan hold only where it is kept, and an apply fetches it.
 * No read of AWS returns it, so a listener or a rule records the version that it was given.
 */
import { sortedSet } from '../../collections.js';
import { outputOf, placeholdersIn, producerOf, secretPlaceholder } from '../../placeholder.js';
import { decoded, optional } from '../../schema.js';
import { matching, oneFieldOf } from '../../values.js';

export interface SecretSource {
  store: 'env' | 'ssm';
  name: string;
}

export const clientSecret = decoded(
  oneFieldOf(
    {
      env: optional(
        matching('^[A-Za-z_]\\w{0,127}$', 'the name of an environment variable'),
        'A variable of the process.',
      ),
      ssm: optional(
        matching('^[\\w./-]{1,1011}$', 'the name of an SSM parameter'),
        "A parameter in the stack's region.",
      ),
    },
    { cause: 'A client secret is kept in one place.', fix: 'Give env or ssm.' },
  ),
  ([store, name]): SecretSource => ({ store, name }),
);

export const describeSource = ({ store, name }: SecretSource): string =>
  `the ${store === 'env' ? 'environment variable' : 'SSM parameter'} ${name}`;

export const clientSecretPlaceholder = ({ store, name }: SecretSource): string => secretPlaceholder(`${store}:${name}`);

export const versionPlaceholder = (source: SecretSource): string =>
  outputOf(clientSecretPlaceholder(source), 'version');

/** Undefined for any other placeholder. */
export function sourceOf(placeholder: string): SecretSource | undefined {
  const [, store, name] = /^<secret:(env|ssm):(.+)>$/.exec(producerOf(placeholder)) ?? [];
  return name ? { store: store === 'env' ? 'env' : 'ssm', name } : undefined;
}

/** The client secrets that these inputs have to be filled with. */
export const sourcesIn = (inputs: unknown): SecretSource[] =>
  sortedSet(placeholdersIn(inputs).map(producerOf)).flatMap((placeholder) => sourceOf(placeholder) ?? []);

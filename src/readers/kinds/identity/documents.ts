/** Policy documents as IAM gives them: URL-encoded, in any order, and with a list of one as its item. */
import { isRecord, sortBy, sortedSet } from '../../../model/collections.js';
import { canonical, canonicalJson } from '../../../model/json.js';
import { EC2_PRINCIPAL } from '../../../model/kinds/identity/role.js';
import { normalStatements, type Statement } from '../../../model/kinds/identity/statements.js';
import { matchesPattern } from '../../../model/reference.js';

type Values = string | number | boolean | (string | number | boolean)[];

interface AwsStatement {
  Effect: 'Allow' | 'Deny';
  Action?: Values;
  NotAction?: Values;
  Resource?: Values;
  NotResource?: Values;
  Principal?: '*' | Record<string, Values>;
  NotPrincipal?: '*' | Record<string, Values>;
  Condition?: Record<string, Record<string, Values>>;
}

const textsOf = (values: Values = []) => [values].flat().map(String);

const mapValues = <T, U>(record: Record<string, T>, change: (value: T) => U) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));

/** Some emulators leave a document as it was sent. */
function statementsIn(document: string): AwsStatement[] {
  const isPlain = document.trimStart().startsWith('{');
  return [JSON.parse(isPlain ? document : decodeURIComponent(document)).Statement].flat();
}

const typedPrincipals = (given: '*' | Record<string, Values>) =>
  Object.entries(given === '*' ? { AWS: given } : given).flatMap(([type, names]) =>
    textsOf(names).map((name) => (type === 'AWS' ? name : `${type}=${name}`)),
  );

export const readStatements = (document: string): Statement[] =>
  normalStatements(
    statementsIn(document).map(
      ({
        Effect,
        Action,
        NotAction,
        Resource,
        NotResource,
        Condition = {},
        NotPrincipal,
        Principal = NotPrincipal,
      }) => ({
        effect: Effect === 'Allow' ? 'allow' : 'deny',
        actions: textsOf(Action ?? NotAction),
        resources: textsOf(Resource ?? NotResource),
        conditions: mapValues(Condition, (tests) => mapValues(tests, textsOf)),
        ...(NotAction && { exceptsActions: true }),
        ...(Principal && { principals: typedPrincipals(Principal) }),
        ...(NotPrincipal && { exceptsPrincipals: true }),
        ...(NotResource && { exceptsResources: true }),
      }),
    ),
  );

/** So that two reads of one document give the same snapshot. */
function sorted<T>(value: T): T {
  if (Array.isArray(value)) return sortBy(value.map(sorted), canonicalJson) as T;
  return isRecord(value) ? (mapValues(value, sorted) as T) : value;
}

/** China's regions have a second name for EC2. */
const principalsOf = ({ Principal = {} }: AwsStatement) =>
  (Principal === '*' ? ['*'] : Object.values(Principal).flatMap(textsOf)).map((name) =>
    name === `${EC2_PRINCIPAL}.cn` ? EC2_PRINCIPAL : name,
  );

const allowsAssuming = ({ Action }: AwsStatement) =>
  textsOf(Action).some((pattern) => matchesPattern('sts:assumerole', pattern.toLowerCase()));

/** A condition on EC2's trust is someone's choice, and so counts as trust. */
export function readTrust(document: string) {
  const trust = canonical(sorted(statementsIn(document)));
  const grants = trust.filter(({ Effect }) => Effect === 'Allow');
  const trustsEc2 = grants.some((one) => allowsAssuming(one) && principalsOf(one).includes(EC2_PRINCIPAL));
  return { trust, principals: sortedSet(grants.flatMap(principalsOf)), trustsEc2 };
}

import { alternatives, show } from '../../../functions/fields/problems';
import type { IamLogin, OAuthLogin, Sasl } from '../../../functions/kafka/connection';
import type { Properties, Property } from './properties';

const KEYS = {
  mechanism: ['sasl.mechanism', 'sasl.mechanisms'],
  username: ['sasl.username'],
  password: ['sasl.password'],
  tokenEndpoint: ['sasl.oauthbearer.token.endpoint.url'],
  clientId: ['sasl.oauthbearer.client.credentials.client.id', 'sasl.oauthbearer.client.id'],
  clientSecret: ['sasl.oauthbearer.client.credentials.client.secret', 'sasl.oauthbearer.client.secret'],
  scope: ['sasl.oauthbearer.scope'],
  handler: ['sasl.client.callback.handler.class', 'sasl.login.callback.handler.class'],
  jaas: ['sasl.jaas.config'],
} as const;

export const SASL_KEYS: readonly string[] = Object.values(KEYS).flat();

const MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512', 'OAUTHBEARER', 'AWS_MSK_IAM'];

export function saslFrom(properties: Properties, protocol: Property, brokers: readonly string[]): Sasl {
  const given = properties.get(...KEYS.mechanism);
  if (!given) throw properties.error(protocol, `needs sasl.mechanism. Add it, as ${alternatives(MECHANISMS)}.`);
  const login = new Login(properties, given);
  const mechanism = given.value.toLowerCase();
  switch (mechanism) {
    case 'plain':
    case 'scram-sha-256':
    case 'scram-sha-512':
      return { mechanism, username: login.require('username'), password: login.require('password') };
    case 'oauthbearer':
      return properties.get(...KEYS.handler)?.value.includes('.msk.auth.iam.') ? login.iam(brokers) : login.oauth();
    case 'aws_msk_iam':
      return login.iam(brokers);
    default:
      throw properties.error(
        given,
        `is ${show(given.value)}, which Lagwarden cannot log in with. It can with ${alternatives(MECHANISMS)}.`,
      );
  }
}

/** A login's details, which may be options of the JAAS module or properties of their own. */
class Login {
  private readonly jaas: ReadonlyMap<string, string>;

  constructor(
    private readonly properties: Properties,
    private readonly mechanism: Property,
  ) {
    this.jaas = jaasOptions(properties.get(...KEYS.jaas)?.value ?? '');
  }

  require(name: 'username' | 'password' | 'clientId' | 'clientSecret'): string {
    const value = this.find(name);
    if (value !== undefined) return value;
    const fix = `Add ${name}="..." to sasl.jaas.config, and end each of its lines but the last with a backslash.`;
    throw this.refusal(`needs a ${name}. ${fix}`);
  }

  oauth(): OAuthLogin {
    const tokenEndpoint = this.properties.get(...KEYS.tokenEndpoint)?.value;
    if (!tokenEndpoint) throw this.refusal(`needs ${KEYS.tokenEndpoint[0]}. Add it.`);
    const extensions = [...this.jaas].flatMap(([name, value]) =>
      name.startsWith('extension_') ? [[name.slice('extension_'.length), value]] : [],
    );
    return {
      mechanism: 'oauthbearer',
      tokenEndpoint,
      clientId: this.require('clientId'),
      clientSecret: this.require('clientSecret'),
      scope: this.find('scope'),
      extensions: extensions.length > 0 ? Object.fromEntries(extensions) : undefined,
    };
  }

  iam(brokers: readonly string[]): IamLogin {
    if (this.jaas.has('awsRoleArn')) {
      throw this.refusal(
        'comes with awsRoleArn, which Lagwarden does not assume. Put the role in an AWS profile, and name that with awsProfileName.',
      );
    }
    const inHost = /\.kafka(?:-serverless)?\.([\w-]+)\.amazonaws\.com/.exec(brokers.join(' '))?.[1];
    const region = inHost || process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION;
    if (!region)
      throw this.refusal("needs the cluster's region, which its brokers' names do not give. Set AWS_REGION.");
    return { mechanism: 'aws-msk-iam', region, profile: this.jaas.get('awsProfileName') };
  }

  private find(name: keyof typeof KEYS): string | undefined {
    return this.properties.get(...KEYS[name])?.value ?? this.jaas.get(name);
  }

  private refusal(why: string): Error {
    return this.properties.error(this.mechanism, `is ${this.mechanism.value}, and ${why}`);
  }
}

/** The options in `some.LoginModule required username="a" password='b';`. */
function jaasOptions(config: string): Map<string, string> {
  const options = config.matchAll(
    /(?<![\w.$-])([\w.$-]+)\s*=\s*(?:"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|([^\s;"']+))/g,
  );
  return new Map(
    [...options].map(([, name = '', double, single, bare = '']) => [
      name,
      (double ?? single)?.replace(/\\(.)/g, '$1') ?? bare,
    ]),
  );
}

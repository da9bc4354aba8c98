import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';

export interface ScramOptions {
  /**
   * The hash that the user was created with.
   * @default 'sha-512'
   */
  readonly mechanism?: 'sha-256' | 'sha-512';
}

export interface OAuthOptions {
  /** The URL at which client credentials are exchanged for a token. */
  readonly tokenEndpoint: string;

  /**
   * The scope to ask for.
   * @default - the client's default scope
   */
  readonly scope?: string;

  /**
   * SASL extensions, such as Confluent Cloud's `logicalCluster` and `identityPoolId`.
   * @default - the token is sent alone
   */
  readonly extensions?: Readonly<Record<string, string>>;
}

/** How Lagwarden logs in to a cluster. Secrets are read at run time and reach no template. */
export class Auth {
  /** MSK's IAM access control. The functions' roles get the Kafka permissions that the rules need. */
  static iam(clusterArn: string): Auth {
    return new Auth({ iam: { clusterArn } });
  }

  /** SASL/PLAIN. The secret is JSON with `username` and `password`. */
  static plain(secret: ISecret): Auth {
    return new Auth({ plain: { secret } });
  }

  /** SASL/SCRAM. The secret is JSON with `username` and `password`. */
  static scram(secret: ISecret, options: ScramOptions = {}): Auth {
    return new Auth({ scram: { secret, ...options } });
  }

  /** A client certificate. The secret is JSON with `certificate`, `privateKey` and perhaps `privateKeyPassword`. */
  static mtls(secret: ISecret): Auth {
    return new Auth({ mtls: { secret } });
  }

  /** SASL/OAUTHBEARER. The secret is JSON with `clientId` and `clientSecret`. */
  static oauth(secret: ISecret, options: OAuthOptions): Auth {
    return new Auth({ oauth: { secret, ...options } });
  }

  private constructor(private readonly keys: object) {}

  /** @internal */
  _bind(): { readonly keys: object } {
    return { keys: this.keys };
  }
}

import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';

export interface PrometheusProps {
  /** The receiver's remote-write URL. For a `CfnWorkspace`, its `attrPrometheusEndpoint` and `api/v1/remote_write`. */
  readonly url: string;

  /**
   * `sigv4` is for Amazon Managed Service for Prometheus, and grants the sampler `aps:RemoteWrite` on the URL's
   * workspace. A secret is JSON with `username` and `password`, or with a bearer `token`.
   * @default - no login
   */
  readonly auth?: 'sigv4' | { readonly secret: ISecret };

  /**
   * `partitions` sends each partition's lag and offsets. `totals` sends only their sums for each topic.
   * @default 'partitions'
   */
  readonly series?: 'partitions' | 'totals';

  /**
   * Labels for every series.
   * @default - only `job`, which is this Lagwarden's name, and `instance`, which is the cluster's
   */
  readonly labels?: Readonly<Record<string, string>>;
}

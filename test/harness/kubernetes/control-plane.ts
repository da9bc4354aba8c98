// A real Kubernetes control plane on loopback: etcd, the API server with RBAC, and the controller manager.

import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { Child, type RunOptions, type RunResult, run } from '../child';
import { scratchFolder } from '../cleanup';
import { condaPackages } from '../conda';
import { freePort, LOOPBACK } from '../ports';
import { waitFor } from '../wait';

const VERSION = '1.34.3';
/** Another loopback address, since the emulator turns its functions' HTTPS to 127.0.0.1 into plain HTTP. */
const API_ADDRESS = '127.0.0.2';
const CONTROLLERS = [
  ...['deployment', 'replicaset', 'statefulset', 'disruption', 'horizontalpodautoscaling', 'garbagecollector'],
  'serviceaccount-token',
];

// biome-ignore lint/suspicious/noExplicitAny: each kind has its own shape
export type KubernetesObject = Record<string, any>;

export interface KubernetesOptions {
  /** A server that answers TokenReviews, as EKS's authenticator does. */
  readonly tokenWebhook?: string;
}

export async function startKubernetes(options: KubernetesOptions = {}): Promise<LocalKubernetes> {
  const packages = { 'kubernetes-server': VERSION, 'kubernetes-client': VERSION, etcd: '3.4.16' };
  const kubernetes = new LocalKubernetes(await condaPackages('Kubernetes', packages), await freePort());
  try {
    await kubernetes.start(options);
  } catch (error) {
    await kubernetes.stop();
    throw error;
  }
  return kubernetes;
}

/** Its methods act as the cluster's administrator. */
export class LocalKubernetes {
  readonly server: string;
  private readonly folder = scratchFolder('kubernetes');
  readonly token = randomUUID();
  private readonly processes: Child[] = [];

  constructor(
    private readonly bin: string,
    private readonly port: number,
  ) {
    this.server = `https://${API_ADDRESS}:${port}`;
  }

  /** PEM. The API server writes it as it starts. */
  get ca(): string {
    return readFileSync(this.caFile, 'utf8');
  }

  async start({ tokenWebhook }: KubernetesOptions): Promise<void> {
    const [clients, peers] = [`http://${LOOPBACK}:${await freePort()}`, `http://${LOOPBACK}:${await freePort()}`];
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const key = this.file('sa.key', String(privateKey.export({ type: 'sec1', format: 'pem' })));
    this.spawn('etcd', {
      'data-dir': 'etcd',
      'listen-client-urls': clients,
      'advertise-client-urls': clients,
      'listen-peer-urls': peers,
    });
    const apiServer = this.spawn('kube-apiserver', {
      'etcd-servers': clients,
      'bind-address': API_ADDRESS,
      'advertise-address': API_ADDRESS,
      'secure-port': this.port,
      'endpoint-reconciler-type': 'none',
      'cert-dir': 'certs',
      'token-auth-file': this.file('tokens.csv', `${this.token},admin,admin,system:masters\n`),
      'authorization-mode': 'RBAC',
      'service-account-issuer': `https://${LOOPBACK}`,
      'service-account-key-file': key,
      'service-account-signing-key-file': key,
      'service-cluster-ip-range': '10.0.0.0/24',
      'disable-admission-plugins': 'ServiceAccount',
      ...(tokenWebhook && {
        'authentication-token-webhook-config-file': this.kubeconfig('webhook', { server: tokenWebhook }),
        'authentication-token-webhook-version': 'v1',
      }),
    });
    await Promise.race([
      waitFor('the API server', async () => (await text(await this.open('GET', '/readyz'))) === 'ok', {
        timeoutMs: 240_000,
        everyMs: 500,
      }),
      apiServer.exited.then(() => Promise.reject(apiServer.failure('ended'))),
    ]);
    this.spawn('kube-controller-manager', {
      kubeconfig: this.kubeconfig('admin', { server: this.server, 'certificate-authority': this.caFile }, this.token),
      'secure-port': 0,
      'leader-elect': false,
      controllers: CONTROLLERS.join(),
      'horizontal-pod-autoscaler-sync-period': '3s',
      'service-account-private-key-file': key,
      'root-ca-file': this.caFile,
    });
  }

  async stop(): Promise<void> {
    await Promise.all(this.processes.map((child) => child.kill()));
  }

  /** A PATCH is a JSON merge patch. It throws unless the server takes the request. */
  async send(method: string, path: string, body?: object): Promise<KubernetesObject> {
    const response = await this.open(method, path, body);
    const answer = await text(response);
    if (Number(response.statusCode) >= 300) throw new Error(`${method} ${path}: ${response.statusCode} ${answer}`);
    return JSON.parse(answer);
  }

  /** Each change of the objects in a list, until the server stops. */
  async *watch(path: string): AsyncGenerator<{ type: string; object: KubernetesObject }> {
    // From the server's cache: this etcd is too old to tell it that the cache is fresh.
    const input = await this.open('GET', `${path}?watch=1&resourceVersion=0&timeoutSeconds=86400`);
    for await (const line of createInterface({ input })) yield JSON.parse(line);
  }

  kubectl(args: readonly string[], options: RunOptions = {}): Promise<RunResult> {
    const own = [`--kubeconfig=${join(this.folder, 'admin')}`, `--cache-dir=${join(this.folder, 'cache')}`];
    return run(join(this.bin, 'kubectl'), [...own, ...args], options);
  }

  private open(method: string, path: string, body?: object): Promise<IncomingMessage> {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const sent = body ? JSON.stringify(body) : '';
    const headers = {
      authorization: `Bearer ${this.token}`,
      'content-type': type,
      'content-length': Buffer.byteLength(sent),
    };
    return new Promise((resolve, reject) => {
      request(this.server + path, { method, headers, ca: this.ca }, resolve)
        .on('error', reject)
        .end(sent);
    });
  }

  private spawn(program: string, flags: Record<string, unknown>): Child {
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    const child = new Child(join(this.bin, program), args, { cwd: this.folder, env: {} });
    this.processes.push(child);
    return child;
  }

  private get caFile(): string {
    return join(this.folder, 'certs', 'apiserver.crt');
  }

  private kubeconfig(name: string, cluster: object, token?: string): string {
    const config = {
      ...{ apiVersion: 'v1', kind: 'Config', 'current-context': name },
      clusters: [{ name, cluster }],
      users: [{ name, user: { token } }],
      contexts: [{ name, context: { cluster: name, user: name } }],
    };
    return this.file(name, JSON.stringify(config));
  }

  private file(name: string, content: string): string {
    writeFileSync(join(this.folder, name), content);
    return join(this.folder, name);
  }
}

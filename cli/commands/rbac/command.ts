import { readConfigFile } from '../../../functions/config/file';
import { type ClusterAccess, clusterAccess } from '../../../functions/config/rbac';
import { id } from '../../../functions/fields';
import { alternatives, show } from '../../../functions/fields/problems';
import { ParseError } from '../../../functions/fields/quantities';
import type { Config } from '../../../functions/model/config';
import { openStack, type StackOptions, withStackOptions } from '../../common/stack/options';
import { Command } from '../../common/terminal/command';
import { UsageError } from '../../common/terminal/errors';
import { argumentParser, configOption } from '../../common/terminal/options';
import { printResult } from '../../common/terminal/output';
import { manifestsFor, type ServiceAccount, yamlOf } from './manifests';

interface RbacOptions extends StackOptions {
  readonly config: string;
  readonly cluster?: string;
  readonly serviceAccount?: ServiceAccount;
}

export function rbacCommand(): Command {
  const command = new Command('rbac')
    .summary('print the Kubernetes Roles and RoleBindings that the rules need')
    .description(
      'Prints the Roles and RoleBindings for exactly what the rules enable in one Kubernetes cluster, and for a ' +
        'cluster outside EKS a service account with its token. It reads the configuration file, or with --stack ' +
        'the deployed rules. It changes nothing.',
    )
    .addOption(configOption().conflicts('stack'))
    .option('--cluster <name>', 'the Kubernetes cluster (default: the only one)')
    .option(
      '--service-account <namespace/name>',
      "outside EKS, whose token the secret holds (default: the deployment's name, in the namespace default)",
      argumentParser(readAccount, 'Write a namespace and a name, such as ops/lagwarden.'),
    );
  return withStackOptions(command)
    .examples(
      ['Grant what lagwarden.yaml needs', 'rbac | kubectl apply -f -'],
      ['For a construct in your own app', 'rbac --stack lagwarden --cluster prod'],
    )
    .action(run);
}

async function run(options: RbacOptions): Promise<void> {
  const config = options.stack
    ? (await (await openStack(options)).deployment()).config
    : readConfigFile(options.config);
  const cluster = chosen(config, options.cluster);
  if (cluster.connection.eks && options.serviceAccount) {
    throw new UsageError(`${cluster.name} is on EKS, where the functions' roles log in. Leave out --service-account.`);
  }
  const { serviceAccount = { namespace: 'default', name: config.name.toLowerCase().replace(/-+$/, '') } } = options;
  const manifests = manifestsFor(config.name, cluster, serviceAccount);
  const list = { apiVersion: 'v1', kind: 'List', items: manifests.map(({ object }) => object) };
  printResult(options, list, () => manifests.map(yamlOf));
}

function chosen(config: Config, name: string | undefined): ClusterAccess {
  const all = clusterAccess(config);
  if (all.length === 0) throw new UsageError('No rule has a Kubernetes target, so there is nothing to grant.');
  const [cluster, another] = all.filter((each) => name === undefined || each.name === name);
  if (cluster && !another) return cluster;
  const problem =
    name === undefined ? 'The targets are in several clusters' : `No target is in a cluster ${show(name)}`;
  throw new UsageError(`${problem}. Give --cluster ${alternatives(all.map((each) => each.name))}.`);
}

function readAccount(text: string): ServiceAccount {
  const [before, ...after] = text.split('/');
  const [namespace, name] = [
    id.kubernetesNamespace.safeParse(before).data,
    id.kubernetesName.safeParse(after.join('/')).data,
  ];
  if (!namespace || !name) throw new ParseError('does not have the right form');
  return { namespace, name };
}

// Synthesizes a stack in this process, and reads its templates as CloudFormation would.

import { mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { App, type AppProps, Stack, type StackProps } from 'aws-cdk-lib';
import { fillDeferred, RULES_FILE } from '../../functions/config/deferred';
import { parseConfig } from '../../functions/config/parse';
import type { Config } from '../../functions/model/config';
import { Lagwarden } from '../../infra';
import type { Input } from '../harness/aws/call';
import { scratchFolder } from '../harness/cleanup';

// The CDK's own linter takes seconds to start. templates.int.test.ts runs it.
process.env.CDK_VALIDATION = 'false';

const scratch = scratchFolder('synth');
export const CLUSTER_ARN = 'arn:aws:kafka:eu-west-1:111122223333:cluster/events/0a1b2c3d-1111-2222-3333-444455556666-7';
export const clusters = { main: { bootstrap: 'b-1.example.com:9092' } };

const PSEUDO: Record<string, string> = {
  'AWS::Partition': 'aws',
  'AWS::Region': 'eu-west-1',
  'AWS::AccountId': '111122223333',
};

export function newStack(props: StackProps = {}, appProps: AppProps = {}): Stack {
  return new Stack(new App({ outdir: mkdtempSync(join(scratch, 'app-')), ...appProps }), 'Shop', props);
}

/** Of a stack with the Lagwarden that a file with this content describes. */
export function fromFile(input: object): Synthesis {
  const [stack, file] = [newStack(), join(mkdtempSync(join(scratch, 'file-')), 'lagwarden.yaml')];
  writeFileSync(file, JSON.stringify(input));
  Lagwarden.fromConfigFile(stack, 'Lag', file);
  return new Synthesis(stack);
}

export class Synthesis {
  readonly folder: string;
  /** By file name, as written. */
  readonly templates: Record<string, Input>;
  /** Of the stack and its nested stacks, by logical id, with intrinsic functions resolved. */
  readonly resources: Record<string, Input> = {};
  readonly outputs: Input[];

  /** `values` answers references, by the start of `LogicalId` or `LogicalId.Attribute`. Others become `<that>`. */
  constructor(
    stack: Stack,
    private readonly values: Record<string, string> = {},
  ) {
    this.folder = (stack.node.root as App).synth().directory;
    const files = readdirSync(this.folder).filter((file) => file.endsWith('.template.json'));
    this.templates = Object.fromEntries(files.map((file) => [file, this.read(file)]));
    for (const file of files.filter((each) => each === stack.templateFile || each.includes('.nested.'))) {
      for (const [id, resource] of Object.entries<Input>(this.templates[file].Resources)) {
        this.resources[id] = { id, file, ...this.resolve(resource) };
      }
    }
    this.outputs = Object.values(this.resolve(this.templates[stack.templateFile].Outputs));
  }

  all(type: string): Input[] {
    return Object.values(this.resources).filter(({ Type }) => Type === type);
  }

  /** The one resource of this type whose logical id holds `part`. */
  one(type: string, part = ''): Input {
    const found = this.all(type).filter(({ id }) => id.includes(part));
    if (found.length !== 1) throw new Error(`${found.length} resources are a ${type} with ${part} in their id`);
    return found[0];
  }

  alarm(name: string): Input {
    return this.all('AWS::CloudWatch::Alarm').find(({ Properties }) => Properties.AlarmName === name)?.Properties;
  }

  policies(role: string): Input[] {
    const all = [...this.all('AWS::IAM::Policy'), ...this.all('AWS::IAM::ManagedPolicy')];
    return all.filter(({ Properties }) => Properties.Roles.some((each: string) => each.includes(role)));
  }

  /** The resources on which a role is allowed an action. */
  allowed(role: string, action: string): string[] {
    return this.policies(role)
      .flatMap(({ Properties }) => Properties.PolicyDocument.Statement)
      .filter(({ Effect, Action }) => Effect === 'Allow' && [Action].flat().includes(action))
      .flatMap(({ Resource }) => Resource);
  }

  /** Everything that must exist before a resource is created or updated, and outlast it. */
  waitsFor(id: string, found = new Set<string>()): Set<string> {
    const written = this.templates[this.resources[id].file].Resources[id];
    const references = [...JSON.stringify(written).matchAll(/"(?:Ref":|Fn::GetAtt":\[)"(\w+)"/g)].map(([, to]) => to);
    for (const other of [...(written.DependsOn ?? []), ...references]) {
      if (other in this.resources && !found.has(other)) this.waitsFor(other, found.add(other));
    }
    return found;
  }

  /** What the deploy would store for the functions. */
  get config(): Config {
    const asset = this.one('AWS::Lambda::Function', 'Guard').Properties.Code.S3Key.replace('.zip', '');
    const rules = readFileSync(join(this.folder, `asset.${asset}`, RULES_FILE), 'utf8');
    return parseConfig(fillDeferred(rules, this.one('Custom::LagwardenRules').Properties.Values));
  }

  private read(file: string): Input {
    return JSON.parse(readFileSync(join(this.folder, file), 'utf8'));
  }

  private resolve(value: Input): Input {
    if (Array.isArray(value)) return value.map((item) => this.resolve(item));
    if (typeof value !== 'object' || value === null) return value;
    const entries = Object.entries(value).map(([key, item]) => [key, this.resolve(item)]);
    const [name, args] = entries.length === 1 ? entries[0] : [];
    if (name === 'Fn::Join') return args[1].join(args[0]);
    if (name === 'Fn::Split') return args[1].split(args[0]);
    if (name === 'Fn::Select') return args[1][args[0]];
    if (name !== 'Ref' && name !== 'Fn::GetAtt' && name !== 'Fn::ImportValue') return Object.fromEntries(entries);
    const reference = [args].flat().join('.');
    const known = Object.entries({ ...PSEUDO, ...this.values }).find(([start]) => reference.startsWith(start));
    return known?.[1] ?? `<${reference}>`;
  }
}

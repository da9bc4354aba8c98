import { Child, type ChildOptions, type RunOptions, type RunResult, run } from '../child';
import { KAFKA_4 } from './distribution';
import { type JvmProfile, javaOptions } from './jvm';

/** Kafka's own tools and clients, as its bin/ scripts start them. Those of Kafka 4 also work on Kafka 3 brokers. */
const MAIN_CLASSES = {
  ConsoleConsumer: 'org.apache.kafka.tools.consumer.ConsoleConsumer',
  ConsoleShareConsumer: 'org.apache.kafka.tools.consumer.ConsoleShareConsumer',
  ConsoleProducer: 'org.apache.kafka.tools.ConsoleProducer',
  ShareGroupCommand: 'org.apache.kafka.tools.consumer.group.ShareGroupCommand',
  ConsumerGroupCommand: 'org.apache.kafka.tools.consumer.group.ConsumerGroupCommand',
} as const;

/** One of the names above, or any main class in full. */
export type Tool = keyof typeof MAIN_CLASSES | `${string}.${string}`;

interface ToolOptions {
  jvm?: JvmProfile;
}

export async function runTool(tool: Tool, args: string[], options: RunOptions & ToolOptions = {}): Promise<RunResult> {
  return run('java', await toolArguments(tool, args, options), { name: tool, ...options });
}

export async function startTool(tool: Tool, args: string[], options: ChildOptions & ToolOptions = {}): Promise<Child> {
  return new Child('java', await toolArguments(tool, args, options), { name: tool, ...options });
}

/** What follows `java` to run a tool. */
export async function toolArguments(tool: Tool, args: string[], { jvm }: ToolOptions = {}): Promise<string[]> {
  const mainClass = (MAIN_CLASSES as Record<string, string>)[tool] ?? tool;
  return [...(await javaOptions(KAFKA_4, jvm)), mainClass, ...args];
}

/** A row of `ConsumerGroupCommand --describe`. What it prints as "-" is null. */
export interface DescribedPartition {
  topic: string;
  partition: number;
  committed: bigint | null;
  end: bigint | null;
  lag: bigint | null;
  member: string | null;
}

/** What Kafka's own tool says of a group, in order of topic and partition. */
export async function describeWithKafkaTool(bootstrap: string, group: string): Promise<DescribedPartition[]> {
  const args = ['--bootstrap-server', bootstrap, '--timeout', '60000', '--describe', '--group', group];
  const { stdout } = await runTool('ConsumerGroupCommand', args);
  const cell = (text?: string) => (text === undefined || text === '-' ? null : text);
  const offset = (text?: string) => (cell(text) === null ? null : BigInt(String(text)));
  return stdout
    .split('\n')
    .filter((line) => line.startsWith(`${group} `))
    .map((line) => line.slice(group.length).trim().split(/\s+/))
    .map(([topic = '', partition, committed, end, lag, member]) => ({
      topic,
      partition: Number(partition),
      committed: offset(committed),
      end: offset(end),
      lag: offset(lag),
      member: cell(member),
    }))
    .sort((a, b) => a.topic.localeCompare(b.topic) || a.partition - b.partition);
}

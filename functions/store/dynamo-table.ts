import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import * as dynamo from '@aws-sdk/client-dynamodb';
import { FORMAT_VERSION, type Item, type Key, NewerFormat, type Range, type StoredItem, type Table } from './table';

type Attributes = Record<string, dynamo.AttributeValue>;

const MAX_BATCH_KEYS = 100;
/** How often in a row a batch may come back with nothing processed, which is throttling. */
const MAX_IDLE_BATCHES = 5;

const NOT_NEWER = {
  ConditionExpression: 'attribute_not_exists(#format) OR #format <= :format',
  ExpressionAttributeNames: { '#format': 'format' },
  ExpressionAttributeValues: { ':format': { N: String(FORMAT_VERSION) } },
};

export class DynamoTable implements Table {
  constructor(
    private readonly client: Pick<dynamo.DynamoDBClient, 'send'>,
    private readonly name: string,
  ) {}

  async get(key: Key): Promise<StoredItem | undefined> {
    const { Item } = await this.client.send(
      new dynamo.GetItemCommand({ TableName: this.name, Key: keyAttributes(key), ConsistentRead: true }),
    );
    return Item && storedItem(Item);
  }

  async getMany(keys: readonly Key[]): Promise<(StoredItem | undefined)[]> {
    const found = new Map<string, StoredItem>();
    // DynamoDB refuses a batch that names a key twice.
    const waiting = [...new Map(keys.map((key) => [keyText(key), keyAttributes(key)])).values()];
    for (let idle = 0; waiting.length > 0; ) {
      const Keys = waiting.splice(0, MAX_BATCH_KEYS);
      const reply = await this.client.send(
        new dynamo.BatchGetItemCommand({ RequestItems: { [this.name]: { Keys, ConsistentRead: true } } }),
      );
      for (const item of (reply.Responses?.[this.name] ?? []).map(storedItem)) found.set(keyText(item), item);
      const unprocessed = reply.UnprocessedKeys?.[this.name]?.Keys ?? [];
      idle = unprocessed.length === Keys.length ? idle + 1 : 0;
      if (idle === MAX_IDLE_BATCHES) throw new Error(`DynamoDB keeps throttling reads of table ${this.name}.`);
      if (unprocessed.length > 0) await sleep(25 * 2 ** idle);
      waiting.push(...unprocessed);
    }
    return keys.map((key) => found.get(keyText(key)));
  }

  async query(pk: string, { prefix, newestFirst = false, limit }: Range = {}): Promise<StoredItem[]> {
    const items: StoredItem[] = [];
    let cursor: Attributes | undefined;
    while (items.length !== limit) {
      const page = await this.client.send(
        new dynamo.QueryCommand({
          TableName: this.name,
          KeyConditionExpression: prefix ? 'pk = :pk AND begins_with(sk, :prefix)' : 'pk = :pk',
          ExpressionAttributeValues: { ':pk': { S: pk }, ...(prefix && { ':prefix': { S: prefix } }) },
          ScanIndexForward: !newestFirst,
          ConsistentRead: true,
          Limit: limit && limit - items.length,
          ExclusiveStartKey: cursor,
        }),
      );
      items.push(...(page.Items ?? []).map(storedItem));
      cursor = page.LastEvaluatedKey;
      if (!cursor) break;
    }
    return items;
  }

  async put(item: Item): Promise<void> {
    const Item = itemAttributes({ ...item, revision: newRevision() });
    if (!(await met(this.client.send(new dynamo.PutItemCommand({ TableName: this.name, Item, ...NOT_NEWER }))))) {
      throw new NewerFormat(item);
    }
  }

  async replace(item: Item, revision: string | undefined): Promise<StoredItem | undefined> {
    const stored = { ...item, revision: newRevision() };
    // When a reply is lost the SDK sends the request again, and it then meets its own write.
    const expected = revision === undefined ? 'attribute_not_exists(pk)' : '#revision = :old';
    const command = new dynamo.PutItemCommand({
      TableName: this.name,
      Item: itemAttributes(stored),
      ConditionExpression: `(${expected} OR #revision = :new) AND (${NOT_NEWER.ConditionExpression})`,
      ExpressionAttributeNames: { ...NOT_NEWER.ExpressionAttributeNames, '#revision': 'revision' },
      ExpressionAttributeValues: {
        ...NOT_NEWER.ExpressionAttributeValues,
        ':new': { S: stored.revision },
        ...(revision !== undefined && { ':old': { S: revision } }),
      },
    });
    if (await met(this.client.send(command))) return stored;
    // Throws if it was a newer format that stood in the way.
    await this.get(item);
    return undefined;
  }

  async delete(key: Key): Promise<void> {
    const command = new dynamo.DeleteItemCommand({ TableName: this.name, Key: keyAttributes(key), ...NOT_NEWER });
    if (!(await met(this.client.send(command)))) throw new NewerFormat(key);
  }
}

/** Whether a write's condition was met. */
async function met(write: Promise<unknown>): Promise<boolean> {
  try {
    await write;
    return true;
  } catch (error) {
    if ((error as Error).name === 'ConditionalCheckFailedException') return false;
    throw error;
  }
}

function newRevision(): string {
  return randomBytes(9).toString('base64url');
}

function keyText({ pk, sk }: Key): string {
  return JSON.stringify([pk, sk]);
}

function keyAttributes({ pk, sk }: Key): Attributes {
  return { pk: { S: pk }, sk: { S: sk } };
}

function itemAttributes(item: Item & StoredItem): Attributes {
  return {
    ...keyAttributes(item),
    format: { N: String(item.format ?? 1) },
    revision: { S: item.revision },
    body: { B: item.body },
    ...(item.expiresAt !== undefined && { expiresAt: { N: String(Math.ceil(item.expiresAt / 1000)) } }),
  };
}

function storedItem({ pk, sk, format, revision, body, expiresAt }: Attributes): StoredItem {
  const key = { pk: String(pk?.S), sk: String(sk?.S) };
  if (Number(format?.N) > FORMAT_VERSION) throw new NewerFormat(key);
  if (!format?.N || !revision?.S || !body?.B) {
    throw new Error(`The table's item ${keyText(key)} was not written by Lagwarden. Delete it.`);
  }
  return { ...key, revision: revision.S, body: body.B, ...(expiresAt && { expiresAt: Number(expiresAt.N) * 1000 }) };
}

// The one table, as the rest of the store sees it: DynamoDB when deployed, memory otherwise.

/** The newest layout. A release that changes one migrates older items and refuses newer ones. */
export const FORMAT_VERSION = 2;

export interface Key {
  readonly pk: string;
  readonly sk: string;
}

export interface Item extends Key {
  readonly body: Uint8Array;
  /**
   * The format in which its layout last changed. Absent is 1. During a deploy the functions of the release before are
   * still at work, and this lets them read every item that they can understand.
   */
  readonly format?: number;
  /** Epoch milliseconds after which the item may be deleted. It can still be read for days afterwards. */
  readonly expiresAt?: number;
}

export interface StoredItem extends Omit<Item, 'format'> {
  /** New at every write. */
  readonly revision: string;
}

export interface Range {
  readonly prefix?: string;
  readonly newestFirst?: boolean;
  readonly limit?: number;
}

/** Reads are strongly consistent. An item of a newer format is neither returned nor overwritten: the call throws. */
export interface Table {
  get(key: Key): Promise<StoredItem | undefined>;
  /** In the order of `keys`. */
  getMany(keys: readonly Key[]): Promise<(StoredItem | undefined)[]>;
  query(pk: string, range?: Range): Promise<StoredItem[]>;
  put(item: Item): Promise<void>;
  /** Writes only over `revision`, or only where there is no item if that is undefined. Undefined when it lost. */
  replace(item: Item, revision: string | undefined): Promise<StoredItem | undefined>;
  delete(key: Key): Promise<void>;
}

export class NewerFormat extends Error {
  override readonly name = 'NewerFormat';

  constructor({ pk, sk }: Key) {
    super(
      `The table's item ${JSON.stringify([pk, sk])} was written by a newer Lagwarden, in a format above ` +
        `${FORMAT_VERSION}. It was left as it is. Upgrade to the release that wrote it.`,
    );
  }
}

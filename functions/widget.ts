// The dashboard's custom widget. CloudWatch invokes it with the viewer's permissions. It only reads.

import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { awsClient } from './aws/client';
import { widgetHtml } from './reports/html/widget';
import { overviewOf, readReadings } from './reports/overview';
import { readDeployment } from './store/deployment';
import { DynamoTable } from './store/dynamo-table';

interface WidgetEvent {
  /** Set by the console's "Get documentation", which expects Markdown. */
  readonly describe?: boolean;
  /** The widget's own parameters arrive beside its context. */
  readonly cluster?: string;
  readonly widgetContext?: { readonly theme?: string };
}

const DOCUMENTATION = `## Lagwarden's groups
Lists every consumer group, worst first, with its diagnosis and the trend of its lag.

Parameter | Description
---|---
**cluster** | Only this cluster's groups. Default: every cluster's.`;

const dynamoDb = awsClient(DynamoDBClient);

export async function handler({ describe, cluster, widgetContext }: WidgetEvent): Promise<string> {
  if (describe) return DOCUMENTATION;
  const table = new DynamoTable(dynamoDb, process.env.LAGWARDEN_TABLE ?? '');
  const { config } = await readDeployment(table);
  const clusters = Object.keys(config.clusters);
  if (cluster !== undefined && !clusters.includes(cluster)) {
    throw new Error(`The widget's parameter "cluster" must be one of: ${clusters.join(', ')}.`);
  }
  const now = Date.now();
  const overview = overviewOf(config, await readReadings(table, now, cluster), now, { cluster });
  return widgetHtml(overview, widgetContext?.theme === 'dark' ? 'dark' : 'light');
}

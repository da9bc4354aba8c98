import type { Deployment } from '../model/deployment';

interface RulesProperties {
  /**
   * Makes CloudFormation call the step when only the asset has changed. It covers the functions' code too, since
   * another release may fill in the same rules with other defaults.
   */
  readonly RulesHash: string;
  /** What the rules defer to deploy time. */
  readonly Values: readonly string[];
}

/** The properties of the stack's custom resources. */
export type StepProperties =
  | ({ readonly Step: 'BeforeUpdate' } & RulesProperties)
  | ({ readonly Step: 'Rules'; readonly Stack: Omit<Deployment, 'config'> } & RulesProperties)
  | { readonly Step: 'BeforeDelete' };

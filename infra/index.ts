export { Auth, type OAuthOptions, type ScramOptions } from './auth';
export type {
  ActionsProps,
  CatchUpProps,
  CeilingProps,
  DeadLetterProps,
  GroupProps,
  LimitProps,
  ParameterProps,
  RestartProps,
  ScaleProps,
  SkipProps,
  StandbyProps,
  TimeoutsProps,
} from './group-props';
export type { IEksCluster, KubernetesClusterProps, KubernetesWorkloadProps } from './kubernetes-props';
export { Lagwarden } from './lagwarden';
export type { PrometheusProps } from './prometheus-props';
export type {
  ChannelProps,
  ClusterProps,
  DestinationProps,
  LagwardenProps,
  PagerDutyProps,
  SlackProps,
  WatchdogProps,
} from './props';
export type { HoursProps, ScheduleProps } from './schedule-props';
export { type EcsServiceOptions, Target } from './target';
export type { IWatchedGroup } from './watched-group';

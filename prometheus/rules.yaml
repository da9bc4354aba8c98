# Alert rules for Lagwarden's series. Add this file to `rule_files`, or upload it to your workspace.
# Lagwarden confirms an incident before it raises the severity, so those rules need no `for`.
groups:
  - name: lagwarden
    rules:
      # While a group cannot be read it keeps its severity, so an outage resolves neither of these.
      - alert: KafkaConsumerGroupBehind
        expr: lagwarden_severity >= 1
        labels:
          severity: warning
        annotations:
          summary: "Consumer group {{ $labels.consumergroup }} on {{ $labels.instance }} has an open incident."
          description: "lagwarden_diagnosis gives the cause, and `lagwarden status` the evidence."

      - alert: KafkaConsumerGroupDataAtRisk
        expr: lagwarden_severity == 2
        labels:
          severity: critical
        annotations:
          summary: "Consumer group {{ $labels.consumergroup }} on {{ $labels.instance }} has lost records, or is about to."
          description: "Raise the topic's retention now. lagwarden_time_to_data_loss_seconds says how long is left."

      - alert: LagwardenCannotReadKafka
        expr: sum without (shard) (lagwarden_unreadable) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Lagwarden cannot read {{ $value }} brokers, groups or partitions of {{ $labels.instance }}."
          description: "Their lag is unknown, so no rule on lag can fire for them. `lagwarden status` names the errors."

      - alert: LagwardenShardSilent
        expr: count without (shard) (lagwarden_shards) < max without (shard) (lagwarden_shards)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "Some of Lagwarden's shards send no series for {{ $labels.instance }}."
          description: "No rule on lag can fire for their groups. Run `lagwarden doctor`."

      # The range keeps a silent cluster's labels. A cluster that was removed on purpose fires for that long too.
      - alert: LagwardenSilent
        expr: >-
          time() - max without (shard) (max_over_time(lagwarden_last_sample_timestamp_seconds[6h])) > 600
          or absent_over_time(lagwarden_last_sample_timestamp_seconds[6h])
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "Lagwarden has sent no sample of {{ or $labels.instance \"any cluster\" }} for over 10 minutes."
          description: "No rule on lag can fire. Run `lagwarden doctor`."

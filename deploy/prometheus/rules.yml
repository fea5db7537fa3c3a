# For one consumer group. docs/operations.md says what to do for each alarm.
groups:
  - name: tonewire
    rules:
      - alert: TonewireNoWorker
        expr: absent(tonewire_bundle_info)
        for: 3m
        labels: {severity: critical}
        annotations: {summary: No worker answers}

      - alert: TonewireNoProgress
        expr: time() - tonewire_last_progress_timestamp_seconds > 120
        for: 2m
        labels: {severity: critical}
        annotations: {summary: A worker has stopped reading or storing}

      # A worker finds a loss as it starts, so the counter's first sample may already hold it.
      - alert: TonewireRecordsLost
        expr: >-
          increase(tonewire_lost_records_total[1h]) > 0
          or (tonewire_lost_records_total > 0 unless tonewire_lost_records_total offset 1h)
        labels: {severity: critical}
        annotations: {summary: Kafka removed records before they were read}

      # A backlog that shrinks needs no one.
      - alert: TonewireFallingBehind
        expr: sum(tonewire_lag_records) > 5000 and sum(tonewire_lag_records) >= (sum(tonewire_lag_records offset 5m) or vector(0))
        for: 10m
        labels: {severity: warning}
        annotations: {summary: The lag is high and not shrinking}

      - alert: TonewireSlowLabels
        expr: histogram_quantile(0.95, sum by (le) (rate(tonewire_latency_seconds_bucket[5m]))) > 5
        for: 15m
        labels: {severity: warning}
        annotations: {summary: One turn in twenty waits over 5 seconds for its label}

      - alert: TonewireStoreRetrying
        expr: increase(tonewire_store_retries_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: ClickHouse keeps failing a worker's requests}

      - alert: TonewireRejections
        expr: >-
          sum(increase(tonewire_rejections_total[15m])) > 10
          and sum(rate(tonewire_rejections_total[15m])) > 0.01 * sum(rate(tonewire_records_total[15m]))
        for: 5m
        labels: {severity: warning}
        annotations: {summary: Over 1% of the records are rejected}

      - alert: TonewireRestarting
        expr: changes(process_start_time_seconds[30m]) > 3 and on (job, instance) last_over_time(tonewire_bundle_info[30m])
        labels: {severity: warning}
        annotations: {summary: A worker has restarted over 3 times in 30 minutes}

      - alert: TonewireBundleFault
        expr: tonewire_bundle_fault > 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: A worker cannot load the promoted bundle and goes on with an older one}

      - alert: TonewireMixedBundles
        expr: count(count by (bundle) (tonewire_bundle_info)) > 1
        for: 30m
        labels: {severity: warning}
        annotations: {summary: The workers label with different bundles}

      # Quiet where replies are off. An assistant that is gone has no samples, hence the last day's.
      - alert: TonewireNoAssistant
        expr: >-
          time() - max(max_over_time(tonewire_assist_last_progress_timestamp_seconds[1d])) > 120
          or avg_over_time(tonewire_assist_running[5m]) < 0.5
        for: 2m
        labels: {severity: warning}
        annotations: {summary: Replies are no longer being suggested}

      - alert: TonewireDraftsSkipped
        expr: sum(rate(tonewire_assist_skipped_total{reason="too_old"}[5m])) > 0.1 * sum(rate(tonewire_assist_drafts_total[5m]))
        for: 15m
        labels: {severity: warning}
        annotations: {summary: Many turns are too old by the time that an assistant comes to them}

      - alert: TonewireDraftsUnsent
        expr: increase(tonewire_assist_unsent_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: Kafka keeps refusing drafts}

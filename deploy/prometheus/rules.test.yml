# promtool test rules deploy/prometheus/rules.test.yml
# Each case names every alarm that fires, so it also shows that the others keep quiet.
rule_files: [rules.yml]
tests:
  - name: a healthy worker, on a busy topic that goes quiet
    interval: 1m
    input_series:
      - &worker {series: 'tonewire_bundle_info{instance="a",bundle="x"}', values: 1x120}
      - {series: 'process_start_time_seconds{instance="a"}', values: 0x20 1200x100}
      - {series: 'tonewire_last_progress_timestamp_seconds{instance="a"}', values: 0+60x120}
      - {series: 'tonewire_lag_records{partition="0"}', values: 300x60 0x60}
      - {series: 'tonewire_records_total{outcome="turn"}', values: 0+6000x60 360000x60}
      - {series: 'tonewire_rejections_total{reason="not_json"}', values: 0+6x60 360x60}
      - {series: 'tonewire_latency_seconds_bucket{le="1"}', values: 0+6000x60 360000x60}
      - {series: 'tonewire_latency_seconds_bucket{le="+Inf"}', values: 0+6000x60 360000x60}
      - {series: tonewire_lost_records_total, values: 0x120}
      - {series: tonewire_store_retries_total, values: 0x50 3x70}
    promql_expr_test:
      - {expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 59m, exp_samples: []}
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[2h])', eval_time: 120m, exp_samples: []}

  - name: the only worker dies
    interval: 1m
    input_series:
      - {series: 'tonewire_bundle_info{bundle="x"}', values: 1x5 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 7m, exp_samples: []}
      - {expr: *firing, eval_time: 10m, exp_samples: [{labels: '{alertname="TonewireNoWorker"}', value: 1}]}

  - name: ClickHouse is down
    interval: 1m
    input_series:
      - *worker
      - {series: tonewire_last_progress_timestamp_seconds, values: 0+60x10 600x30}
      - {series: tonewire_store_retries_total, values: 0x10 6+6x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 16m, exp_samples: [{labels: '{alertname="TonewireNoProgress"}', value: 1}]}
      - expr: *firing
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="TonewireNoProgress"}', value: 1}
          - {labels: '{alertname="TonewireStoreRetrying"}', value: 1}

  - name: one worker finds a loss before its first scrape, and another later
    interval: 1m
    input_series:
      - *worker
      - {series: 'tonewire_lost_records_total{instance="a"}', values: 40x120}
      - {series: 'tonewire_lost_records_total{instance="b"}', values: 0x90 7x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m, exp_samples: &lost [{labels: '{alertname="TonewireRecordsLost"}', value: 1}]}
      - {expr: *firing, eval_time: 80m, exp_samples: []}
      - {expr: *firing, eval_time: 95m, exp_samples: *lost}

  - name: a backlog grows, and then drains
    interval: 1m
    input_series:
      - *worker
      - {series: 'tonewire_lag_records{partition="0"}', values: 0+1000x30 30000-500x30}
      - {series: 'tonewire_lag_records{partition="1"}', values: 10x60}
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: [{labels: '{alertname="TonewireFallingBehind"}', value: 1}]}
      - {expr: *firing, eval_time: 45m, exp_samples: []}

  - name: labels are slow
    interval: 1m
    input_series:
      - *worker
      - {series: 'tonewire_latency_seconds_bucket{le="5"}', values: 0+80x30}
      - {series: 'tonewire_latency_seconds_bucket{le="10"}', values: 0+100x30}
      - {series: 'tonewire_latency_seconds_bucket{le="+Inf"}', values: 0+100x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: [{labels: '{alertname="TonewireSlowLabels"}', value: 1}]}

  - name: a producer changes its format
    interval: 1m
    input_series:
      - *worker
      - {series: 'tonewire_records_total{outcome="turn"}', values: 0+950x30}
      - {series: 'tonewire_records_total{outcome="rejected"}', values: 0+50x30}
      - {series: 'tonewire_rejections_total{reason="unknown_role"}', values: 0+50x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: [{labels: '{alertname="TonewireRejections"}', value: 1}]}

  - name: a worker crashes again and again, as does a program that is not ours
    interval: 1m
    input_series:
      - *worker
      - {series: 'process_start_time_seconds{instance="a"}', values: 0+60x10}
      - {series: 'process_start_time_seconds{instance="other"}', values: 0+60x10}
    promql_expr_test:
      - {expr: *firing, eval_time: 6m, exp_samples: [{labels: '{alertname="TonewireRestarting"}', value: 1}]}

  - name: a roll-out stops halfway
    interval: 1m
    input_series:
      - *worker
      - {series: 'tonewire_bundle_info{instance="b",bundle="y"}', values: 1x60}
    promql_expr_test:
      - {expr: *firing, eval_time: 10m, exp_samples: []}
      - {expr: *firing, eval_time: 35m, exp_samples: [{labels: '{alertname="TonewireMixedBundles"}', value: 1}]}

  - name: the promoted bundle is damaged, and is then mended
    interval: 1m
    input_series:
      - *worker
      - {series: 'tonewire_bundle_fault{instance="a"}', values: 0x4 1x9 0x9}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m, exp_samples: []}
      - {expr: *firing, eval_time: 8m, exp_samples: [{labels: '{alertname="TonewireBundleFault"}', value: 1}]}
      - {expr: *firing, eval_time: 17m, exp_samples: []}

  - name: the only assistant is overloaded, and then dies
    interval: 1m
    input_series:
      - *worker
      - {series: tonewire_assist_last_progress_timestamp_seconds, values: 0+60x40 stale}
      - {series: 'tonewire_assist_drafts_total{kind="answer"}', values: 0+100x40 stale}
      - {series: 'tonewire_assist_skipped_total{reason="too_old"}', values: 0+1x20 70+50x19 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: []}
      - {expr: *firing, eval_time: 40m, exp_samples: [{labels: '{alertname="TonewireDraftsSkipped"}', value: 1}]}
      - {expr: *firing, eval_time: 50m, exp_samples: &gone [{labels: '{alertname="TonewireNoAssistant"}', value: 1}]}

  - name: a worker's assistant cannot send its drafts, and later cannot start
    interval: 1m
    input_series:
      - *worker
      - {series: tonewire_assist_running, values: 1x30 0x30}
      - {series: tonewire_assist_unsent_total, values: 0+5x30 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: [{labels: '{alertname="TonewireDraftsUnsent"}', value: 1}]}
      - {expr: *firing, eval_time: 45m, exp_samples: *gone}

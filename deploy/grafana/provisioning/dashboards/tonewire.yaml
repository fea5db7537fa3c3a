apiVersion: 1
providers:
  - name: Tonewire
    folder: Tonewire
    type: file
    options:
      path: /var/lib/grafana/dashboards/tonewire

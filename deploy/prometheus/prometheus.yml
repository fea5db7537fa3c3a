global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  - job_name: tonewire
    dns_sd_configs: # Compose answers with the address of each worker.
      - {names: [worker], type: A, port: 8441}
  - job_name: tonewire-assist
    dns_sd_configs:
      - {names: [assist], type: A, port: 8441}

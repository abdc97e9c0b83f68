# fogbridge run examples/own_data/scenario.yaml --policy cheapest
version: 1
nodes: nodes.csv
paths: {gateways: 2}
requests:
  trace: jobs.csv
  count: 6
  columns: {id: Job, cpu: Millicores, memory: RAM MB, tier: Class, duration: Seconds}
  scale: {cpu: 0.001}
  tiers: {interactive: edge, batch: cloud}

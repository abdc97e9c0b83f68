version: 1
nodes:
  - {name: near, cpu: 4, memory: 8, cpu_cost: 1}
  - {name: far, cpu: 5, memory: 8, cpu_cost: 3, mips: 2500}
  - {name: hall, tier: cloud, cpu: 9, memory: 30, cpu_cost: 0.2, memory_cost: 0.1, idle_power: 200}
paths:
  - {gateway: north, node: near, latency: 0.01}
  - {gateway: north, node: far, latency: 0.05, network_cost: 2}
  - {gateway: south, node: far, latency: 0.02, bandwidth: 0.5}
  - {gateway: south, node: hall, latency: 0.2}
requests:
  - {gateway: north, tier: edge, cpu: 1, memory: 2, arrival: 2, response_size: 0.1}
  - {gateway: north, tier: edge, cpu: 4, arrival: 2.5, duration: 1, length: 3000}
  - {gateway: south, tier: edge, cpu: 2, memory: 1, arrival: 3}
  - {gateway: south, tier: cloud, cpu: 6, memory: 9, arrival: 3, response_size: 0.4}
  - {gateway: north, tier: cloud, cpu: 1, arrival: 4}
  - {gateway: south, tier: edge, cpu: 4, arrival: 4.5}

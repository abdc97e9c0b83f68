# Phones choose between their own processor, three unequal edge servers and a cloud, over links that queue.
version: 2
seed: 7
objective: {response_time: 1, device_energy: 0.2, late: 1}
overdue: drop
nodes:
  device: {count: 24, mips: 1200, queue: fifo, idle_power: 0.2, busy_power: 2}
  edge: {count: 3, mips: [4000, 5000, 6000], cores: 2}
  cloud: {count: 1, mips: 12000, cores: 8, queue: fifo, idle_power: 200, busy_power: 600}
links:
  access: {latency: 0.004, bandwidth: 0.02, power: 1}
  edge: {latency: 0.001, bandwidth: 1}
  metro: {latency: 0.005, bandwidth: 0.1}
  cloud: {latency: 0.06, bandwidth: 0.03}
requests:
  count: 4000
  rate_per_gateway: 2
  length: {mean: 800, spread: 0.7}
  input_size: {mean: 0.002, spread: 0.5}
  response_size: 0.0002
  deadline: {low: 0.5, high: 1}

# After Tang and Wong's setting (IEEE Transactions on Mobile Computing): 50 devices of 2.5 GHz with 14 Mb/s
# uplinks, 5 edge nodes of 41.8 GHz, and 3 tasks a second a device, of 2-5 Mb at 0.297 Gcycles a Mb, dropped
# after 1 s. One cycle counts as one instruction.
# Ours differs: time is continuous and arrivals are Poisson, where theirs is slotted; an edge node is shared
# among its tasks, where theirs is shared among devices; and the objective's weights and the watts are ours.
version: 2
seed: 7
objective: {response_time: 1, late: 1}
overdue: drop
nodes:
  device: {count: 50, mips: 2500, queue: fifo, idle_power: 0.2, busy_power: 2}
  edge: {count: 5, mips: 41800}
links:
  access_points: 1
  access: {bandwidth: 0.014, power: 1}
  edge: {bandwidth: 1000}  # so fast that only the uplinks count
requests:
  count: 6000
  rate_per_gateway: 3
  input_size: {low: 0.002, high: 0.005}
  length_per_gb: 297000
  deadline: 1

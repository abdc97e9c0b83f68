# fogbridge compare examples/own_generator.yaml --policies all-local,all-edge,greedy --seeds 3 --engine builtin
objective: {response_time: 1, late: 1}
nodes:
  device: {count: 8, mips: 1000, queue: fifo}
  edge: {count: 2, mips: 4000}
links:
  access: {latency: 0.004, bandwidth: 0.02}
requests: {python: own_generator.py:frames, per_second: 5, moving: 0.5}

# The WODRL paper's task: balance 20,000 requests over unequal nodes. Room never runs out; processor time does.
version: 1
seed: 7
objective: response_time
nodes: {cloud: 0, medium: 0, edge: 30, speeds: [1, 2, 4, 8], edge_mips: 2000, load: 0.02}
paths: {gateways: 5}
requests: {count: 20000, utilisation: 0.8}

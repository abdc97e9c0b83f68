# Demand crowds a few gateways and the network dominates the cost, so a greedy rule fills the good nodes early.
version: 1
seed: 7
nodes: {cloud: 2, medium: 15, edge: 20, load: {cloud: 0.88, medium: 0.88, edge: 0.88}}
paths: {gateways: 10, network_weight: {cloud: 0.04, medium: 1, edge: 1}}
requests: {count: 5000, skew: 1}

# Small enough to prove the optimum in a second.
version: 1
seed: 7
nodes: {cloud: 2, medium: 2, edge: 4, load: {cloud: 0.5, medium: 0.4, edge: 0.7}}
paths: {gateways: 3, network_weight: 0.2}
requests: {count: 40}

# Tables II and III of the FDQN paper. The paper gives capacity only as ratios: here the edge has load 0.95.
version: 1
seed: 7
nodes: {cloud: 2, medium: 15, edge: 20, load: 0.95}
paths: {gateways: 10}
requests: {count: 40000}

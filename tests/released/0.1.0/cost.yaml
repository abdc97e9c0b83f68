version: 1
seed: 3
nodes: {cloud: 1, medium: 2, edge: 3, load: {cloud: 0.8, medium: 0.7, edge: 1.1}}
paths: {gateways: 2, network_weight: 0.2}
requests: {count: 60, skew: 1}
policies:
  fdqn: {rounds: 4, hidden: [8], memory: 40}
  fdqn-paper: {rounds: 12, hidden: [8], memory: 40, epsilon_decay: 0.005, learning_rate: 0.02}
  wodrl: {rounds: 4, whales: 4}
  double-q: {rounds: 3}
  expected-sarsa: {rounds: 3}

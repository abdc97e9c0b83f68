version: 1
seed: 4
objective: response_time
nodes: {cloud: 0, medium: 0, edge: 4, speeds: [1, 2], load: 0.5}
paths: {gateways: 2}
requests: {count: 60, utilisation: 0.8, mean_duration: 2}
policies:
  fdqn: {rounds: 4, hidden: [8], memory: 40}
  fdqn-paper: {rounds: 12, hidden: [8], memory: 40, epsilon_decay: 0.005, learning_rate: 0.02}
  wodrl: {rounds: 4, whales: 4, effort: 0.1}
  double-q: {rounds: 3, effort: 0.1}
  expected-sarsa: {rounds: 3, effort: 0.1}

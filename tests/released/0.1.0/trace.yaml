version: 1
seed: 5
nodes: {cloud: 1, medium: 0, edge: 3}
paths: {gateways: 2}
requests: {trace: jobs.csv, count: 20, columns: {id: job, cpu: cores, memory: ram}}
policies:
  fdqn: {rounds: 4, hidden: [8], memory: 40}

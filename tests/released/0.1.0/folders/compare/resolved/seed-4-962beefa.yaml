version: 1
name: "cost"
seed: 4
objective: "cost"
nodes: "nodes-f82bdacd73a3.csv"
paths: "paths-f82bdacd73a3.csv"
requests: "requests-bda0499ee9d9.csv"
training_requests: "training_requests-159c6a995a27.csv"
policies: {"fdqn": {"rounds": 4, "hidden": [8], "memory": 40}, "fdqn-paper": {"rounds": 12, "hidden": [8], "memory": 40, "epsilon_decay": 0.005, "learning_rate": 0.02}, "wodrl": {"rounds": 4, "whales": 4}, "double-q": {"rounds": 3}, "expected-sarsa": {"rounds": 3}}

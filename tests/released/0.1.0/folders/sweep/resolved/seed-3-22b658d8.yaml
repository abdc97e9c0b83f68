version: 1
name: "cost"
seed: 3
objective: "cost"
nodes: "nodes-99b8c984765c.csv"
paths: "paths-99b8c984765c.csv"
requests: "requests-63171144c76f.csv"
training_requests: "training_requests-bbd9608401f9.csv"
policies: {"fdqn": {"rounds": 4, "hidden": [8], "memory": 40}, "fdqn-paper": {"rounds": 12, "hidden": [8], "memory": 40, "epsilon_decay": 0.005, "learning_rate": 0.02}, "wodrl": {"rounds": 4, "whales": 4}, "double-q": {"rounds": 3}, "expected-sarsa": {"rounds": 3}, "mine.py:place": {"caution": 0.9}}

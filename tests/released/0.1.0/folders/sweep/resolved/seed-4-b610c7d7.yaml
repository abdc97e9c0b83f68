version: 1
name: "cost"
seed: 4
objective: "cost"
nodes: "nodes-b940ac6ea2f5.csv"
paths: "paths-b940ac6ea2f5.csv"
requests: "requests-cd20e3c552ae.csv"
training_requests: "training_requests-65ddd17d5be6.csv"
policies: {"fdqn": {"rounds": 4, "hidden": [8], "memory": 40}, "fdqn-paper": {"rounds": 12, "hidden": [8], "memory": 40, "epsilon_decay": 0.005, "learning_rate": 0.02}, "wodrl": {"rounds": 4, "whales": 4}, "double-q": {"rounds": 3}, "expected-sarsa": {"rounds": 3}, "mine.py:place": {"caution": 0.9}}

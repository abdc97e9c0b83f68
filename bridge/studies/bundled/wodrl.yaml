version: 1
title: WODRL paper, Figures 2-4
scenario: wodrl-balancing
seeds: 3
policies: [wodrl, double-q, expected-sarsa, tuned, least-loaded, soonest, round-robin]
# The paper's agents learn from nothing, so here they do not start from the tuned rule.
set: {policies.wodrl.start: greedy, policies.double-q.start: greedy, policies.expected-sarsa.start: greedy}
quick: {set: {requests.count: 2000}}
sweeps:
  # The paper does not say whether traffic grows with the nodes, so both readings are run.
  same-load:
    title: "Figures 2-4, with traffic that keeps the load at 0.8"
    vary: {nodes.edge: [10, 20, 40, 70, 100]}
    plot: &metrics [total_execution_time, response_time_mean, utilisation, response_time_gap]
  same-traffic:
    title: "Figures 2-4, with the traffic that gives 10 nodes a load of 0.8"
    set: {requests.utilisation: null, requests.rate: 52.8}
    vary: {nodes.edge: [10, 40, 100]}
    plot: *metrics

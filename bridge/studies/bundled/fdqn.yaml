version: 1
title: FDQN paper, Figures 3-7
scenario: fdqn-table2
# The paper trains for about 200 rounds and updates at every step, which takes far longer:
# --set policies.fdqn-paper.rounds=200 --set policies.fdqn-paper.update_every=1
set: {policies.fdqn-paper.rounds: 50, policies.fdqn-paper.update_every: 8}
seeds: 3
policies: [fdqn-paper, cheapest, optimal]
quick: {set: {requests.count: 2000}}
sweeps:
  failures:
    title: "Figure 3: failures by priority"
    vary:
      paths.gateways: &gateways [1, 4, 10, 20]
      agent: {default: {}, blind: {policies.fdqn-paper.availability: false}}
    policies: [fdqn-paper, cheapest, nearest, optimal]
    plot: [failure_rate, failure_rate_cloud, failure_rate_medium, failure_rate_edge, admission_gap, cost_gap]
  allocation:
    title: "Figure 4: allocation by tier, and wrong allocations by priority and by tier"
    vary: {paths.gateways: *gateways}
    plot:
      - allocated_share_cloud
      - allocated_share_medium
      - allocated_share_edge
      - wrong_tier_cloud
      - wrong_tier_medium
      - wrong_tier_edge
      - misdirected_to_cloud
      - misdirected_to_medium
      - misdirected_to_edge
  energy:
    title: "Figure 5: energy cost against node counts"
    set: {policies.fdqn-paper.rounds: 25}
    vary:
      # Each node keeps its size, so the edge's load goes inversely with its count.
      nodes:
        10 edge: {nodes.edge: 10, nodes.load: 1.9}
        20 edge, 15 medium: {}
        30 edge: {nodes.edge: 30, nodes.load: 0.6333333333}
        10 medium: {nodes.medium: 10}
        20 medium: {nodes.medium: 20}
    plot: [compute_cost_cloud, compute_cost_medium, compute_cost_edge, failure_rate]
  sensitivity:
    title: "Figure 6: rounds against epsilon decay"
    vary:
      policies.fdqn-paper.rounds: [10, 50]  # the paper has 50, 200 and 400
      policies.fdqn-paper.epsilon_decay: [1e-4, 1e-5]
    plot: [failure_rate, failure_rate_cloud, failure_rate_medium, failure_rate_edge]
  dominance:
    title: "Figure 7: dominance of each reward term"
    set:
      policies.fdqn-paper.rounds: 25
      policies.fdqn-paper.latency_weight: 1
      policies.fdqn-paper.latency_penalty: 1
    vary:
      dominant:
        none: {}
        capacity: {policies.fdqn-paper.capacity_weight: 10}
        energy: {policies.fdqn-paper.energy_weight: 10}
        bandwidth: {policies.fdqn-paper.path_weight: 10}
        latency: {policies.fdqn-paper.latency_weight: 10, policies.fdqn-paper.latency_penalty: 10}
    plot: [sent_share_cloud, sent_share_medium, sent_share_edge, failure_rate]

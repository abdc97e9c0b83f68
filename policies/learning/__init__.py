"""What the learners share: training in rounds, model files, and traffic to train on."""

"""The training loop: the Trainer, its sampler and checkpoints, and the choice of the head that answers."""

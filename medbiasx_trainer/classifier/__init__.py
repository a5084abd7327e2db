"""Our own model: frozen encoders, a fusion, and heads that choose among the answers seen in training."""

"""A throw-away Label Studio with simulated crowds."""
